//! Finds frames by time with the demuxer's own seeking, for an index that is only an estimate.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};
use std::sync::Arc;

use framepick_bitstream::{Codec, Entry, Inspector, Shows};
use framepick_ffmpeg::Picture;

use super::{Engine, Shown};
use crate::codec::{DecoderMode, Feeder, Start};
use crate::container::{Container, DecoderInput, Demux, PacketNo, seek_by_bisection};
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};
use crate::index::{Table, Timeline};

/// Reading on, without decoding, is as quick as seeking for this far.
const NEAR_SECONDS: f64 = 4.0;
/// Packets are held back in the hope of a later entry point, up to this size.
const MOST_HELD_BYTES: usize = 32 << 20;

pub(super) struct Seeker {
    container: Arc<Container>,
    table: Arc<Table>,
    cursor: Option<Cursor>,
}

impl Seeker {
    pub(super) fn new(engine: &Engine) -> Self {
        Self {
            container: engine.container.clone(),
            table: engine.table.clone(),
            cursor: None,
        }
    }

    /// One that decodes every packet from the first, and so can only go forwards.
    pub(super) fn serial(engine: &Engine, control: &Control) -> Result<Self> {
        let (container, table) = (&engine.container, &engine.table);
        let cursor = Cursor::new(container, table, container.demux(control)?, false, i64::MIN);
        Ok(Self {
            cursor: Some(Cursor {
                is_serial: true,
                ..cursor
            }),
            ..Self::new(engine)
        })
    }

    /// The picture on screen in the middle of the frame's estimated time.
    pub(super) fn get(&mut self, frame: usize, control: &Control) -> Result<Shown> {
        let timeline = &self.table.timeline;
        let next = *timeline.ticks.get(frame + 1).unwrap_or(&timeline.end);
        let target = timeline.start + timeline.ticks[frame].midpoint(next);
        let is_near = |cursor: &Cursor| {
            cursor.target <= target
                && timeline.seconds(target.saturating_sub(cursor.target)) < NEAR_SECONDS
        };
        let (mut old, mut reached) = (self.cursor.take(), None);
        if let Some(cursor) = old.as_mut().filter(|old| old.is_serial || is_near(old)) {
            let found = cursor.picture_at(&self.container, timeline, target, control)?;
            reached = old.take_if(|old| !old.is_astray()).map(|old| (old, found));
        }
        let (cursor, found) = match reached {
            Some(reached) => reached,
            None => {
                let mut cursor = Cursor::seek(&self.container, &self.table, old, target, control)?;
                let found = cursor.picture_at(&self.container, timeline, target, control)?;
                if let (true, Some(decoding)) = (cursor.is_astray(), &mut cursor.decoding) {
                    // Times are out of order, and seeking again would not bring it nearer.
                    decoding.next_entry = None;
                }
                (cursor, found)
            }
        };
        self.cursor = Some(cursor);
        let (time, picture, damaged) = found.ok_or_else(|| {
            Error::new(
                ErrorKind::DamagedFrame,
                format!("no picture near frame {frame}"),
            )
        })?;
        Ok(Shown {
            frame,
            damaged,
            picture,
            ticks: Some(time.saturating_sub(timeline.start)),
        })
    }
}

struct Held {
    input: DecoderInput<'static>,
    time: Option<i64>,
    is_hidden: bool,
    is_entry: bool,
}

/// A picture, its time, and whether it is damaged.
type Found = (i64, Picture, bool);

struct Cursor {
    demux: Demux,
    inspector: Inspector,
    packets_read: PacketNo,
    /// What a decoder needs at the first packet held; `None` until there is an entry point.
    preamble: Option<Vec<u8>>,
    /// The entry point's number. Only the stream's first packet is given 0.
    entry: PacketNo,
    target: i64,
    held: VecDeque<Held>,
    is_read_out: bool,
    is_serial: bool,
    decoding: Option<Decoding>,
}

