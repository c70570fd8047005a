//! Makes demuxers for one sound track, and moves them to a place before a packet.

use framepick_ffmpeg::{Demuxer, Stream};

use super::index::SoundIndex;
use crate::container::{Demux, Media, Reader};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::threads::Pool;

/// How early to enter the file, for each attempt: by positions, or by seconds.
pub(super) const LEADS: [(usize, f64); 2] = [(2, 0.5), (32, 16.0)];
const MOST_IDLE: usize = 4;

pub(super) struct Demuxers {
    pub media: Media,
    pub stream: Stream,
    /// Seconds in a tick of the track's clock.
    pub tick: f64,
    idle: Pool<Demux>,
}

impl Demuxers {
    /// Also returns the demuxer in which `choose` found the stream.
    pub(super) fn open(
        media: &Media,
        choose: impl Fn(&Demuxer<Reader>) -> Result<Stream>,
        control: &Control,
    ) -> Result<(Self, Demux)> {
        let (demux, stream) = media.demux(None, choose, control)?;
        let (above, below) = (stream.time_base)
            .ok_or_else(|| Error::format(format!("stream {} has no clock", stream.number)))?;
        let demuxers = Self {
            media: media.clone(),
            tick: f64::from(above) / f64::from(below),
            stream,
            idle: Pool::new(),
        };
        Ok((demuxers, demux))
    }

    /// The demuxer that opening gave, or for an MP4 one that lists the track's samples too.
    pub(super) fn with_packets(&self, opened: Demux, control: &Control) -> Result<Demux> {
        match self.media.mp4 {
            Some(_) => self.at_start(control),
            None => Ok(opened),
        }
    }

    pub(super) fn at_start(&self, control: &Control) -> Result<Demux> {
        let own = |demuxer: &Demuxer<Reader>| {
            let own = demuxer.streams()?.into_iter().nth(self.stream.number);
            own.ok_or_else(|| Error::format("the file has changed"))
        };
        Ok(self.media.demux(Some(self.stream.id), own, control)?.0)
    }

    /// A demuxer that is likely to come to `packet` soon, if the format can seek.
    pub(super) fn before(
        &self,
        index: &SoundIndex,
        packet: usize,
        attempt: usize,
        control: &Control,
    ) -> Result<Option<Demux>> {
        let (positions, seconds) = LEADS[attempt];
        // A kept packet is followed by a long gap, which the first attempt does not read through.
        let kept = index.kept.range(..packet).next_back();
        let earliest = kept
            .filter(|_| attempt == 0)
            .map_or(0, |(kept, _)| kept + 1);
        let places = index.signatures[earliest..=packet].chunk_by(|a, b| a.position == b.position);
        let position = match places.rev().nth(positions) {
            Some(place) => place[0].position,
            None if earliest > 0 => index.signatures[earliest].position,
            None => return Ok(None),
        };
        let mut demux = match self.idle.take(|_| true) {
            Some(demux) => demux,
            None => self.at_start(control)?,
        };
        demux.serve(control);
        let sought = match demux.demuxer.format() {
            "mpegts" | "mpeg" | "ogg" | "asf" | "mp3" | "aac" | "loas" | "ac3" | "eac3" => {
                demux.seek_to_byte(position)?
            }
            _ => self.seek_to_time(&mut demux, index.records[packet].time - seconds)?,
        };
        Ok(sought.then_some(demux))
    }

    fn seek_to_time(&self, demux: &mut Demux, seconds: f64) -> Result<bool> {
        let ticks = |tick: f64| ((seconds / tick) as i64).clamp(-(1 << 60), 1 << 60);
        let is_cued = |stream: &Stream| stream.is_video && !stream.is_cover_art;
        let cued = demux.demuxer.streams()?.iter().position(is_cued);
        let Some(cued) = cued.filter(|_| demux.demuxer.format() == "matroska") else {
            return demux.seek_to_time(ticks(self.tick));
        };
        // Matroska's cues are for the video. Without any, the demuxer looks for its keyframes.
        demux.demuxer.include(cued);
        let sought = demux.demuxer.seek_to_time(cued, ticks(self.tick));
        demux.demuxer.select(self.stream.number);
        Ok(sought.is_ok())
    }

    /// Keeps a demuxer for another read.
    pub(super) fn give_back(&self, demux: Demux) {
        // After a seek, these would go on with the page that they were in.
        if !matches!(demux.demuxer.format(), "ogg" | "asf") {
            self.idle.put(demux, MOST_IDLE);
        }
    }
}
