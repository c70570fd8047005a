//! Decodes as a serial decode does: one thread, a fresh decoder, nothing skipped, no early drain.
//!
//! Begun at the first packet, this is the serial decode. Begun at a later entry point it equals
//! one for every frame that no damage precedes in its own group. Concealment draws on whatever the
//! decoder's recycled tables hold, so a frame after damage is only ever taken from the start.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use framepick_bitstream::{Codec, Inspector};
use framepick_ffmpeg::{Decoder, Picture};

use super::{Engine, Shown, Stop};
use crate::container::{Fetcher, PacketNo, is_damage};
use crate::control::Control;
use crate::error::Result;
use crate::index::{Audit, IndexKind, inspector_at, reconfigure};

/// Packets fetched past a frame's own, for a decoder that holds frames back.
const READ_AHEAD: u32 = 8;

/// Gets frames by walks, going on with the last one where that is cheaper than a new one.
pub(crate) struct Walker {
    engine: Arc<Engine>,
    walk: Option<Walk>,
    is_reference: bool,
}

impl Walker {
    pub(crate) fn new(engine: &Arc<Engine>) -> Self {
        Self {
            engine: engine.clone(),
            walk: None,
            is_reference: false,
        }
    }

    /// The serial decode: it never uses an entry point, nor a packet's indexed position.
    pub(crate) fn reference(engine: &Arc<Engine>) -> Self {
        Self {
            is_reference: true,
            ..Self::new(engine)
        }
    }

    /// Whether the open walk leads to `frame` with no more work than a new one.
    pub(super) fn is_on_the_way_to(&self, frame: usize) -> bool {
        self.reaches(frame, self.engine.table.entry_for(frame))
    }

    fn reaches(&self, frame: usize, entry: usize) -> bool {
        let start = self.engine.table.entries[entry].packet;
        self.walk
            .as_ref()
            .is_some_and(|walk| walk.expected <= frame && start <= walk.next_packet)
    }

    /// `frame` must have a picture. `passing` sees the frames that come before it on the way.
    pub(crate) fn get(
        &mut self,
        frame: usize,
        control: &Control,
        mut passing: impl FnMut(Shown),
    ) -> Result<Shown, Stop> {
        let mut entry = if self.is_reference {
            0
        } else {
            self.engine.table.entry_for(frame)
        };
        let (mut step_back, mut needs_start) = (1, false);
        loop {
            // An older walk stays until a new one succeeds: stepping back may yet arrive at it.
            let older = if self.reaches(frame, entry)
                && !(needs_start && self.walk.as_ref().is_some_and(|walk| walk.entry > 0))
            {
                self.walk.take()
            } else {
                None
            };
            let mut walk =
                older.map_or_else(|| Walk::new(&self.engine, entry, self.is_reference), Ok)?;
            match walk.go_to(&self.engine, frame, control, &mut passing) {
                Err(Stop::Doubt(reason)) => {
                    control.note_fallback(format!("decoded from an earlier entry point: {reason}"));
                    entry = walk.entry.saturating_sub(step_back);
                    step_back *= 2;
                }
                Ok(_) if !walk.vouches_for(&self.engine, frame) => {
                    control.note_fallback("decoded from the start: the frame's group is damaged");
                    (entry, needs_start) = (0, true);
                }
                Err(stop) => return Err(stop),
                Ok(shown) => {
                    self.walk = Some(walk);
                    return Ok(shown);
                }
            }
        }
    }

    /// After the last frame: checks that the stream shows no more.
    pub(crate) fn check_end(&mut self, control: &Control) -> Result<(), Stop> {
        let Some(walk) = &mut self.walk else {
            return Ok(());
        };
        walk.next(&self.engine, self.engine.table.packets.end(), control)
            .map(drop)
    }
}

struct Walk {
    entry: usize,
    fetcher: Fetcher,
    decoder: Decoder,
    inspector: Option<Inspector>,
    audit: Audit,
    /// One past the end of the stream once the decoder is drained.
    next_packet: PacketNo,
    /// The next frame to be shown.
    expected: usize,
    /// The end of the first group. A mismatch before it may be the entry point's fault.
    settled_from: PacketNo,
    /// Packets that the decoder complained of.
    faulty: BTreeSet<PacketNo>,
    /// Those, and packets whose headers show that something is missing.
    suspect: BTreeSet<PacketNo>,
    pictures: VecDeque<Picture>,
}

impl Walk {
    fn new(engine: &Engine, entry: usize, through_demuxer: bool) -> Result<Self> {
        let table = &engine.table;
        let next_entry = table
            .entries
            .get(entry + 1)
            .map_or(table.packets.end().next(), |next| next.packet);
        Ok(Self {
            entry,
            fetcher: if through_demuxer {
                engine.fetcher().through_demuxer()
            } else {
                engine.fetcher()
            },
            decoder: engine.container.tolerant_decoder(entry > 0)?,
            inspector: inspector_at(&engine.container, table, entry),
            audit: Audit::new(entry),
            next_packet: table.entries[entry].packet,
            expected: table.entries[entry].frame as usize,
            settled_from: if entry == 0 { PacketNo(0) } else { next_entry },
            faulty: BTreeSet::new(),
            suspect: BTreeSet::new(),
            pictures: VecDeque::new(),
        })
    }