/// A decoder that began at one entry point.
struct Decoding {
    feeder: Feeder,
    /// The time of each packet whose picture counts, and whether it is spoiled.
    due: BTreeMap<PacketNo, (Option<i64>, bool)>,
    /// The same times, for containers that may stamp packets in storage order.
    unclaimed: BinaryHeap<Reverse<i64>>,
    /// The times of spoiled packets that have given no picture. Some never will.
    withheld: BTreeSet<i64>,
    /// The picture on screen at the target, then those after it.
    pictures: VecDeque<Found>,
    is_drained: bool,
    has_met_damage: bool,
    /// The earliest time of an entry point after the one that it began at.
    next_entry: Option<i64>,
}

impl Cursor {
    fn new(
        container: &Container,
        table: &Table,
        demux: Demux,
        is_mid_stream: bool,
        target: i64,
    ) -> Self {
        let start = Start {
            preamble: table.first_preamble(),
            ..Start::default()
        };
        Self {
            demux,
            inspector: start.inspector(container),
            packets_read: PacketNo(is_mid_stream.into()),
            preamble: (!is_mid_stream).then(Vec::new),
            entry: PacketNo(0),
            target,
            held: VecDeque::new(),
            is_read_out: false,
            is_serial: false,
            decoding: None,
        }
    }

    /// Seeks ever earlier until an entry point lies between the landing place and the target.
    fn seek(
        container: &Container,
        table: &Table,
        old: Option<Self>,
        target: i64,
        control: &Control,
    ) -> Result<Self> {
        let timeline = &table.timeline;
        let at = |demux, is_mid_stream| Self::new(container, table, demux, is_mid_stream, target);
        // Without cues, these formats seek by reading everything on the way.
        let has_cues = table.keyframe_for(table.len() - 1) >= table.len() / 2;
        let must_bisect = matches!(container.format, "flv" | "matroska") && !has_cues;
        let (mut spare, mut margin) = (old.map(|old| old.demux), 0);
        while target.saturating_sub(margin) > timeline.start + timeline.ticks.get(1).unwrap_or(&0) {
            let mut demux = spare.map_or_else(|| container.demux(control), Ok)?;
            demux.serve(control);
            let has_landed = match must_bisect {
                true => seek_by_bisection(container, &mut demux, target - margin, control)?,
                false => demux.seek_to_time(target - margin)?,
            };
            if !has_landed {
                break;
            }
            let mut cursor = at(demux, true);
            cursor.read_ahead(container, control)?;
            if cursor.preamble.is_some() {
                return Ok(cursor);
            }
            spare = Some(cursor.demux);
            margin = margin
                .saturating_mul(4)
                .max((1.0 / timeline.seconds(1)).ceil() as i64);
        }
        Ok(at(container.demux(control)?, false))
    }

    /// Damage makes pictures depend on where decoding began, so that must be the target's own
    /// entry point, whatever was read before.
    fn is_astray(&self) -> bool {
        self.decoding.as_ref().is_some_and(|decoding| {
            decoding.has_met_damage && decoding.next_entry.is_some_and(|time| time <= self.target)
        })
    }

    /// Reads until past the target. An entry point on the way replaces all that came before it.
    fn read_ahead(&mut self, container: &Container, control: &Control) -> Result<()> {
        self.demux.serve(control);
        let mut held_bytes = 0;
        while held_bytes < MOST_HELD_BYTES {
            let Some((packet, _)) = self.demux.next()? else {
                self.is_read_out = true;
                break;
            };
            let time = packet.presentation_time().or(packet.decode_time());
            let is_entry = match container.codec {
                Codec::Unproved => packet.claims_key(),
                _ => self.inspector.inspect(packet.data()).entry != Entry::No,
            };
            // After damage a true keyframe may not fit the pictures before it, which a seek skips.
            let is_entry_alone = || {
                let preamble = &self.inspector.preamble();
                let start = Start {
                    preamble,
                    ..Start::default()
                };
                start.inspector(container).inspect(packet.data()).entry != Entry::No
            };
            let is_entry = is_entry || packet.claims_key() && is_entry_alone();
            if is_entry
                && !self.is_serial
                && time.is_some_and(|time| time <= self.target)
                && (self.decoding.is_none() || !self.held.is_empty())
            {
                (self.preamble, self.entry) = (Some(self.inspector.preamble()), self.packets_read);
                (self.decoding, held_bytes) = (None, 0);
                self.held.clear();
            }
            if self.preamble.is_some() {
                held_bytes += packet.data().len() + size_of::<Held>();
                let input = DecoderInput::copy(packet, self.packets_read);
                self.held.push_back(Held {
                    input,
                    time,
                    is_hidden: packet.is_hidden(),
                    is_entry,
                });
                self.packets_read = self.packets_read.next();
            }
            if time.is_some_and(|time| time > self.target) {
                break;
            }
        }
        Ok(())
    }

