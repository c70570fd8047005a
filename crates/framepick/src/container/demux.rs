//! The packets of one stream, in storage order.

use framepick_ffmpeg::{Demuxer, Packet, Stream};

use super::reader::{Failure, Reader};
use crate::control::Control;
use crate::error::{Error, Result};

/// How far into a file without a header to look for its video.
const SEARCH_BYTES: u64 = 32 << 20;
/// Formats with a header that may leave codecs to be recognised from their packets.
const LATE_CODEC_FORMATS: [&str; 1] = ["mpegts"];

pub(crate) struct Demux {
    pub demuxer: Demuxer<Reader>,
    failure: Failure,
    number: usize,
    /// The search for the stream has already read its first packet.
    pending: bool,
}

impl Demux {
    /// Opens the container and finds the numbered stream, or the best one.
    pub(crate) fn open(reader: Reader, number: Option<usize>) -> Result<(Self, Stream)> {
        let failure = reader.failure.clone();
        let opened = Demuxer::open(reader);
        failure.check()?;
        let demuxer = opened.map_err(|error| match error.is_out_of_memory() {
            true => error.into(),
            false => Error::format("not a video in a supported format, or its header is damaged"),
        })?;
        let mut demux = Self {
            demuxer,
            failure,
            number: 0,
            pending: false,
        };
        if demux.demuxer.lacks_header() || LATE_CODEC_FORMATS.contains(&demux.demuxer.format()) {
            demux.search(number)?;
        }
        let stream = choose(demux.demuxer.streams()?, number)?;
        demux.pending &= demux.number == stream.number;
        demux.number = stream.number;
        demux.demuxer.select(stream.number);
        Ok((demux, stream))
    }

    /// Reads up to the first packet of the stream to be chosen, by when its header is complete.
    fn search(&mut self, wanted: Option<usize>) -> Result<()> {
        let mut passed = 0;
        while let Some(number) = self.advance()? {
            if choose(self.demuxer.streams()?, wanted).is_ok_and(|stream| stream.number == number) {
                (self.number, self.pending) = (number, true);
                break;
            }
            passed += self.demuxer.packet().0.data().len() as u64 + 256;
            if passed > SEARCH_BYTES {
                break;
            }
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<Option<usize>> {
        self.demuxer.input().control.check()?;
        let advanced = self.demuxer.advance();
        self.failure.check()?;
        match advanced {
            Err(error) if error.is_out_of_memory() => Err(error.into()),
            // What the demuxer cannot get past ends the stream, as it does for `ffmpeg`.
            advanced => Ok(advanced.unwrap_or(None)),
        }
    }

    pub(crate) fn next(&mut self) -> Result<Option<(&Packet, &mut Reader)>> {
        if !std::mem::take(&mut self.pending) {
            loop {
                match self.advance()? {
                    None => return Ok(None),
                    Some(number) if number == self.number => break,
                    Some(_) => self.demuxer.select(self.number),
                }
            }
        }
        Ok(Some(self.demuxer.packet()))
    }

    /// A demuxer can outlive the call that opened it.
    pub(crate) fn serve(&mut self, control: &Control) {
        self.demuxer.input().control = control.clone();
    }

    /// Returns whether the format could seek there.
    pub(crate) fn seek_to_byte(&mut self, offset: u64) -> Result<bool> {
        self.pending = false;
        let sought = self.demuxer.seek_to_byte(offset).is_ok();
        self.failure.check().map(|()| sought)
    }

    /// Returns whether the format could seek there.
    pub(crate) fn seek_to_time(&mut self, ticks: i64) -> Result<bool> {
        self.pending = false;
        let sought = self.demuxer.seek_to_time(self.number, ticks).is_ok();
        self.failure.check().map(|()| sought)
    }
}

fn choose(mut streams: Vec<Stream>, number: Option<usize>) -> Result<Stream> {
    let Some(number) = number else {
        let videos = streams
            .into_iter()
            .filter(|stream| stream.is_video && !stream.is_cover_art);
        // Reversed, so that the first of equals wins.
        let best = videos
            .rev()
            .max_by_key(|stream| (stream.is_default, stream.width * stream.height));
        return best.ok_or_else(|| Error::format("no video stream"));
    };
    match streams.get(number) {
        None => Err(Error::invalid(format!(
            "no stream {number}: the file has {}",
            streams.len()
        ))),
        Some(stream) if !stream.is_video => Err(Error::format(format!(
            "stream {number} is not a video stream"
        ))),
        Some(_) => Ok(streams.swap_remove(number)),
    }
}
