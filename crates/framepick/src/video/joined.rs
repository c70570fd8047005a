//! The files' frames and times, end to end.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::file::{File, Metadata, Outcome};
use crate::frames::FrameInfo;
use crate::index::{Table, Timeline};
use crate::request::Limits;
use crate::select::{Footage, common_divisor};

const MOST_NAMED: usize = 5;

/// What is known of a file, also while it is closed.
#[derive(Clone)]
pub(crate) struct Part {
    pub name: String,
    table: Arc<Table>,
    metadata: Metadata,
}

impl Part {
    pub(super) fn of(file: &File) -> Self {
        let engine = file.engine();
        Self {
            name: file.name.clone(),
            table: engine.table.clone(),
            metadata: file.metadata(&engine),
        }
    }

    fn size(&self) -> (usize, usize) {
        (self.metadata.width, self.metadata.height)
    }
}

pub(crate) struct Joined {
    pub parts: Vec<Part>,
    pub metadata: Metadata,
    /// `None` for a single part, whose own times serve.
    timeline: Option<Timeline>,
    /// Where each part begins.
    first_frames: Vec<usize>,
    first_packets: Vec<usize>,
}

/// The frames of a request that one part holds.
#[derive(Default)]
pub(super) struct Share {
    pub part: usize,
    /// By the part's own numbers.
    pub frames: Vec<usize>,
    /// Where each stands in the request.
    pub positions: Vec<usize>,
}

impl Joined {
    pub(super) fn checked(parts: Vec<Part>, limits: &Limits) -> Result<Self> {
        check_sizes(&parts)?;
        limits.check_frames(parts.iter().map(|part| part.table.len() as u64).sum())?;
        Ok(Self::new(parts))
    }

    fn new(parts: Vec<Part>) -> Self {
        let mut metadata = parts[0].metadata.clone();
        let timeline = (parts.len() > 1).then(|| join_times(&parts));
        if let Some(timeline) = &timeline {
            let (count, duration) = (timeline.ticks.len(), timeline.seconds(timeline.end));
            let has_one_rate = parts.iter().all(|part| part.metadata.fps == metadata.fps);
            metadata = Metadata {
                num_frames: count,
                duration,
                fps: if has_one_rate {
                    metadata.fps
                } else {
                    count as f64 / duration
                },
                time_base: timeline.time_base,
                bit_rate: None,
                header_num_frames: None,
                header_duration: None,
                truncated: parts.iter().any(|part| part.metadata.truncated),
                ..metadata
            };
        }
        Self {
            first_frames: running_sums(parts.iter().map(|part| part.table.len())),
            first_packets: running_sums(parts.iter().map(|part| part.table.packet_count())),
            parts,
            metadata,
            timeline,
        }
    }

    /// The same with the last file as it is now, unless that has not changed.
    pub(super) fn following(&self, last: &File) -> Option<Self> {
        let (known, earlier) = self.parts.split_last()?;
        (!Arc::ptr_eq(&known.table, &last.engine().table))
            .then(|| Self::new([earlier, &[Part::of(last)]].concat()))
    }

    /// The part that holds a frame, and the frame's number in it.
    pub(super) fn locate(&self, frame: usize) -> (usize, usize) {
        within(&self.first_frames, frame)
    }

    /// A part's first frame and first packet.
    pub(super) fn start_of(&self, part: usize) -> (usize, usize) {
        (self.first_frames[part], self.first_packets[part])
    }

    pub(super) fn split(&self, frames: &[usize]) -> Vec<Share> {
        let mut shares = BTreeMap::<usize, Share>::new();
        for (position, &frame) in frames.iter().enumerate() {
            let (part, frame) = self.locate(frame);
            let share = shares.entry(part).or_default();
            share.part = part;
            share.frames.push(frame);
            share.positions.push(position);
        }
        shares.into_values().collect()
    }

    /// Puts what the numbered parts say of their frames in terms of the whole.
    pub(super) fn describe(&self, outcomes: &[(usize, Outcome)]) -> FrameInfo {
        let (timeline, mut info) = (self.timeline(), FrameInfo::default());
        for &(part, outcome) in outcomes {
            let own = self.table(part).timeline();
            // A stand-in can be a frame that a refresh has added since.
            let local = outcome.frame.min(own.ticks.len() - 1);
            let frame = self.first_frames[part] + local;
            let shift = timeline.time(frame) - own.time(local);
            let true_time = outcome.ticks.map(|ticks| own.seconds(ticks) + shift);
            info.indices.push(frame);
            info.timestamps
                .push(true_time.unwrap_or(timeline.time(frame)));
            info.durations.push(timeline.duration(frame));
            info.damaged.push(outcome.damaged);
            info.truncated |= self.table(part).is_truncated;
        }
        info
    }

    fn table(&self, part: usize) -> &Arc<Table> {
        &self.parts[part].table
    }
}

impl Footage for Joined {
    fn timeline(&self) -> &Timeline {
        self.timeline.as_ref().unwrap_or(self.table(0).timeline())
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
        let own = part.table.timeline();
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
        is_guessed: parts.iter().any(|part| part.table.timeline.is_guessed),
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
