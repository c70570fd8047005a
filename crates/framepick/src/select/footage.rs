//! What choosing frames needs to know of a video, or of several end to end.

use std::ops::Range;
use std::sync::Arc;

use crate::container::PacketNo;
use crate::index::{Layout, Table, Timeline};

/// No codec shows a picture further than this from its place in storage.
pub(super) const LONGEST_REORDERING: usize = 16;

pub(crate) trait Footage {
    fn timeline(&self) -> &Timeline;

    /// The rate that the stream claims, as a fraction.
    fn claimed_rate(&self) -> Option<(u32, u32)>;

    /// Ascending, and never empty.
    fn keyframes(&self) -> Vec<usize>;

    fn is_lost(&self, frame: usize) -> bool;

    /// The first frame that is decoded from the same entry point as `frame`.
    fn group_start(&self, frame: usize) -> usize;

    /// The packets from `frame`'s entry point up to its own.
    fn packets_for(&self, frame: usize) -> Range<usize>;

    fn packet_count(&self) -> usize;

    /// Whether the order of storage suggests that no other picture refers to this packet's.
    fn looks_disposable(&self, packet: usize) -> bool;

    fn len(&self) -> usize {
        self.timeline().ticks.len()
    }

    fn timestamps(&self) -> Vec<f64> {
        Vec::from_iter((0..self.len()).map(|frame| self.timeline().time(frame)))
    }

    fn durations(&self) -> Vec<f64> {
        Vec::from_iter((0..self.len()).map(|frame| self.timeline().duration(frame)))
    }
}

impl Footage for Arc<Table> {
    fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    fn claimed_rate(&self) -> Option<(u32, u32)> {
        self.description.frame_rate
    }

    fn keyframes(&self) -> Vec<usize> {
        Table::keyframes(self)
    }

    fn is_lost(&self, frame: usize) -> bool {
        matches!(&self.layout, Layout::Mapped(map) if map.is_lost(frame))
    }

    fn group_start(&self, frame: usize) -> usize {
        self.keyframe_for(frame)
    }

    fn packets_for(&self, frame: usize) -> Range<usize> {
        match &self.layout {
            Layout::Mapped(map) => {
                map.entries[map.entry_for(frame)].packet.at()..map.end_of(frame).at()
            }
            // An estimate has no packets, so there frames stand in for them.
            Layout::Estimated { .. } => self.group_start(frame)..frame + 1,
        }
    }

    fn packet_count(&self) -> usize {
        match &self.layout {
            Layout::Mapped(map) => map.packets.records.len(),
            Layout::Estimated { .. } => self.len(),
        }
    }

    /// So does a picture that is stored after the one shown before it, and after one shown later.
    fn looks_disposable(&self, packet: usize) -> bool {
        let packet = PacketNo(packet as u32);
        let Layout::Mapped(map) = &self.layout else {
            return false;
        };
        map.frames_of(packet).next().is_some_and(|frame| {
            let mut later = map.frames[frame + 1..].iter().take(LONGEST_REORDERING);
            frame > 0 && map.frames[frame - 1] < packet && later.any(|&other| other < packet)
        })
    }
}