    fn go_to(
        &mut self,
        engine: &Engine,
        frame: usize,
        control: &Control,
        passing: &mut impl FnMut(Shown),
    ) -> Result<Shown, Stop> {
        loop {
            match self.next(engine, engine.table.end_of(frame), control)? {
                Some(shown) if shown.frame < frame => {
                    if self.vouches_for(engine, shown.frame) {
                        passing(shown);
                    }
                }
                Some(shown) if shown.frame == frame => return Ok(shown),
                _ => {
                    return Err(self.mismatch(
                        engine,
                        "a frame gave no picture",
                        engine.table.frames[frame],
                    ));
                }
            }
        }
    }

    /// Whether a frame that this walk has shown is sure to be the serial decode's.
    fn vouches_for(&self, engine: &Engine, frame: usize) -> bool {
        let table = &engine.table;
        let sources = table.entries[table.entry_for(frame)].packet..table.end_of(frame);
        self.entry == 0
            || engine.container.codec == Some(Codec::IntraOnly)
            || self.suspect.range(sources).next().is_none()
    }

    fn next(
        &mut self,
        engine: &Engine,
        horizon: PacketNo,
        control: &Control,
    ) -> Result<Option<Shown>, Stop> {
        let (table, end) = (&engine.table, engine.table.packets.end());
        while table.is_lost(self.expected) {
            self.expected += 1;
        }
        loop {
            let Some(picture) = self.pictures.pop_front() else {
                if self.next_packet > end {
                    return Ok(None);
                }
                self.feed(engine, horizon, control)?;
                continue;
            };
            let packet = PacketNo::of(&picture, PacketNo(self.next_packet.min(end).0 - 1));
            match engine.identify(packet, self.entry, self.expected) {
                Ok(None) => {}
                Ok(Some(frame)) if frame == self.expected => {
                    let damaged = self.faulty.contains(&packet) || picture.is_damaged();
                    self.suspect.extend(damaged.then_some(packet));
                    self.expected += 1;
                    return Ok(Some(Shown {
                        frame,
                        picture,
                        damaged,
                        ticks: None,
                    }));
                }
                Ok(Some(_)) => {
                    return Err(self.mismatch(
                        engine,
                        "a frame is missing or out of order",
                        table.frames[self.expected],
                    ));
                }
                Err(_) if self.entry > 0 && self.audit.leads(packet) => {}
                Err(_) => {
                    return Err(self.mismatch(
                        engine,
                        "a picture is surplus or out of order",
                        packet,
                    ));
                }
            }
        }
    }

    fn feed(&mut self, engine: &Engine, horizon: PacketNo, control: &Control) -> Result<(), Stop> {
        control.check()?;
        let (table, packet) = (&engine.table, self.next_packet);
        self.next_packet = packet.next();
        let Some(record) = table.packets.records.get(packet.at()) else {
            is_damage(self.decoder.drain(&mut self.pictures))?;
            return Ok(());
        };
        let is_first = packet == table.entries[self.entry].packet;
        let mut data = self.fetcher.get(
            packet,
            PacketNo(horizon.max(packet).0 + READ_AHEAD),
            control,
        )?;
        let (joined, mut pictures) = (
            self.inspector.as_ref().filter(|_| is_first && packet.0 > 0),
            1,
        );
        let joined = joined.map(|inspector| inspector.join(table.preamble(self.entry), data));
        if let Some(inspector) = &mut self.inspector {
            if !is_first {
                reconfigure(inspector, table.packets.side_data_for(packet, false));
            }
            let facts = inspector.inspect(data);
            self.audit
                .check(table, packet, &facts, inspector)
                .map_err(|cause| Stop::WrongIndex(cause, packet))?;
            pictures = facts.pictures;
            // MPEG-4's packed pictures and placeholders are irregular by design.
            if facts.irregular.is_some() && engine.container.codec != Some(Codec::Mpeg4) {
                self.suspect.insert(packet);
            }
        }
        data = joined.as_deref().unwrap_or(data);
        control.count_pictures(pictures.into());
        let met_damage = table.packets.send(
            &mut self.decoder,
            packet,
            data,
            is_first,
            &mut self.pictures,
        )?;
        if met_damage && !(self.entry > 0 && self.audit.leads(packet)) {
            self.suspect.insert(packet);
            self.faulty.insert(PacketNo(
                packet.0.saturating_sub(record.second_field.into()),
            ));
        }
        Ok(())
    }

    /// Blames the entry point first, and the index once an earlier start has made no difference.
    fn mismatch(&self, engine: &Engine, cause: &'static str, packet: PacketNo) -> Stop {
        if self.entry > 0 && (packet < self.settled_from || engine.table.kind == IndexKind::Decoded)
        {
            Stop::Doubt(cause.into())
        } else {
            Stop::WrongIndex(cause, packet)
        }
    }
}
