//! Decodes as a serial decode does: one thread, a fresh decoder, nothing skipped, no early drain.
//!
//! While all is sound, every picture must come as the index says. From the first fault on, pictures
//! are matched to frames by their tags alone, so that damage never renumbers a frame.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use framepick_bitstream::Shows;
use framepick_ffmpeg::Picture;

use super::{Packets, Shown, Stop};
use crate::codec::{Feeder, Manner};
use crate::container::{Fetcher, PacketNo};
use crate::control::Control;
use crate::error::Result;
use crate::fallback::Fallback;
use crate::index::{Audit, IndexKind};

/// Packets fetched past a frame's own, for a decoder that holds frames back.
const READ_AHEAD: u32 = 8;
/// A frame is lost once more than this many later ones have come.
const DEEPEST_REORDER: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Fault {
    pub packet: PacketNo,
    /// It is damage, and would be from any start.
    pub is_certain: bool,
}

pub(super) struct Walk {
    pub entry: usize,
    /// The group that this walk was begun for, and those after it whose keyframes are garbled.
    pub home: RangeInclusive<usize>,
    pub next_packet: PacketNo,
    /// The next frame to be shown.
    pub expected: usize,
    pub first_fault: Option<Fault>,
    /// Packets whose frames are concealed, or are predicted from such.
    spoiled: BTreeSet<PacketNo>,
    feeder: Feeder,
    /// Gone once damage has garbled the headers.
    audit: Option<Audit>,
    leading: Vec<PacketNo>,
    /// Pictures that have come, by frame.
    held: BTreeMap<usize, Picture>,
}

impl Walk {
    pub(super) fn new(stream: &Packets, entry: usize, home: usize) -> Result<Self> {
        Ok(Self {
            entry,
            home: home..=home,
            next_packet: stream.map.entries[entry].packet,
            expected: stream.map.entries[entry].frame as usize,
            first_fault: None,
            spoiled: BTreeSet::new(),
            feeder: Feeder::new(&stream.container, stream.map.start(entry), Manner::Tolerant)?,
            audit: Some(Audit::new(entry)),
            leading: Vec::new(),
            held: BTreeMap::new(),
        })
    }

    pub(super) fn is_spoiled(&self, stream: &Packets, frame: usize) -> bool {
        let packets = stream.map.frames[frame]..stream.map.end_of(frame);
        self.spoiled.range(packets).next().is_some()
    }

    /// `None` if damage leaves `frame` no picture. `passing` sees the frames on the way that come
    /// before any fault.
    pub(super) fn go_to(
        &mut self,
        stream: &Packets,
        frame: usize,
        fetcher: &mut Fetcher,
        control: &Control,
        mut passing: impl FnMut(Shown),
    ) -> Result<Option<Shown>, Stop> {
        loop {
            let expected = self.expected;
            while !stream.map.is_lost(expected) && !self.held.contains_key(&expected) {
                let may_be_late =
                    self.first_fault.is_some() && stream.container.codec.traits().reorders;
                let patience = if may_be_late { DEEPEST_REORDER } else { 0 };
                let is_overdue = self.held.len() > patience;
                if is_overdue
                    || !self.advance(stream, stream.map.end_of(frame), fetcher, control)?
                {
                    let cause = match is_overdue {
                        true => "a frame is missing or out of order",
                        false => "a frame gave no picture",
                    };
                    self.mismatch(stream, cause, stream.map.frames[expected])?;
                    break;
                }
            }
            self.expected += 1;
            let shown = self.held.remove(&expected).map(|picture| Shown {
                frame: expected,
                picture,
                damaged: self.is_spoiled(stream, expected),
                ticks: None,
            });
            match shown {
                _ if expected == frame => return Ok(shown),
                Some(shown) if self.first_fault.is_none() => passing(shown),
                _ => {}
            }
        }
    }

    /// Takes a picture, or else feeds a packet. Returns false at the end of the stream.
    pub(super) fn advance(
        &mut self,
        stream: &Packets,
        horizon: PacketNo,
        fetcher: &mut Fetcher,
        control: &Control,
    ) -> Result<bool, Stop> {
        let (map, packet) = (&stream.map, self.next_packet);
        if let Some((packet, picture)) = self.feeder.receive()? {
            return self.take(stream, packet, picture).map(|()| true);
        }
        if packet > map.packets.end() {
            return Ok(false);
        }
        self.next_packet = packet.next();
        if packet == map.packets.end() {
            self.feeder.drain()?;
            return Ok(true);
        }
        let parcel = fetcher.parcel(
            packet,
            PacketNo(horizon.max(packet).0 + READ_AHEAD),
            control,
        )?;
        let fed = self.feeder.send(&parcel, None, control)?;
        let is_garbled = fed.facts.is_broken() && fed.facts.shows != Shows::Frame;
        let is_lost = map.frames_of(packet).any(|frame| map.is_lost(frame));
        if fed.is_faulty || is_lost {
            let is_certain = is_garbled || is_lost;
            self.first_fault.get_or_insert(Fault { packet, is_certain });
        }
        if is_garbled
            && map
                .entries
                .get(self.home.end() + 1)
                .is_some_and(|next| next.packet == packet)
        {
            self.home = *self.home.start()..=self.home.end() + 1;
        }
        self.spoiled.extend(fed.is_spoiled.then_some(packet));
        self.leading.extend(fed.leads.then_some(packet));
        self.audit
            .take_if(|_| self.first_fault.is_some() && fed.facts.irregular.is_some());
        if let Some(audit) = self.audit.as_mut().filter(|_| !fed.is_faulty) {
            let checked = audit.check(map, packet, &fed.facts, self.feeder.inspector());
            checked.map_err(|cause| Stop::WrongIndex(cause, packet))?;
        }
        Ok(true)
    }

    fn take(&mut self, stream: &Packets, packet: PacketNo, picture: Picture) -> Result<(), Stop> {
        let map = &stream.map;
        let is_owed = |frame: &usize| *frame >= self.expected && !self.held.contains_key(frame);
        let frame = map.frames_of(packet).find(is_owed);
        if frame.is_none() && self.leading.binary_search(&packet).is_ok() {
            return Ok(());
        }
        if picture.is_damaged() {
            self.first_fault.get_or_insert(Fault {
                packet,
                is_certain: false,
            });
            self.spoiled.insert(packet);
        }
        match frame {
            Some(frame) => drop(self.held.insert(frame, picture)),
            None if map.packets.records[packet.at()].hidden => {}
            None => self.mismatch(stream, "a picture is surplus or out of order", packet)?,
        }
        Ok(())
    }

    /// Blames damage first, then the entry point, and the index once an earlier start has made no
    /// difference.
    fn mismatch(
        &self,
        stream: &Packets,
        cause: &'static str,
        packet: PacketNo,
    ) -> Result<(), Stop> {
        let map = &stream.map;
        let is_settled = map
            .entries
            .get(self.entry + 1)
            .is_some_and(|next| next.packet <= packet);
        match self.first_fault {
            Some(_) => Ok(()),
            None if self.entry > 0 && (!is_settled || map.kind == IndexKind::Decoded) => {
                Err(Stop::Doubt(Fallback::EarlierEntry(cause)))
            }
            None => Err(Stop::WrongIndex(cause, packet)),
        }
    }
}
