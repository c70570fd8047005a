//! Reads indexed packets of sound again.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::demuxers::{Demuxers, LEADS};
use super::index::{Record, SoundIndex};
use crate::container::Demux;
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};
use crate::fallback::Fallback;

/// Reading across a smaller gap, usually frames, costs less than another read or another request.
const LOCAL_GAP: u64 = 8 << 10;
const REMOTE_GAP: u64 = 96 << 10;
/// The most bytes held at a time, unless one packet is larger.
const CHUNK_BYTES: u64 = 256 << 10;

/// Gives a run of packets, in their order.
pub(super) struct Packets<'a> {
    index: &'a SoundIndex,
    demuxers: &'a Demuxers,
    control: &'a Control,
    /// The packet after the run.
    end: usize,
    chunk: Vec<u8>,
    chunk_span: Range<u64>,
    /// It has just given the last packet that was asked of it.
    demux: Option<Demux>,
    _fetching: Option<Box<dyn Send>>,
}

impl<'a> Packets<'a> {
    pub(super) fn new(
        index: &'a SoundIndex,
        demuxers: &'a Demuxers,
        run: Range<usize>,
        control: &'a Control,
    ) -> Self {
        let (bytes, records) = (&demuxers.media.bytes, &index.records[run.clone()]);
        let prefetch = || bytes.prefetch(spans(records, REMOTE_GAP, u64::MAX).collect(), control);
        Self {
            index,
            demuxers,
            control,
            end: run.end,
            chunk: Vec::new(),
            chunk_span: 0..0,
            demux: None,
            _fetching: bytes.is_remote().then(prefetch).flatten(),
        }
    }

    pub(super) fn get(&mut self, packet: usize) -> Result<&[u8]> {
        let record = &self.index.records[packet];
        if let Some(kept) = self.index.kept.get(&packet) {
            self.finish();
            return Ok(kept);
        }
        if !record.is_direct {
            let demux = self.find(packet)?;
            return Ok(self.demux.insert(demux).demuxer.packet().0.data());
        }
        let own = span_of(record);
        if own.start < self.chunk_span.start || own.end > self.chunk_span.end {
            let mut spans = spans(
                &self.index.records[packet..self.end],
                LOCAL_GAP,
                CHUNK_BYTES,
            );
            let span = spans.next().unwrap_or(own.clone());
            self.chunk.resize((span.end - span.start) as usize, 0);
            let bytes = &self.demuxers.media.bytes;
            bytes.read_at(span.start, &mut self.chunk, self.control)?;
            self.chunk_span = span;
        }
        Ok(&self.chunk[(own.start - self.chunk_span.start) as usize..][..record.size as usize])
    }

    /// Keeps the demuxer for another read. After a failure it is dropped instead.
    pub(super) fn finish(&mut self) {
        if let Some(demux) = self.demux.take() {
            self.demuxers.give_back(demux);
        }
    }

    /// A demuxer that has just given `packet`. Seeks land late, and the first packets after one may
    /// be cut short, so each attempt begins earlier, and the last one at the start of the file.
    fn find(&mut self, packet: usize) -> Result<Demux> {
        let limit = self.index.signatures[packet].position;
        if let Some(mut demux) = self.demux.take()
            && self.read_up_to(&mut demux, packet, limit)?
        {
            return Ok(demux);
        }
        for attempt in 0..LEADS.len() {
            let sought = (self.demuxers).before(self.index, packet, attempt, self.control)?;
            let Some(mut demux) = sought else {
                break;
            };
            if self.read_up_to(&mut demux, packet, limit)? {
                return Ok(demux);
            }
            let cause = "a packet of sound was not found after a seek";
            self.control.note_fallback(Fallback::EarlierEntry(cause));
        }
        let mut demux = self.demuxers.at_start(self.control)?;
        if self.read_up_to(&mut demux, packet, u64::MAX)? {
            return Ok(demux);
        }
        let message = format!("packet {packet} of the sound is gone: the file has changed");
        Err(Error::new(ErrorKind::StaleIndex, message))
    }

    /// Any packet with the right bytes will do. Returns false once the position is past `limit`.
    fn read_up_to(&self, demux: &mut Demux, packet: usize, limit: u64) -> Result<bool> {
        let (size, hash) = (
            self.index.records[packet].size,
            self.index.signatures[packet].hash,
        );
        while let Some((found, _)) = demux.next()? {
            if found.data().len() == size as usize && xxh3_64(found.data()) == hash {
                return Ok(true);
            }
            if found.position().is_some_and(|position| position > limit) {
                break;
            }
        }
        Ok(false)
    }
}

fn span_of(record: &Record) -> Range<u64> {
    record.position..record.position + u64::from(record.size)
}

/// The parts of the file that hold the direct packets, joined across gaps while they stay short.
fn spans(records: &[Record], gap: u64, longest: u64) -> impl Iterator<Item = Range<u64>> {
    let direct = records.iter().filter(|record| record.is_direct);
    let mut own = direct.map(span_of).peekable();
    std::iter::from_fn(move || {
        let mut span = own.next()?;
        while let Some(next) = own.next_if(|next| {
            (span.start..=span.end + gap).contains(&next.start) && next.end - span.start <= longest
        }) {
            span.end = span.end.max(next.end);
        }
        Some(span)
    })
}
