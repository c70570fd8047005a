//! A sound track's packets from a time on.

use std::collections::VecDeque;
use std::ops::Range;

use framepick_ffmpeg::{Packet, Stream, TableEntry, demuxer_errors};

use super::clock::Piece;
use super::frames::IndexedFrames;
use crate::container::{Demux, Media, seek_to_boundary};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::threads::Pool;

/// How many seconds early to enter the file, for each attempt. Seeks land late.
const LEADS: [f64; 4] = [0.5, 4.0, 16.0, 64.0];
/// The most packets without a time that are held while looking for the first one to decode.
const MOST_HELD: usize = 4096;
/// The demuxer reads on through a shorter gap, and this far past what it needs.
const READ_THROUGH: u64 = 96 << 10;
const MOST_IDLE: usize = 4;

/// Makes demuxers for one track, and keeps them with the tables that they have read.
pub(super) struct Supply {
    media: Media,
    pub stream: Stream,
    /// Seconds in a tick of the track's clock.
    pub tick: f64,
    /// The first packet's.
    pub first_time: f64,
    /// The length of the track, or else of the file, by the header.
    pub duration: Option<f64>,
    /// The stream that Matroska's cues are for.
    cued: Option<usize>,
    idle: Pool<Demux>,
}

impl Supply {
    /// Also returns a demuxer at the start.
    pub(super) fn open(
        media: &Media,
        choose: impl Fn(Vec<Stream>) -> Result<Stream>,
        control: &Control,
    ) -> Result<(Self, Demux)> {
        let (mut demux, stream) = media.demux(None, choose, control)?;
        let (above, below) = (stream.time_base)
            .ok_or_else(|| Error::format(format!("stream {} has no clock", stream.number)))?;
        let tick = f64::from(above) / f64::from(below);
        let is_cued = |stream: &Stream| stream.is_video && !stream.is_cover_art;
        let cued = demux.demuxer.streams()?.iter().position(is_cued);
        let supply = Self {
            media: media.clone(),
            tick,
            first_time: 0.0,
            duration: (stream.duration.map(|ticks| ticks as f64 * tick))
                .or(demux.demuxer.duration()),
            cued: cued.filter(|_| demux.demuxer.format() == "matroska"),
            stream,
            idle: Pool::new(),
        };
        if media.mp4.is_some() {
            demux = supply.fresh(control)?;
        }
        Ok((supply, demux))
    }

    fn fresh(&self, control: &Control) -> Result<Demux> {
        let own = |streams: Vec<_>| {
            let own = streams.into_iter().nth(self.stream.number);
            own.ok_or_else(|| Error::format("the file has changed"))
        };
        Ok(self.media.demux(Some(self.stream.id), own, control)?.0)
    }

    fn any(&self, control: &Control) -> Result<Demux> {
        let Some(mut demux) = self.idle.take(|_| true) else {
            return self.fresh(control);
        };
        demux.serve(control);
        Ok(demux)
    }

    fn ticks(&self, seconds: f64) -> i64 {
        ((seconds / self.tick) as i64).clamp(-(1 << 60), 1 << 60)
    }

    /// Returns whether the format could seek there.
    fn seek(&self, demux: &mut Demux, seconds: f64) -> Result<bool> {
        let Some(cued) = self.cued else {
            let sought = demux.seek_to_time(self.ticks(seconds))?;
            if sought && demux.demuxer.format() == "ogg" {
                pass_page(demux)?;
            }
            return Ok(sought);
        };
        // Without cues the demuxer looks for that stream's keyframes, so it must see them.
        demux.demuxer.include(cued);
        let sought = demux.demuxer.seek_to_time(cued, self.ticks(seconds));
        demux.demuxer.select(self.stream.number);
        Ok(sought.is_ok())
    }
}

pub(super) struct Arrival {
    pub packet: Packet,
    /// The demuxer missed or skipped bytes in it, or before it.
    pub is_near_loss: bool,
}

pub(super) struct Packets<'a> {
    pub supply: &'a Supply,
    demux: Demux,
    /// Read already. The first one has a time, unless the stream starts without.
    held: VecDeque<Arrival>,
    first_time: Option<f64>,
    /// The offset at which the clock restarts.
    end: u64,
    has_ended: bool,
    /// The demuxer ended with a complaint.
    has_stumbled: bool,
    /// The demuxer has met a new configuration, which it would not announce to the next user.
    is_changed: bool,
    _fetching: Option<Box<dyn Send>>,
}

impl<'a> Packets<'a> {
    pub(super) fn from_start(supply: &'a Supply, demux: Demux) -> Result<Self> {
        Self::skipping(supply, demux, f64::NEG_INFINITY, u64::MAX)
    }

