//! The files' frames and times, end to end. Pure.

use std::ops::Range;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::frames::FrameInfo;
use crate::index::{Index, Table, Timeline};
use crate::request::Limits;
use crate::select::{Footage, common_divisor};
use crate::video::{Metadata, Video};

const MOST_NAMED: usize = 5;

/// What is known of a file while it is closed.
#[derive(Clone)]
pub(super) struct Part {
    pub name: String,
    pub index: Index,
    metadata: Metadata,
}

impl Part {
    pub(super) fn of(video: &Video) -> Result<Self> {
        Ok(Self {
            name: video.name().to_owned(),
            index: video.index()?,
            metadata: video.metadata(),
        })
    }

    fn size(&self) -> (usize, usize) {
        (self.metadata.width, self.metadata.height)
    }
}

pub(super) struct Joined {
    pub parts: Vec<Part>,
    pub metadata: Metadata,
    timeline: Timeline,
    /// Where each part begins.
    first_frames: Vec<usize>,
    first_packets: Vec<usize>,
}

impl Joined {
    pub(super) fn new(parts: Vec<Part>, limits: &Limits) -> Result<Self> {
        check_sizes(&parts)?;
        let tables = || parts.iter().map(|part| &part.index.table);
        limits.check_frames(tables().map(|table| table.len() as u64).sum())?;
        let (timeline, first) = (join_times(&parts), &parts[0].metadata);
        let (count, duration) = (timeline.ticks.len(), timeline.seconds(timeline.end));
        let has_one_rate = parts.iter().all(|part| part.metadata.fps == first.fps);
        let metadata = Metadata {
            num_frames: count,
            duration,
            fps: if has_one_rate {
                first.fps
            } else {
                count as f64 / duration
            },
            time_base: timeline.time_base,
            bit_rate: None,
            header_num_frames: None,
            header_duration: None,
            ..first.clone()
        };
        Ok(Self {
            first_frames: running_sums(tables().map(|table| table.len())),
            first_packets: running_sums(tables().map(|table| table.packet_count())),
            parts,
            metadata,
            timeline,
        })
    }

    /// The part that holds a frame, and the frame's number in it.
    pub(super) fn locate(&self, frame: usize) -> (usize, usize) {
        within(&self.first_frames, frame)
    }

    /// The bytes of the one file that may grow.
    pub(super) fn size(&self) -> u64 {
        self.parts[self.parts.len() - 1].index.fingerprint.size
    }

    pub(super) fn has_frames_of(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.timeline == other.timeline
    }

    /// Puts what a part says of its frames in terms of the whole.
    pub(super) fn translate(&self, part: usize, info: &mut FrameInfo) {
        let own = self.table(part).timeline();
        for (at, frame) in info.indices.iter_mut().enumerate() {
            // The call starts again if the part has more frames than were known.
            let local = (*frame).min(own.ticks.len() - 1);
            *frame = self.first_frames[part] + local;
            // The two times differ where the index is an estimate.
            info.timestamps[at] =
                self.timeline.time(*frame) + (info.timestamps[at] - own.time(local));
            info.durations[at] = self.timeline.duration(*frame);
        }
    }

    fn table(&self, part: usize) -> &Arc<Table> {
        &self.parts[part].index.table
    }
}

impl Footage for Joined {
    fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    fn claimed_rate(&self) -> Option<(u32, u32)> {
        self.table(0).claimed_rate()
    }

    fn keyframes(&self) -> Vec<usize> {
        let of_part = |(part, &first): (usize, &usize)| {
            let own = self.table(part).keyframes();
            own.into_iter().map(move |frame| first + frame)
        };
        self.first_frames
            .iter()
            .enumerate()
            .flat_map(of_part)
            .collect()
    }

    fn is_lost(&self, frame: usize) -> bool {
        let (part, frame) = self.locate(frame);
        self.table(part).is_lost(frame)
    }

    fn group_start(&self, frame: usize) -> usize {
        let (part, frame) = self.locate(frame);
        self.first_frames[part] + self.table(part).group_start(frame)
    }

    fn packets_for(&self, frame: usize) -> Range<usize> {
        let (part, frame) = self.locate(frame);
        let (first, own) = (
            self.first_packets[part],
            self.table(part).packets_for(frame),
        );
        first + own.start..first + own.end
    }

    fn packet_count(&self) -> usize {
        let last = self.parts.len() - 1;
        self.first_packets[last] + self.table(last).packet_count()
    }

    fn looks_disposable(&self, packet: usize) -> bool {
        let (part, packet) = within(&self.first_packets, packet);
        self.table(part).looks_disposable(packet)
    }
}

/// The sum of the counts before each.
fn running_sums(counts: impl Iterator<Item = usize>) -> Vec<usize> {
    let before = |sum: &mut usize, count| Some(std::mem::replace(sum, *sum + count));
    counts.scan(0, before).collect()
}

fn within(firsts: &[usize], number: usize) -> (usize, usize) {
    let part = firsts.partition_point(|&first| first <= number) - 1;
    (part, number - firsts[part])
}

fn check_sizes(parts: &[Part]) -> Result<()> {
    let others: Vec<_> = parts
        .iter()
        .filter(|part| part.size() != parts[0].size())
        .collect();
    if others.is_empty() {
        return Ok(());
    }
    let describe = |part: &Part| format!("{} is {}x{}", part.name, part.size().0, part.size().1);
    let mut named: Vec<_> = others
        .iter()
        .take(MOST_NAMED)
        .map(|part| describe(part))
        .collect();
    if others.len() > MOST_NAMED {
        named.push(format!(
            "and {} more files differ",
            others.len() - MOST_NAMED
        ));
    }
    Err(Error::invalid(format!(
        "the pictures differ in size: {}, but {}",
        describe(&parts[0]),
        named.join(", ")
    )))
}

fn join_times(parts: &[Part]) -> Timeline {
    let time_base = common_clock(parts);
    let per_second = f64::from(time_base.1) / f64::from(time_base.0);
    let to_ticks = |seconds: f64| (seconds * per_second).round() as i64;
    let (mut ticks, mut elapsed) = (Vec::new(), 0.0);
    for part in parts {
        let own = part.index.table.timeline();
        let start = to_ticks(elapsed).max(ticks.last().copied().unwrap_or(0));
        let moved = |frame| start.saturating_add(to_ticks(own.time(frame)));
        ticks.extend((0..own.ticks.len()).map(moved));
        // Not the duration, whose rounding to milliseconds would add up over the files.
        elapsed += part.metadata.num_frames as f64 / part.metadata.fps;
    }
    Timeline {
        time_base,
        start: 0,
        end: to_ticks(elapsed).max(ticks[ticks.len() - 1]),
        ticks,
    }
}

/// The coarsest clock that has the ticks of all parts, or else nanoseconds.
fn common_clock(parts: &[Part]) -> (u32, u32) {
    let divisor = |a: u32, b: u32| common_divisor(a.into(), b.into()) as u32;
    let mut clocks = parts.iter().map(|part| part.metadata.time_base);
    let common = clocks.try_fold((0, 1), |(above, below): (u32, u32), clock| {
        let multiple = (below / divisor(below, clock.1)).checked_mul(clock.1)?;
        Some((divisor(above, clock.0), multiple))
    });
    common.unwrap_or((1, 1_000_000_000))
}
