//! Finds frames by time with the demuxer's own seeking, for an index that is only an estimate.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::sync::Arc;

use framepick_bitstream::{Entry, Inspector, Shows};
use framepick_ffmpeg::{Decoder, Picture, SideData};

use super::{Engine, Shown};
use crate::container::{Demux, is_damage, seek_by_bisection};
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};
use crate::index::inspector_at;

/// Reading on, without decoding, is as quick as seeking for this far.
const NEAR_SECONDS: f64 = 4.0;
/// Packets are held back in the hope of a later entry point, up to this size.
const MOST_HELD_BYTES: usize = 32 << 20;

pub(super) struct Seeker {
    engine: Arc<Engine>,
    cursor: Option<Cursor>,
}

impl Seeker {
    pub(super) fn new(engine: &Arc<Engine>) -> Self {
        Self {
            engine: engine.clone(),
            cursor: None,
        }
    }

    /// The picture on screen in the middle of the frame's estimated time.
    pub(super) fn get(&mut self, frame: usize, control: &Control) -> Result<Shown> {
        let timeline = &self.engine.table.timeline;
        let next = *timeline.ticks.get(frame + 1).unwrap_or(&timeline.end);
        let target = timeline.start + timeline.ticks[frame].midpoint(next);
        let is_near = |cursor: &Cursor| {
            cursor.target <= target
                && timeline.seconds(target.saturating_sub(cursor.target)) < NEAR_SECONDS
        };
        let mut cursor = match self.cursor.take() {
            Some(cursor) if is_near(&cursor) => cursor,
            old => Cursor::seek(&self.engine, old, target, control)?,
        };
        let found = cursor.picture_at(&self.engine, target, control)?;
        self.cursor = Some(cursor);
        let (time, picture) = found.ok_or_else(|| {
            Error::new(
                ErrorKind::DamagedFrame,
                format!("no picture near frame {frame}"),
            )
        })?;
        Ok(Shown {
            frame,
            damaged: picture.is_damaged(),
            picture,
            ticks: Some(time.saturating_sub(timeline.start)),
        })
    }
}

struct Held {
    data: Vec<u8>,
    side_data: Vec<SideData>,
    claims_key: bool,
    time: Option<i64>,
    /// Its picture counts: it is neither hidden nor a second field, nor does it lead the entry.
    counts: bool,
    leads: bool,
}

struct Cursor {
    demux: Demux,
    inspector: Option<Inspector>,
    /// The order of the entry point that decoding began at; `None` until there is one.
    entry_order: Option<i64>,
    target: i64,
    held: VecDeque<Held>,
    is_read_out: bool,
    decoding: Option<Decoding>,
}

/// A decoder that began at one entry point.
struct Decoding {
    decoder: Decoder,
    sent: u64,
    /// By tag, for the packets whose pictures count.
    times: BTreeMap<u64, Option<i64>>,
    /// The same times, for containers that may stamp packets in storage order.
    unclaimed: BinaryHeap<Reverse<i64>>,
    /// The picture on screen at the target, then those after it.
    pictures: VecDeque<(i64, Picture)>,
    is_drained: bool,
}

