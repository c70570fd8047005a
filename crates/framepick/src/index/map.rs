//! Which packets each frame comes from. Plain data.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::kind::IndexKind;
use crate::codec::Start;
use crate::container::{PacketList, PacketNo};

const NO_FRAME: u32 = u32::MAX;
/// Placeholders and the like are no longer than this.
const LONGEST_MARKER: u32 = 16;

/// A place where decoding can start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EntryPoint {
    pub packet: PacketNo,
    /// The first frame that is exact from here. Frames stored later but shown earlier are not.
    pub frame: u32,
    /// Which of the table's preambles brings a fresh decoder to the stream's state here.
    pub preamble: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Map {
    pub kind: IndexKind,
    pub packets: Arc<PacketList>,
    /// The packet that each frame comes from.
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
    /// The container's tables gave the frames their numbers, so a frame may prove to have no picture.
    pub is_listed: bool,
    /// The entry points and preambles of such a map have been checked against every packet.
    pub has_read_headers: bool,
    /// How many of the last frames could change if the file were to grow.
    pub unsettled: u32,
    /// A refresh has left out any packet that was written only in part. It is not saved.
    pub ends_whole: bool,
    /// Filled by [`Self::checked`].
    pub(super) inverse: Inverse,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Inverse {
    first_frame_of: Vec<u32>,
    /// For the rare packet that gives several frames: from each of them to the next.
    next_sibling: HashMap<u32, u32>,
    /// Ascending packets that might have given a picture, and gave none.
    pictureless: Vec<PacketNo>,
}

pub(super) fn require(holds: bool, what: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(what)
}

impl Map {
    /// One without frames, to be filled in.
    pub(super) fn new(kind: IndexKind, packets: Arc<PacketList>) -> Self {
        Self {
            kind,
            packets,
            frames: Vec::new(),
            lost: Vec::new(),
            entries: Vec::new(),
            preambles: Vec::new(),
            starts_cleanly: false,
            config_in_band: false,
            is_listed: kind == IndexKind::Tables,
            has_read_headers: false,
            unsettled: 0,
            ends_whole: false,
            inverse: Inverse::default(),
        }
    }

    /// Checks everything that the rest of the crate takes for granted.
    pub(super) fn checked(mut self) -> Result<Arc<Self>, &'static str> {
        let (count, end, entries) = (self.frames.len(), self.packets.end(), &self.entries);
        let first = entries.first().map(|first| (first.packet.0, first.frame));
        require(first == Some((0, 0)), "first entry point")?;
        let ascend = entries.is_sorted_by(|a, b| a.packet < b.packet && a.frame <= b.frame);
        require(ascend, "order of entry points")?;
        let is_valid = |entry: &EntryPoint| {
            entry.packet < end
                && entry.frame as usize <= count
                && (entry.preamble as usize) < self.preambles.len()
        };
        require(entries.iter().all(is_valid), "entry points")?;
        let (lost, side_data) = (&self.lost, &self.packets.side_data);
        let fit = lost.len() < count && lost.last() < Some(&(count as u32));
        require(fit && lost.is_sorted_by(|a, b| a < b), "damaged frames")?;
        require(self.frames.iter().all(|&packet| packet < end), "frames")?;
        require(side_data.is_sorted_by_key(|item| item.0), "side data")?;
        let inverse = &mut self.inverse;
        inverse.first_frame_of = vec![NO_FRAME; end.at()];
        for (frame, packet) in self.frames.iter().enumerate().rev() {
            let later = std::mem::replace(&mut inverse.first_frame_of[packet.at()], frame as u32);
            if later != NO_FRAME {
                inverse.next_sibling.insert(frame as u32, later);
            }
        }
        let is_pictureless = |packet: &PacketNo| {
            let record = self.packets.records[packet.at()];
            inverse.first_frame_of[packet.at()] == NO_FRAME
                && record.size > LONGEST_MARKER
                && !(record.hidden || record.second_field)
        };
        let lost = self.lost.iter().map(|&frame| self.frames[frame as usize]);
        inverse.pictureless = PacketNo(0)
            .until(end)
            .filter(is_pictureless)
            .chain(lost)
            .collect();
        inverse.pictureless.sort_unstable();
        Ok(Arc::new(self))
    }

    /// The frames that a packet gives, ascending.
    pub(crate) fn frames_of(&self, packet: PacketNo) -> impl Iterator<Item = usize> {
        let first = self.inverse.first_frame_of.get(packet.at());
        let next = |frame: &&u32| self.inverse.next_sibling.get(frame);
        std::iter::successors(first.filter(|&&frame| frame != NO_FRAME), next)
            .map(|&frame| frame as usize)
    }

    pub(crate) fn is_lost(&self, frame: usize) -> bool {
        self.lost.binary_search(&(frame as u32)).is_ok()
    }

    pub(crate) fn is_unsettled(&self, frame: usize) -> bool {
        self.frames.len() - frame <= self.unsettled as usize
    }

    /// Whether reading all the packets' headers could still bring better entry points or preambles.
    pub(crate) fn may_lack_headers(&self) -> bool {
        self.is_listed && !self.has_read_headers
    }

    /// The packets that gave no picture when indexing, from the first of `packets` up to the entry
    /// point after them.
    pub(crate) fn pictureless_near(&self, packets: Range<PacketNo>) -> &[PacketNo] {
        let pictureless = &self.inverse.pictureless;
        let before = |packet: PacketNo| pictureless.partition_point(|&other| other < packet);
        let next = self
            .entries
            .partition_point(|entry| entry.packet < packets.end);
        &pictureless[before(packets.start)
            ..self
                .entries
                .get(next)
                .map_or(pictureless.len(), |next| before(next.packet))]
    }

    /// The number of the last entry point from which `frame` is exact.
    pub(crate) fn entry_for(&self, frame: usize) -> usize {
        let serves = |entry: &EntryPoint| {
            entry.frame as usize <= frame && entry.packet <= self.frames[frame]
        };
        self.entries.partition_point(serves) - 1
    }

    /// The packet after the last one that `frame`'s own picture is stored in.
    pub(crate) fn end_of(&self, frame: usize) -> PacketNo {
        self.packets.end_of(self.frames[frame])
    }

    pub(crate) fn preamble(&self, entry: usize) -> &[u8] {
        &self.preambles[self.entries[entry].preamble as usize]
    }

    pub(crate) fn start(&self, entry: usize) -> Start<'_> {
        Start::at(
            &self.packets,
            self.entries[entry].packet,
            self.preamble(entry),
        )
    }
}
