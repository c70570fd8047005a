//! Decodes as a serial decode does: one thread, a fresh decoder, nothing skipped, no early drain.
//!
//! While all is intact, every picture must come as the index says. From the first fault or the first
//! departure from the index on, pictures are matched to frames by their tags alone. So nothing that
//! a walk meets renumbers a frame.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use framepick_bitstream::Shows;
use framepick_ffmpeg::Picture;

use super::{Packets, Shown, Stop};
use crate::codec::{DecoderMode, Feeder};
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
    /// The stream has proved to be other than the index says, though the decoder did not complain.
    has_departed: bool,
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
            has_departed: false,
            spoiled: BTreeSet::new(),
            feeder: Feeder::new(
                &stream.container,
                stream.map.start(entry),
                DecoderMode::Tolerant,
            )?,
            audit: Some(Audit::new(entry)),
            leading: Vec::new(),
            held: BTreeMap::new(),
        })
    }

    /// Such a walk serves only its home groups, so that no frame depends on what was read before.
    pub(super) fn goes_by_tags(&self) -> bool {
        self.first_fault.is_some() || self.has_departed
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
                let may_be_late = self.has_departed
                    || self.first_fault.is_some() && stream.container.codec.traits().reorders;
                let patience = if may_be_late { DEEPEST_REORDER } else { 0 };
                let is_overdue = self.held.len() > patience;
                if is_overdue
                    || !self.advance(stream, stream.map.end_of(frame), fetcher, control)?
                {
                    if self.goes_by_tags() {
                        break;
                    }
                    let cause = match is_overdue {
                        true => "a frame is missing or out of order",
                        false => "a frame gave no picture",
                    };
                    self.mismatch(stream, cause, stream.map.frames[expected], control)?;
                }
            }
            self.expected += 1;
            let picture = self.held.remove(&expected);
            let show = |picture| -> Result<Shown> {
                Ok(Shown {
                    frame: expected,
                    damaged: self.is_spoiled(stream, expected)
                        || stream.is_unsettled(expected, &picture, control)?,
                    picture,
                    ticks: None,
                })
            };
            let shown = picture.map(show).transpose()?;
            match shown {
                _ if expected == frame => return Ok(shown),
                Some(shown) if !self.goes_by_tags() => passing(shown),
                _ => {}
            }
        }
    }

    /// Takes a picture, or else feeds a packet. Returns false at the end of the stream.
    fn advance(
        &mut self,
        stream: &Packets,
        horizon: PacketNo,
        fetcher: &mut Fetcher,
        control: &Control,
    ) -> Result<bool, Stop> {
        let (map, packet) = (&stream.map, self.next_packet);
        if let Some((packet, picture)) = self.feeder.receive()? {
            return self.take(stream, packet, picture, control).map(|()| true);
        }
        if packet > map.packets.end() {
            return Ok(false);
        }
        self.next_packet = packet.next();
        if packet == map.packets.end() {
            self.feeder.drain()?;
            return Ok(true);
        }
        let input = fetcher.input(
            packet,
            PacketNo(horizon.max(packet).0 + READ_AHEAD),
            control,
        )?;
        let fed = self.feeder.send(&input, None, control)?;
        if fed.is_faulty
            && self.entry > 0
            && packet == map.entries[self.entry].packet
            && map.may_lack_headers()
            && stream.has_parameter_sets()
            && !fed.facts.self_contained
        {
            return Err(Stop::NeedsHeaders("a keyframe may lack its parameter sets"));
        }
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
            match audit.check(map, packet, &fed.facts, self.feeder.inspector()) {
                Err(found) if found.needs_headers => return Err(Stop::NeedsHeaders(found.cause)),
                Err(found) => self.depart(found.cause, control),
                Ok(()) => {}
            }
        }
        Ok(true)
    }

    fn take(
        &mut self,
        stream: &Packets,
        packet: PacketNo,
        picture: Picture,
        control: &Control,
    ) -> Result<(), Stop> {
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
            None => self.mismatch(
                stream,
                "a picture is surplus or out of order",
                packet,
                control,
            )?,
        }
        Ok(())
    }

    /// Blames damage first, then the entry point, and the index once an earlier start has made no
    /// difference.
    fn mismatch(
        &mut self,
        stream: &Packets,
        cause: &'static str,
        packet: PacketNo,
        control: &Control,
    ) -> Result<(), Stop> {
        let map = &stream.map;
        let is_settled = map
            .entries
            .get(self.entry + 1)
            .is_some_and(|next| next.packet <= packet);
        // Decoding from the start gave this index, so starting early enough must give it again.
        let is_proved = map.kind == IndexKind::Decoded && !map.is_listed;
        if self.goes_by_tags() {
            return Ok(());
        }
        if self.entry > 0 && (!is_settled || is_proved) {
            return Err(Stop::Doubt(Fallback::EarlierEntry(cause)));
        }
        self.depart(cause, control);
        Ok(())
    }

    fn depart(&mut self, cause: &'static str, control: &Control) {
        if !std::mem::replace(&mut self.has_departed, true) {
            control.note_fallback(Fallback::NumbersKept(cause));
        }
    }
}
