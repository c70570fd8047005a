//! One sound track, with its index.

use std::ops::Range;

use framepick_ffmpeg::{Demuxer, Stream};

use super::choice;
use super::clock::Clock;
use super::codecs::Family;
use super::demuxers::Demuxers;
use super::edits::edits;
use super::from_tables::from_tables;
use super::index::{Record, SoundIndex};
use super::matroska::unadded_delay;
use super::placing::{Precision, losses, place};
use super::scan::scan;
use super::speakers::speakers;
use crate::container::{Media, Reader};
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::index::Table;

/// A clock with longer ticks counts packets, and rounds nothing.
const COARSEST_ROUNDING: f64 = 0.001;

pub(super) struct Soundtrack {
    pub demuxers: Demuxers,
    pub index: SoundIndex,
    /// When the sound begins and ends, on the track's clock.
    span: Range<f64>,
    /// Of all its packets.
    pub lowest_rate: u32,
    /// From the container's clock to the track's.
    pub edits: Clock,
    /// Each channel's speaker, or nothing if the decoder's word stands.
    pub speakers: Vec<u8>,
}

impl Soundtrack {
    /// Indexes the numbered track, or the main one.
    pub(super) fn open(
        media: &Media,
        number: Option<usize>,
        frames: Option<&Table>,
        control: &Control,
    ) -> Result<Self> {
        if let Some(number) = number {
            return Self::index(
                media,
                |found| choice::numbered(found, number),
                frames,
                control,
            );
        }
        let (video, mut empty) = (frames.map(|frames| frames.stream), Vec::new());
        let mut first_outcome = None;
        // A broadcast lists tracks that it never sends, and only reading shows which.
        loop {
            let chosen = std::cell::Cell::new(None);
            let choose = |found: &Demuxer<Reader>| {
                choice::best(found, video, &empty).inspect(|best| chosen.set(Some(best.number)))
            };
            let outcome = Self::index(media, choose, frames, control);
            match &outcome {
                Ok(track) if track.index.records.is_empty() => {}
                Err(error) if error.kind() == ErrorKind::Format => {}
                _ => return outcome,
            }
            let outcome = first_outcome.unwrap_or(outcome);
            let Some(chosen) = chosen.get() else {
                return outcome;
            };
            empty.push(chosen);
            first_outcome = Some(outcome);
        }
    }

    fn index(
        media: &Media,
        choose: impl Fn(&Demuxer<Reader>) -> Result<Stream>,
        frames: Option<&Table>,
        control: &Control,
    ) -> Result<Self> {
        let (demuxers, mut demux) = Demuxers::open(media, choose, control)?;
        let (stream, tick, movie) = (&demuxers.stream, demuxers.tick, media.mp4.as_deref());
        let (mut index, restarts) = if let Some(index) = from_tables(&demuxers, control)? {
            (index, frames.map(|_| Vec::new()))
        } else {
            demux = demuxers.with_packets(demux, control)?;
            scan(&mut demux, stream, tick, frames, media.bytes.len(), control)?
        };
        // No parser finds the frames of a DVD's PCM, and a stamp is for the first in its packet.
        let slack = match index.configs[0].family {
            Family::DvdPcm => index
                .records
                .iter()
                .map(Record::seconds)
                .fold(0.0, f64::max),
            _ => 0.0,
        };
        place(
            &mut index.records,
            Precision { tick, slack },
            restarts.as_deref(),
        );
        let span = index.span();
        index.missing = losses(&index.records);
        let cut_off = index.promised_end.map(|promised| span.end..promised);
        index
            .missing
            .extend(cut_off.filter(|rest| !rest.is_empty()));
        let edits = match frames.filter(|_| demux.demuxer.format() == "matroska") {
            Some(Table { timeline, .. }) => {
                let starts = [index.first_stamp, timeline.seconds(timeline.start)];
                let writer = demux.demuxer.writer().unwrap_or_default();
                Clock::shifted(-unadded_delay(stream, writer, tick, starts))
            }
            None => edits(movie, stream.id),
        };
        let rates = index.records.iter().map(|record| record.rate);
        Ok(Self {
            lowest_rate: rates.min().unwrap_or(index.format.rate),
            speakers: movie.map_or_else(Vec::new, |movie| speakers(movie, stream)),
            demuxers,
            index,
            span,
            edits,
        })
    }

    /// As it is described once its first packet has been read.
    pub(super) fn stream(&self) -> &Stream {
        &self.index.configs[0].stream
    }

    /// When the sound begins and ends, on the container's clock. Headers round it, or leave it out.
    pub(super) fn span_in_container(&self) -> Range<f64> {
        let (Range { start, end }, edits) = (self.span.clone(), &self.edits.0);
        let start = (edits.first()).map_or(0.0, |edit| edit.span.start.max(start - edit.shift));
        start..(edits.last()).map_or(end, |edit| edit.span.end.min(end - edit.shift))
    }

    /// The time of the first sample, if only the clock's rounding can have parted `time` from it.
    pub(super) fn unrounded(&self, time: f64) -> f64 {
        let reach = 0.75 * self.demuxers.tick.min(COARSEST_ROUNDING);
        match (time - self.span.start).abs() < reach {
            true => self.span.start,
            false => time,
        }
    }
}
