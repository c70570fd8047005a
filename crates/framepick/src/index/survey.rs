//! What was learned about each packet, and the index that follows from it.

use std::ops::Range;
use std::sync::Arc;

use framepick_bitstream::{Entry, Shows};

use super::description::Description;
use super::kind::IndexKind;
use super::map::{EntryPoint, Map};
use super::table::{Layout, Table};
use super::timeline::{Clock, Stamp, Time, Timeline};
use crate::codec::{Start, leads};
use crate::container::{Container, PacketList, PacketNo};
use crate::error::{Error, Result};

/// One packet, as its headers or the container's tables describe it.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    /// Ascends in the order of display, within a group at least.
    pub order: i64,
    pub time: Time,
    pub shows: Shows,
    pub entry: Entry,
    /// Only decoding can tell what is shown around it.
    pub irregular: bool,
    /// The frames so far are not settled until more packets have come.
    pub awaits_more: bool,
}

pub(super) struct Survey {
    pub packets: Arc<PacketList>,
    pub seen: Vec<Seen>,
    /// The first packet of each group and the number of its preamble. Starts with packet 0.
    pub starts: Vec<(PacketNo, u32)>,
    pub preambles: Vec<Vec<u8>>,
    pub description: Option<Description>,
    pub last_duration: Option<i64>,
    pub config_in_band: bool,
    /// 1 if the first group stands for all that an earlier index has settled, and was not scanned.
    pub known_groups: usize,
    /// From this packet on, frames could change if the file were to grow.
    pub first_unsettled: Option<PacketNo>,
    /// Any packet that was written only in part has been left out.
    pub ends_whole: bool,
}

/// A frame's place in the order of display. Frames that an edit list hides have one too.
#[derive(Clone, Copy)]
pub(super) struct Showing {
    pub packet: PacketNo,
    /// It has a number but no picture.
    pub lost: bool,
}

pub(super) fn no_frames() -> Error {
    Error::format("the video stream has no frame that can be decoded")
}

impl Survey {
    /// The first packet of a group, or the end of the stream for the group after the last.
    pub(super) fn start_of(&self, group: usize) -> PacketNo {
        self.starts
            .get(group)
            .map_or(self.packets.end(), |&(packet, _)| packet)
    }

    pub(super) fn start(&self, group: usize) -> Start<'_> {
        let (packet, preamble) = self.starts[group];
        Start::at(&self.packets, packet, &self.preambles[preamble as usize])
    }

    /// Whether these packets' times say anything of their order of display.
    pub(super) fn has_reordered_times(&self, packets: Range<PacketNo>) -> bool {
        !self.seen[packets.start.at()..packets.end.at()]
            .is_sorted_by_key(|seen| seen.time.presentation())
    }

    /// Whether `packet` is stored after the entry point `entry` but shown before it.
    pub(super) fn leads(&self, packet: PacketNo, entry: PacketNo) -> bool {
        let (own, entry) = (&self.seen[packet.at()], &self.seen[entry.at()]);
        leads(own.shows, own.order, entry.order)
    }

    /// Also returns what had to be repaired in the times.
    pub(super) fn into_table(
        self,
        container: &Container,
        kind: IndexKind,
        showings: &[Showing],
    ) -> Result<(Table, Option<&'static str>)> {
        let description = self.description.ok_or_else(no_frames)?;
        let (mut frames, mut lost) = (Vec::with_capacity(showings.len()), Vec::new());
        let mut entries = vec![EntryPoint {
            packet: PacketNo(0),
            frame: 0,
            preamble: self.starts[0].1,
        }];
        let mut starts_cleanly = false;
        for showing in showings {
            let packet = showing.packet;
            if self.seen[packet.at()].entry != Entry::No
                && !showing.lost
                && let Ok(group) = self
                    .starts
                    .binary_search_by_key(&packet, |&(start, _)| start)
            {
                starts_cleanly |= group == 0;
                if entries.last().is_some_and(|last| last.packet < packet) {
                    entries.push(EntryPoint {
                        packet,
                        frame: frames.len() as u32,
                        preamble: self.starts[group].1,
                    });
                }
            }
            if !self.packets.records[packet.at()].hidden {
                lost.extend(showing.lost.then_some(frames.len() as u32));
                frames.push(packet);
            }
        }
        if frames.len() == lost.len() {
            return Err(no_frames());
        }
        container.limits.check_frames(frames.len() as u64)?;
        let stamp = |packet: &PacketNo| Stamp {
            stored: packet.0,
            time: self.seen[packet.at()].time,
        };
        let stamps: Vec<_> = frames.iter().map(stamp).collect();
        drop(self.seen);
        let ends_shown = showings.last().map(|last| last.packet) == frames.last().copied();
        let clock = Clock {
            format: container.format,
            time_base: container.stream.time_base,
            frame_rate: description.frame_rate.or(container.stream.frame_rate),
            last_duration: self.last_duration.filter(|_| ends_shown),
        };
        let (timeline, repairs) = Timeline::new(&stamps, clock);
        let settled = (self.first_unsettled)
            .and_then(|first| frames.iter().position(|&packet| packet >= first));
        let map = Map {
            unsettled: settled.map_or(0, |settled| frames.len() - settled) as u32,
            frames,
            lost,
            entries,
            preambles: self.preambles,
            starts_cleanly,
            ends_whole: self.ends_whole,
            config_in_band: self.config_in_band,
            ..Map::new(kind, self.packets)
        };
        let stream = container.stream.number;
        let table = map.checked().and_then(|map| {
            Table {
                stream,
                description,
                timeline,
                layout: Layout::Mapped(map),
                is_truncated: false,
            }
            .checked()
        });
        let invalid = |what| Error::format(format!("the stream cannot be indexed: bad {what}"));
        Ok((table.map_err(invalid)?, repairs))
    }
}
