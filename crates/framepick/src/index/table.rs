//! The content of an index. Plain data.

use std::collections::HashMap;
use std::sync::Arc;

use super::description::Description;
use super::timeline::Timeline;
use crate::container::{PacketList, PacketNo};

const NO_FRAME: u32 = u32::MAX;

/// How an index was made, which decides what it assumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IndexKind {
    /// From an MP4's sample tables, checked against the first group and each group that is read.
    Tables,
    /// From the headers of every packet. Groups that gave cause were decoded.
    Scanned,
    /// From decoding everything.
    Decoded,
    /// From the header's duration and rate. Only [`Seek::Approximate`](crate::Seek) makes it.
    Estimated,
}

impl IndexKind {
    /// The name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tables => "tables",
            Self::Scanned => "scanned",
            Self::Decoded => "decoded",
            Self::Estimated => "estimated",
        }
    }
}

/// A place where decoding can start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EntryPoint {
    pub packet: PacketNo,
    /// The first frame that is exact from here. Frames stored later but shown earlier are not.
    pub frame: u32,
    /// Which of the table's preambles brings a fresh decoder to the stream's state here.
    pub preamble: u32,
}

/// What an index stores.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Contents {
    pub kind: IndexKind,
    pub stream: usize,
    pub description: Description,
    pub timeline: Timeline,
    /// Empty in an estimate.
    pub packets: Arc<PacketList>,
    /// The packet that each frame comes from. Empty in an estimate.
    pub frames: Vec<PacketNo>,
    /// Ascending frames whose packet is too damaged to give a picture.
    pub lost: Vec<u32>,
    /// Ascending by packet and by frame. The first is the start of the stream.
    pub entries: Vec<EntryPoint>,
    pub preambles: Vec<Vec<u8>>,
    /// Whether the stream starts with a proved entry point, and not in the middle of a group.
    pub starts_cleanly: bool,
    /// The first packet holds parameter sets, so in a table every entry point must hold its own.
    pub config_in_band: bool,
}

impl Contents {
    /// Checks everything that the rest of the crate takes for granted.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let require = |holds: bool, what| if holds { Ok(()) } else { Err(what) };
        let (count, packets) = (self.timeline.ticks.len(), self.packets.end());
        require((1..=i32::MAX as usize).contains(&count), "frame count")?;
        require(self.timeline.is_sound(), "timestamps")?;
        require(
            self.description.width > 0 && self.description.height > 0,
            "picture size",
        )?;
        require(
            self.entries
                .first()
                .is_some_and(|first| first.packet.0 == 0 && first.frame == 0),
            "first entry point",
        )?;
        require(
            self.entries
                .is_sorted_by(|a, b| a.packet < b.packet && a.frame <= b.frame),
            "order of entry points",
        )?;
        require(
            self.lost.is_sorted_by(|a, b| a < b) && self.lost.len() < count,
            "damaged frames",
        )?;
        require(
            self.lost.iter().all(|&frame| (frame as usize) < count),
            "damaged frames",
        )?;
        let is_sound = |entry: &EntryPoint| {
            entry.frame as usize <= count && (entry.preamble as usize) < self.preambles.len()
        };
        require(self.entries.iter().all(is_sound), "entry points")?;
        if self.kind == IndexKind::Estimated {
            return require(
                self.frames.is_empty() && packets.0 == 0,
                "packets in an estimate",
            );
        }
        require(
            self.entries.iter().all(|entry| entry.packet < packets),
            "entry points",
        )?;
        require(
            self.frames.len() == count && self.frames.iter().all(|&packet| packet < packets),
            "frames",
        )?;
        require(
            self.packets
                .side_data
                .is_sorted_by_key(|(packet, _)| *packet),
            "side data",
        )
    }
}

/// [`Contents`], and the look-ups derived from them. Immutable.
#[derive(Debug)]
pub(crate) struct Table {
    contents: Contents,
    first_frame_of: Vec<u32>,
    /// For the rare packet that gives several frames: from each of them to the next.
    next_sibling: HashMap<u32, u32>,
}

impl std::ops::Deref for Table {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.contents
    }
}

impl Table {
    pub(super) fn new(contents: Contents) -> Result<Self, &'static str> {
        contents.check()?;
        let mut first_frame_of = vec![NO_FRAME; contents.packets.records.len()];
        let mut next_sibling = HashMap::new();
        for (frame, packet) in contents.frames.iter().enumerate().rev() {
            let later = std::mem::replace(&mut first_frame_of[packet.at()], frame as u32);
            if later != NO_FRAME {
                next_sibling.insert(frame as u32, later);
            }
        }
        Ok(Self {
            contents,
            first_frame_of,
            next_sibling,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.timeline.ticks.len()
    }

    /// The frames that a packet gives, ascending.
    pub(crate) fn frames_of(&self, packet: PacketNo) -> impl Iterator<Item = usize> {
        let first = self
            .first_frame_of
            .get(packet.at())
            .copied()
            .filter(|&frame| frame != NO_FRAME);
        std::iter::successors(first, |frame| self.next_sibling.get(frame).copied())
            .map(|frame| frame as usize)
    }

    pub(crate) fn is_lost(&self, frame: usize) -> bool {
        self.lost.binary_search(&(frame as u32)).is_ok()
    }

    /// The number of the last entry point from which `frame` is exact.
    pub(crate) fn entry_for(&self, frame: usize) -> usize {
        let packet = self.frames.get(frame);
        let serves = |entry: &EntryPoint| {
            entry.frame as usize <= frame && packet.is_none_or(|&own| entry.packet <= own)
        };
        self.entries.partition_point(serves) - 1
    }

    /// The packet after the last one that `frame`'s own picture is stored in.
    pub(crate) fn end_of(&self, frame: usize) -> PacketNo {
        let next = self.frames[frame].next();
        match self.packets.records.get(next.at()) {
            Some(record) if record.second_field => next.next(),
            _ => next,
        }
    }

    pub(crate) fn preamble(&self, entry: usize) -> &[u8] {
        &self.preambles[self.entries[entry].preamble as usize]
    }

    pub(crate) fn keyframes(&self) -> Vec<usize> {
        let frames = self.entries.iter().map(|entry| entry.frame as usize);
        let mut keyframes: Vec<_> = frames.filter(|&frame| frame < self.len()).collect();
        keyframes.dedup();
        keyframes
    }
}