    fn picture_at(
        &mut self,
        container: &Arc<Container>,
        timeline: &Timeline,
        target: i64,
        control: &Control,
    ) -> Result<Option<Found>> {
        self.target = target;
        loop {
            control.check()?;
            if let Some(Decoding {
                pictures,
                is_drained,
                withheld,
                ..
            }) = &mut self.decoding
            {
                while pictures.get(1).is_some_and(|next| next.0 <= target) {
                    pictures.pop_front();
                }
                if *is_drained || pictures.back().is_some_and(|last| last.0 > target) {
                    let last_lost = withheld.range(..=target).next_back();
                    return Ok(pictures
                        .front()
                        .cloned()
                        .map(|(time, picture, is_damaged)| {
                            let stands_in = last_lost.is_some_and(|&lost| lost > time);
                            (time, picture, is_damaged || stands_in)
                        }));
                }
            }
            if self.held.is_empty() && !self.is_read_out {
                self.read_ahead(container, control)?;
                continue;
            }
            let start = Start {
                packet: self.entry,
                preamble: self.preamble.as_deref().unwrap_or_default(),
                ..Start::default()
            };
            let decoding = match &mut self.decoding {
                Some(decoding) => decoding,
                none => none.insert(Decoding {
                    feeder: Feeder::new(container, start, DecoderMode::Tolerant)?,
                    due: BTreeMap::new(),
                    unclaimed: BinaryHeap::new(),
                    withheld: BTreeSet::new(),
                    pictures: VecDeque::new(),
                    is_drained: false,
                    has_met_damage: false,
                    next_entry: None,
                }),
            };
            if let Some(Held {
                input,
                time: Some(time),
                is_entry: true,
                ..
            }) = self.held.front()
                && input.number != self.entry
            {
                decoding.next_entry =
                    Some(decoding.next_entry.map_or(*time, |next| next.min(*time)));
            }
            decoding.feed(container, self.held.pop_front(), control)?;
            decoding.collect(timeline)?;
        }
    }
}

impl Decoding {
    /// Decodes a packet, or drains at the end of the stream.
    fn feed(&mut self, container: &Container, held: Option<Held>, control: &Control) -> Result<()> {
        let Some(Held {
            input,
            time,
            is_hidden,
            ..
        }) = held
        else {
            self.is_drained = true;
            return self.feeder.drain().map(drop);
        };
        let fed = self.feeder.send(&input, None, control)?;
        self.has_met_damage |= fed.is_faulty;
        if !matches!(fed.facts.shows, Shows::Frame | Shows::Unknown) || (is_hidden && !fed.leads) {
            return Ok(());
        }
        if matches!(container.format, "avi" | "mov") {
            self.unclaimed.extend(time.map(Reverse));
        }
        if fed.leads {
            self.unclaimed.pop();
        } else {
            self.due.insert(input.number, (time, fed.is_spoiled));
            self.withheld.extend(time.filter(|_| fed.is_spoiled));
        }
        Ok(())
    }

    fn collect(&mut self, timeline: &Timeline) -> Result<()> {
        while let Some((packet, picture)) = self.feeder.receive()? {
            let Some((own, is_spoiled)) = self.due.remove(&packet) else {
                continue;
            };
            if let Some(own) = own {
                self.withheld.remove(&own);
            }
            let step = *timeline.ticks.get(1).unwrap_or(&timeline.end);
            let following = self
                .pictures
                .back()
                .map_or(timeline.start, |last| last.0.saturating_add(step));
            let claimed = self.unclaimed.pop().map(|Reverse(time)| time);
            let is_damaged = is_spoiled || picture.is_damaged();
            self.has_met_damage |= is_damaged;
            self.pictures
                .push_back((claimed.or(own).unwrap_or(following), picture, is_damaged));
        }
        Ok(())
    }
}