impl Cursor {
    /// Seeks ever earlier until an entry point lies between the landing place and the target.
    fn seek(engine: &Engine, old: Option<Self>, target: i64, control: &Control) -> Result<Self> {
        let (container, table, timeline) =
            (&engine.container, &engine.table, &engine.table.timeline);
        let at = |demux, entry_order| Self {
            demux,
            inspector: inspector_at(container, table, 0),
            entry_order,
            target,
            held: VecDeque::new(),
            is_read_out: false,
            decoding: None,
        };
        // Without cues, these formats seek by reading everything on the way.
        let has_cues = table
            .entries
            .last()
            .is_some_and(|last| last.frame as usize >= table.len() / 2);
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
            let mut cursor = at(demux, None);
            cursor.read_ahead(control)?;
            if cursor.entry_order.is_some() {
                return Ok(cursor);
            }
            spare = Some(cursor.demux);
            margin = margin
                .saturating_mul(4)
                .max((1.0 / timeline.seconds(1)).ceil() as i64);
        }
        Ok(at(container.demux(control)?, Some(i64::MIN)))
    }

    /// Reads until past the target. An entry point on the way replaces all that came before it.
    fn read_ahead(&mut self, control: &Control) -> Result<()> {
        self.demux.serve(control);
        let mut held_bytes = 0;
        while held_bytes < MOST_HELD_BYTES {
            let Some((packet, _)) = self.demux.next()? else {
                self.is_read_out = true;
                break;
            };
            let time = packet.presentation_time().or(packet.decode_time());
            let facts = self
                .inspector
                .as_mut()
                .map(|inspector| inspector.inspect(packet.data()));
            let is_entry = facts.map_or(packet.claims_key(), |facts| facts.entry != Entry::No);
            let mut data = packet.data().to_vec();
            if is_entry
                && time.is_some_and(|time| time <= self.target)
                && (self.decoding.is_none() || !self.held.is_empty())
            {
                if let Some(inspector) = &self.inspector {
                    data = inspector.join(&inspector.preamble(), &data);
                }
                (self.entry_order, self.decoding, held_bytes) =
                    (Some(facts.map_or(0, |facts| facts.order)), None, 0);
                self.held.clear();
            }
            if let Some(entry_order) = self.entry_order {
                let shows =
                    facts.is_none_or(|facts| matches!(facts.shows, Shows::Frame | Shows::Unknown));
                let leads = facts
                    .is_some_and(|facts| facts.shows == Shows::Frame && facts.order < entry_order);
                held_bytes += data.len() + size_of::<Held>();
                let counts = shows && !leads && !packet.is_hidden();
                self.held.push_back(Held {
                    data,
                    side_data: packet.side_data(),
                    claims_key: packet.claims_key(),
                    time,
                    counts,
                    leads,
                });
            }
            if time.is_some_and(|time| time > self.target) {
                break;
            }
        }
        Ok(())
    }

    fn picture_at(
        &mut self,
        engine: &Engine,
        target: i64,
        control: &Control,
    ) -> Result<Option<(i64, Picture)>> {
        self.target = target;
        loop {
            control.check()?;
            if let Some(Decoding {
                pictures,
                is_drained,
                ..
            }) = &mut self.decoding
            {
                while pictures.get(1).is_some_and(|&(time, _)| time <= target) {
                    pictures.pop_front();
                }
                if *is_drained || pictures.back().is_some_and(|&(time, _)| time > target) {
                    return Ok(pictures.front().cloned());
                }
            }
            if self.held.is_empty() && !self.is_read_out {
                self.read_ahead(control)?;
                continue;
            }
            let mut decoding = self.decoding.take().map_or_else(
                || Decoding::new(engine, self.entry_order != Some(i64::MIN)),
                Ok,
            )?;
            decoding.feed(engine, self.held.pop_front(), control)?;
            self.decoding = Some(decoding);
        }
    }
}

impl Decoding {
    fn new(engine: &Engine, mid_stream: bool) -> Result<Self> {
        let decoder = engine.container.tolerant_decoder(mid_stream)?;
        Ok(Self {
            decoder,
            sent: 0,
            times: BTreeMap::new(),
            unclaimed: BinaryHeap::new(),
            pictures: VecDeque::new(),
            is_drained: false,
        })
    }

    /// Decodes a packet, or drains at the end of the stream.
    fn feed(&mut self, engine: &Engine, packet: Option<Held>, control: &Control) -> Result<()> {
        let may_stamp_storage_order = matches!(engine.container.format, "avi" | "mov");
        let mut pictures = VecDeque::new();
        if let Some(packet) = packet {
            if packet.counts {
                self.times.insert(self.sent, packet.time);
            }
            if may_stamp_storage_order && (packet.counts || packet.leads) {
                self.unclaimed.extend(packet.time.map(Reverse));
                if packet.leads {
                    self.unclaimed.pop();
                }
            }
            let side_data: Vec<_> = packet.side_data.iter().collect();
            is_damage(self.decoder.decode(
                &packet.data,
                self.sent,
                packet.claims_key,
                &side_data,
                &mut pictures,
            ))?;
            control.count_pictures(1);
            self.sent += 1;
        } else {
            is_damage(self.decoder.drain(&mut pictures))?;
            self.is_drained = true;
        }
        let timeline = &engine.table.timeline;
        for picture in pictures {
            let Some(own) = picture.tag().and_then(|tag| self.times.remove(&tag)) else {
                continue;
            };
            let step = *timeline.ticks.get(1).unwrap_or(&timeline.end);
            let following = self
                .pictures
                .back()
                .map_or(timeline.start, |(time, _)| time.saturating_add(step));
            let time = self
                .unclaimed
                .pop()
                .map(|Reverse(time)| time)
                .or(own)
                .unwrap_or(following);
            self.pictures.push_back((time, picture));
        }
        Ok(())
    }
}
