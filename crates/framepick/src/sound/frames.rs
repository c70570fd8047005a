//! What the frames' index tells about sound: its clock, and where in the file to look.

use std::sync::Arc;

use super::clock::Clock;
use super::edits::cuts;
use crate::container::mp4::Movie;
use crate::container::{Container, Demux, PacketNo, PacketRecord, seek_to_boundary};
use crate::control::Control;
use crate::error::Result;
use crate::index::{Layout, Map, Table, Timeline};

/// How far a packet's bytes may lie behind the position that the demuxer reports.
const HEADER_BYTES: u64 = 32;
/// How many packets may pass until one has a time.
const UNTIMED_PACKETS: usize = 64;
/// Reading this many frames' packets costs about as much as a seek.
const NEAR: usize = 8;
/// The timeline takes a step back by fewer frames for a wrong time, and not for a restart.
const SHORTEST_RESTART: f64 = 3.5;

pub(super) struct IndexedFrames {
    pub container: Arc<Container>,
    pub table: Arc<Table>,
}

impl IndexedFrames {
    fn map(&self) -> Option<&Map> {
        match &self.table.layout {
            Layout::Mapped(map) => Some(map),
            Layout::Estimated { .. } => None,
        }
    }

    /// For the formats that have no table of their own to seek by.
    pub(super) fn landmarks(&self) -> Option<Landmarks<'_>> {
        let has_no_table = matches!(self.container.format, "mpegts" | "mpeg" | "flv");
        Some(Landmarks {
            container: &self.container,
            timeline: &self.table.timeline,
            map: self.map().filter(|_| has_no_table)?,
        })
    }

    /// Frame 0's time in the container.
    pub(super) fn start_time(&self) -> f64 {
        self.table.timeline.seconds(self.table.timeline.start)
    }

    /// From the frames' clock to the container's.
    pub(super) fn clock(&self, mp4: Option<&Movie>, control: &Control) -> Result<Clock> {
        let (container, start) = (&self.container, self.start_time());
        let mut clock = Clock::shifted(start);
        if let Some(landmarks) = self.landmarks() {
            let first = Mark {
                frame: 0,
                shift: start,
            };
            landmarks.find_restarts(first, &mut container.demux(control)?, &mut clock)?;
        }
        let by_edits = mp4.and_then(|movie| {
            cuts(
                movie,
                container.stream.id,
                self.map()?,
                &self.table.timeline,
            )
        });
        Ok(by_edits.unwrap_or(clock))
    }
}

/// The frames' packets, as places whose times are known.
#[derive(Clone, Copy)]
pub(super) struct Landmarks<'a> {
    pub container: &'a Container,
    timeline: &'a Timeline,
    map: &'a Map,
}

impl Landmarks<'_> {
    /// An offset shortly before the packet of the frame that is shown at `seconds`.
    pub(super) fn offset_at(&self, seconds: f64) -> u64 {
        self.offset_of(self.timeline.count_before(seconds).saturating_sub(1))
    }

    fn offset_of(&self, frame: usize) -> u64 {
        let records = &self.map.packets.records[..=self.map.frames[frame].at()];
        let position = records.iter().rev().find_map(PacketRecord::known_position);
        position.unwrap_or(0).saturating_sub(HEADER_BYTES)
    }

    /// Adds a piece to a clock that has frame 0's shift, wherever the container's times start over.
    fn find_restarts(&self, first: Mark, demux: &mut Demux, clock: &mut Clock) -> Result<()> {
        let near_end = self.map.frames.len().saturating_sub(NEAR);
        let last = self.marks(near_end, 2 * NEAR, demux)?.pop();
        self.bisect([first, last.unwrap_or(first)], demux, clock)
    }

    fn bisect(&self, [early, late]: [Mark; 2], demux: &mut Demux, clock: &mut Clock) -> Result<()> {
        if !self.restarts_between(early, late) {
            return Ok(());
        }
        let inside = early.frame + 1..late.frame;
        if inside.len() > NEAR {
            let middle = self
                .marks(early.frame.midpoint(late.frame), 1, demux)?
                .pop();
            if let Some(middle) = middle.filter(|middle| inside.contains(&middle.frame)) {
                self.bisect([early, middle], demux, clock)?;
                return self.bisect([middle, late], demux, clock);
            }
        }
        let mut before = early;
        // Frames from before and after are stored among them.
        let marks = self.marks(early.frame, inside.len() + 2 * NEAR, demux)?;
        for mark in marks.into_iter().chain([late]) {
            let is_next = (before.frame + 1..=late.frame).contains(&mark.frame);
            if is_next && self.restarts_between(before, mark) {
                let (time, offset) = (self.timeline.time(mark.frame), self.offset_of(mark.frame));
                clock.change_at(time, mark.shift, Some(offset));
                before = mark;
            }
        }
        Ok(())
    }

    /// Each restart makes the shift smaller for good.
    fn restarts_between(&self, early: Mark, late: Mark) -> bool {
        let period = self.timeline.seconds(self.timeline.end) / self.map.frames.len() as f64;
        early.shift - late.shift > SHORTEST_RESTART * period
    }

    /// Up to `most` frames that have a time in the container, as they are stored from `frame` on.
    fn marks(&self, frame: usize, most: usize, demux: &mut Demux) -> Result<Vec<Mark>> {
        let (mut marks, mut next) = (Vec::new(), self.map.frames[frame].at());
        if !seek_to_boundary(self.container, demux, self.offset_of(frame))? {
            return Ok(marks);
        }
        for _ in 0..most + UNTIMED_PACKETS {
            if marks.len() == most {
                break;
            }
            let Some((packet, _)) = demux.next()? else {
                break;
            };
            let (Some(position), Some(time)) = (packet.position(), packet.presentation_time())
            else {
                continue;
            };
            // By its size too, since the first packet after a seek may be cut short.
            let is_packet = |record: &PacketRecord| {
                record.size as usize == packet.data().len()
                    && record.position.abs_diff(position) <= HEADER_BYTES
            };
            let mut records = self.map.packets.records[next..]
                .iter()
                .take(UNTIMED_PACKETS);
            if let Some(passed) = records.position(is_packet) {
                next += passed;
                marks.extend(
                    self.map
                        .frames_of(PacketNo::new(next))
                        .next()
                        .map(|frame| Mark {
                            frame,
                            shift: self.timeline.seconds(time) - self.timeline.time(frame),
                        }),
                );
            }
        }
        Ok(marks)
    }
}

/// A frame, and its time in the container less that on the frames' clock.
#[derive(Clone, Copy)]
struct Mark {
    frame: usize,
    shift: f64,
}
