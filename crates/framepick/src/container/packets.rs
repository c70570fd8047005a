//! Where a stream's packets are, and what goes to the decoder with each.

use std::borrow::Cow;
use std::ops::Range;

use framepick_ffmpeg::{Packet, SideData, SideDataKind};

use super::reader::SMALLEST_READ;

/// How many packets early a demuxer enters the file to find one again, for each attempt.
pub(super) const LEAD_INS: [usize; 2] = [2, 64];
/// The most bytes fetched in one piece, unless a single packet is larger.
const CHUNK_BYTES: u64 = 4 << 20;
/// Reading across a smaller gap, usually audio, costs less than another read.
const GAP_BYTES: u64 = 128 << 10;

/// A packet's ordinal in storage order. It is its identity: edit lists can repeat file positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PacketNo(pub u32);

impl PacketNo {
    pub(crate) fn new(at: usize) -> Self {
        Self(at as u32)
    }

    pub(crate) fn at(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// The packets from this one up to, but without, `end`.
    pub(crate) fn until(self, end: Self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (self.0..end.0).map(Self)
    }
}

/// A packet, with all that goes to the decoder along with it.
pub(crate) struct DecoderInput<'a> {
    pub number: PacketNo,
    pub data: Cow<'a, [u8]>,
    pub claims_key: bool,
    pub side_data: Vec<SideData>,
    /// The packet of a second stream, for transparency.
    pub alpha: Vec<u8>,
}

impl DecoderInput<'static> {
    pub(crate) fn copy(packet: &Packet, number: PacketNo) -> Self {
        Self {
            number,
            data: packet.data().to_vec().into(),
            claims_key: packet.claims_key(),
            side_data: packet.side_data(),
            alpha: packet.alpha().to_vec(),
        }
    }
}

/// How packets are read again after indexing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Each packet's bytes lie whole at its position.
    Direct,
    /// Only the demuxer can put packets together; positions are the ones that it reports.
    Demuxed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PacketRecord {
    /// [`Self::NOWHERE`] if the demuxer reports none.
    pub position: u64,
    pub size: u32,
    /// The container calls it a keyframe. That is passed on to the decoder, and not believed.
    pub claims_key: bool,
    /// An edit list hides its frame.
    pub hidden: bool,
    /// It holds the second field of the previous packet's frame.
    pub second_field: bool,
}

impl PacketRecord {
    pub(crate) const NOWHERE: u64 = u64::MAX;

    pub(crate) fn known_position(&self) -> Option<u64> {
        (self.position != Self::NOWHERE).then_some(self.position)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PacketList {
    pub access: Access,
    pub records: Vec<PacketRecord>,
    /// Ascending by packet.
    pub side_data: Vec<(PacketNo, SideData)>,
}

impl PacketList {
    pub(crate) fn new(access: Access, records: Vec<PacketRecord>) -> Self {
        Self {
            access,
            records,
            side_data: Vec::new(),
        }
    }

    pub(crate) fn end(&self) -> PacketNo {
        PacketNo::new(self.records.len())
    }

    /// The packet after the frame that begins with `first`.
    pub(crate) fn end_of(&self, first: PacketNo) -> PacketNo {
        match self.records.get(first.at() + 1) {
            Some(record) if record.second_field => first.next().next(),
            _ => first.next(),
        }
    }

    /// The side data that comes with a packet. The first of a run also gets what came before.
    pub(crate) fn side_data_for(&self, packet: PacketNo, starts_run: bool) -> Vec<SideData> {
        let so_far = &self.side_data[..self.side_data.partition_point(|(at, _)| *at <= packet)];
        let latest = |kind| {
            let recent = so_far
                .iter()
                .rev()
                .take_while(|(at, _)| starts_run || *at == packet);
            recent.map(|(_, data)| data).find(|data| data.kind == kind)
        };
        SideDataKind::ALL
            .into_iter()
            .filter_map(latest)
            .cloned()
            .collect()
    }

    /// The first piece in which to fetch `packets`: where it ends, and the bytes that it spans.
    /// The span is empty for [`Access::Demuxed`].
    pub(crate) fn first_chunk(&self, packets: Range<PacketNo>) -> (PacketNo, Range<u64>) {
        let direct = self.access == Access::Direct;
        let first = self.records[packets.start.at()];
        let start = if direct { first.position } else { 0 };
        let (mut end, mut stop) = (start + u64::from(first.size), packets.start.next());
        for record in &self.records[stop.at()..packets.end.max(stop).at()] {
            let position = if direct { record.position } else { end };
            let next_end = position + u64::from(record.size);
            if position < end || position - end > GAP_BYTES || next_end - start > CHUNK_BYTES {
                break;
            }
            (end, stop) = (next_end, stop.next());
        }
        (stop, if direct { start..end } else { 0..0 })
    }

    /// The parts of the source that fetching `packets` reads; an estimate for a demuxer.
    pub(crate) fn byte_ranges(&self, mut packets: Range<PacketNo>) -> Vec<Range<u64>> {
        if self.access == Access::Demuxed {
            // It enters early, and knows that a packet has ended only from those after it.
            let (before, after) = (
                &self.records[..=packets.start.at()],
                &self.records[packets.end.at()..],
            );
            let start = before
                .iter()
                .rev()
                .filter_map(PacketRecord::known_position)
                .nth(LEAD_INS[0])
                .unwrap_or(0);
            let end = after.iter().filter_map(PacketRecord::known_position).nth(2);
            let end = end.unwrap_or_else(|| {
                let payload: u64 = self.records[packets.start.at()..]
                    .iter()
                    .map(|record| u64::from(record.size))
                    .sum();
                before
                    .iter()
                    .rev()
                    .find_map(PacketRecord::known_position)
                    .unwrap_or(0)
                    + payload
                    + payload / 8
            });
            return std::iter::once(start..end.max(start) + SMALLEST_READ as u64).collect();
        }
        let mut ranges = Vec::new();
        while !packets.is_empty() {
            let (stop, bytes) = self.first_chunk(packets.clone());
            ranges.push(bytes);
            packets.start = stop;
        }
        ranges
    }
}
