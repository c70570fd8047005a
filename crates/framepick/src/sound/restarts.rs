//! Finds where the container's clock starts over, by the frames, whose own clock runs on.

use framepick_ffmpeg::Packet;

use crate::container::{LONGEST_HEADER, PacketNo};
use crate::index::{Layout, Map, Table, Timeline};

/// The timeline takes a step back by fewer frames for a wrong time, and not for a restart.
const SHORTEST_RESTART: f64 = 3.5;
/// In seconds. A long gap makes the mean time between frames much longer than the usual one.
const LONGEST_PERIOD: f64 = 1.0;
/// How many frames in a row must agree on a restart.
const AGREEING_FRAMES: usize = 4;
/// MPEG's stamps have 33 bits.
const WRAP: i64 = 1 << 33;

/// A part of the file after a restart.
#[derive(Clone, Copy, Debug)]
pub(super) struct Restart {
    /// Where its first frame is stored.
    pub position: u64,
    /// When that frame is shown, on the clock that the file began with.
    pub time: f64,
    /// What to add to its stamps for that clock.
    pub shift: f64,
}

/// Takes each of MPEG's stamps as the one nearest to the last. libavformat instead takes any
/// stamp that is a minute before the file's first for one that has wrapped.
pub(super) struct Unwrapper {
    pub wraps: bool,
    pub last: Option<i64>,
}

impl Unwrapper {
    pub(super) fn ticks(&mut self, stamp: i64) -> i64 {
        if !self.wraps {
            return stamp;
        }
        let last = *self.last.get_or_insert(stamp);
        let step = stamp
            .wrapping_sub(last)
            .wrapping_add(WRAP / 2)
            .rem_euclid(WRAP)
            - WRAP / 2;
        let unwrapped = last.saturating_add(step);
        // A damaged stamp must not lead the later ones round the circle.
        if step.abs() < WRAP / 4 {
            self.last = Some(unwrapped);
        }
        unwrapped
    }
}

/// Compares the stamps of the frames' packets, in storage order, with the frames' times.
pub(super) struct RestartFinder<'a> {
    map: &'a Map,
    timeline: &'a Timeline,
    /// The first packet that has not been passed.
    next: usize,
    /// For each frame with a stamp, what a restart there would be.
    candidates: Vec<Restart>,
}

impl<'a> RestartFinder<'a> {
    /// `None` if the index does not know the frames' packets.
    pub(super) fn new(table: &'a Table) -> Option<Self> {
        let Layout::Mapped(map) = &table.layout else {
            return None;
        };
        Some(Self {
            map,
            timeline: &table.timeline,
            next: 0,
            candidates: Vec::new(),
        })
    }

    pub(super) fn see(&mut self, packet: &Packet, unwrapper: &mut Unwrapper) -> Option<()> {
        let (position, stamp) = (packet.position()?, packet.presentation_time()?);
        let (records, timeline) = (&self.map.packets.records, self.timeline);
        self.next += (records[self.next..].iter())
            .take_while(|record| record.known_position().is_none_or(|own| own < position))
            .count();
        let record = records.get(self.next)?;
        if record.size as usize != packet.data().len()
            || record.position - position > LONGEST_HEADER.into()
        {
            return None;
        }
        self.next += 1;
        let frame = self.map.frames_of(PacketNo::new(self.next - 1)).next()?;
        let time = timeline.seconds(timeline.start) + timeline.time(frame);
        self.candidates.push(Restart {
            position,
            time,
            shift: time - timeline.seconds(unwrapper.ticks(stamp)),
        });
        Some(())
    }

    /// Ascending.
    pub(super) fn finish(mut self) -> Vec<Restart> {
        let period = self.timeline.seconds(self.timeline.end) / self.map.frames.len() as f64;
        let least = SHORTEST_RESTART * period.min(LONGEST_PERIOD);
        self.candidates.sort_by(|a, b| a.time.total_cmp(&b.time));
        let mut restarts: Vec<Restart> = Vec::new();
        for (at, candidate) in self.candidates.iter().enumerate() {
            let is_near = |shift: f64| (shift - candidate.shift).abs() <= least;
            let mut following = self.candidates[at..].iter().take(AGREEING_FRAMES);
            if !is_near(restarts.last().map_or(0.0, |last| last.shift))
                && following.all(|other| is_near(other.shift))
            {
                restarts.push(*candidate);
            }
        }
        restarts
    }
}