    /// From the last packet that begins by the start of `span`, however the demuxer gets there.
    pub(super) fn covering(
        supply: &'a Supply,
        span: Range<f64>,
        piece: &Piece,
        frames: Option<&IndexedFrames>,
        control: &Control,
    ) -> Result<Self> {
        let skipping = |demux| Self::skipping(supply, demux, span.start, piece.bytes.end);
        if supply.media.mp4.is_some() {
            let mut demux = supply.any(control)?;
            if supply.seek(&mut demux, span.start)? {
                let table = demux.demuxer.table(supply.stream.number);
                let ranges = ranges(table, supply.ticks(span.start)..supply.ticks(span.end));
                let bytes = &supply.media.bytes;
                let _fetching = (bytes.is_remote())
                    .then(|| bytes.prefetch(ranges.collect(), control))
                    .flatten();
                return Ok(Self {
                    _fetching,
                    ..skipping(demux)?
                });
            }
        }
        let frames = frames.and_then(IndexedFrames::landmarks);
        let mut landing = None;
        for lead in LEADS {
            let time = span.start - lead;
            let offset = frames.map(|frames| frames.offset_at(time - piece.shift));
            let is_at_start = match offset {
                Some(offset) => offset <= piece.bytes.start || time <= piece.shift,
                None => time <= supply.first_time,
            };
            if is_at_start {
                break;
            }
            let mut demux = supply.any(control)?;
            let sought = match frames.zip(offset) {
                Some((frames, offset)) => seek_to_boundary(frames.container, &mut demux, offset)?,
                None => supply.seek(&mut demux, time)?,
            };
            if !sought {
                break;
            }
            let packets = skipping(demux)?;
            let time = packets.first_time;
            // No sound is stored in between, and it is never stored that far ahead of its frames.
            let is_in_gap = offset.is_some() && landing.replace(time) == Some(time) && lead > 4.0;
            if is_in_gap || time.is_some_and(|time| time <= span.start) {
                return Ok(packets);
            }
            packets.finish();
        }
        let mut demux = supply.fresh(control)?;
        if let Some(frames) = frames.filter(|_| piece.bytes.start > 0) {
            seek_to_boundary(frames.container, &mut demux, piece.bytes.start)?;
        }
        skipping(demux)
    }

    fn skipping(supply: &'a Supply, demux: Demux, until: f64, end: u64) -> Result<Self> {
        let mut packets = Self {
            supply,
            demux,
            held: VecDeque::new(),
            first_time: None,
            end,
            has_ended: false,
            has_stumbled: false,
            is_changed: false,
            _fetching: None,
        };
        while let Some(arrival) = packets.read()? {
            let time = packets.time_of(&arrival.packet);
            if time.is_some_and(|time| time <= until || packets.first_time.is_none()) {
                packets.held.clear();
                packets.first_time = time;
            }
            packets.held.push_back(arrival);
            if time.is_some_and(|time| time > until) || packets.held.len() == MOST_HELD {
                break;
            }
        }
        Ok(packets)
    }

    pub(super) fn first_time(&self) -> f64 {
        self.first_time.unwrap_or(0.0)
    }

    pub(super) fn time_of(&self, packet: &Packet) -> Option<f64> {
        Some(packet.presentation_time()? as f64 * self.supply.tick)
    }

    pub(super) fn next(&mut self) -> Result<Option<Arrival>> {
        match self.held.pop_front() {
            None => self.read(),
            held => Ok(held),
        }
    }

    fn read(&mut self) -> Result<Option<Arrival>> {
        let errors = demuxer_errors();
        if !self.has_ended
            && let Some((packet, _)) = self.demux.next()?
            && packet.position().is_none_or(|position| position < self.end)
        {
            self.is_changed |= !packet.side_data().is_empty();
            return Ok(Some(Arrival {
                is_near_loss: packet.is_corrupt() || demuxer_errors() != errors,
                packet: packet.share()?,
            }));
        }
        self.has_stumbled |= demuxer_errors() != errors;
        self.has_ended = true;
        Ok(None)
    }

    /// The time up to which the header promises sound, if the file broke off instead.
    pub(super) fn cut_off_until(&self) -> Option<f64> {
        let (supply, media) = (self.supply, &self.supply.media);
        if media.mp4.is_none() {
            return supply.duration.filter(|_| self.has_stumbled);
        }
        let last = self.demux.demuxer.table(supply.stream.number).last()?;
        (last.position as u64 >= media.bytes.len()).then_some(last.time as f64 * supply.tick)
    }

    /// Keeps the demuxer for another read. After a failure it is dropped instead.
    pub(super) fn finish(self) {
        if !self.is_changed {
            self.supply.idle.put(self.demux, MOST_IDLE);
        }
    }
}

/// An Ogg page is stamped at its end, so times in the first one after a seek can be guesses.
fn pass_page(demux: &mut Demux) -> Result<()> {
    let mut position = || Ok::<_, Error>(demux.next()?.and_then(|(packet, _)| packet.position()));
    let page = position()?;
    while page.is_some() && position()? == page {}
    Ok(())
}

/// The parts of an MP4 that the demuxer reads for the packets in a span of ticks.
fn ranges(
    table: impl Iterator<Item = TableEntry>,
    span: Range<i64>,
) -> impl Iterator<Item = Range<u64>> {
    let mut table = table.peekable();
    let mut wanted = std::iter::from_fn(move || {
        let mut entry = table.next()?;
        while let Some(later) = table.next_if(|later| later.time <= span.start) {
            entry = later;
        }
        let start = entry.position.max(0) as u64;
        (entry.time <= span.end).then(|| start..start + u64::from(entry.size) + READ_THROUGH)
    })
    .fuse()
    .peekable();
    std::iter::from_fn(move || {
        let mut range = wanted.next()?;
        while let Some(next) = wanted.next_if(|next| range.contains(&next.start)) {
            range.end = range.end.max(next.end);
        }
        Some(range)
    })
}
