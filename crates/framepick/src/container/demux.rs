//! The packets of one stream, in storage order.

use framepick_ffmpeg::{Demuxer, InputFormat, Packet, Stream};

use super::reader::{Failure, Reader};
use super::refusal::unknown_format;
use crate::control::Control;
use crate::error::{ErrorKind, Result};

/// How far into a file without a header to look for its video.
pub(super) const SEARCH_BYTES: u64 = 32 << 20;
/// Formats with a header that may leave codecs to be recognised from their packets.
const LATE_CODEC_FORMATS: [&str; 1] = ["mpegts"];
/// Formats whose demuxer fails in a long stretch of damage, and finds its way on when asked again.
const RESUMING_FORMATS: [&str; 3] = ["mpegts", "ogg", "dhav"];
/// A check reads the clock, which is dear beside a small packet. Each read of the source checks too.
const PACKETS_PER_CHECK: u32 = 16;

pub(crate) struct Demux {
    pub demuxer: Demuxer<Reader>,
    failure: Failure,
    number: usize,
    /// The search for the stream has already read its first packet.
    pending: bool,
    attempts: u32,
}

impl Demux {
    /// Opens the container at the start of the stream that `choose` finds.
    pub(crate) fn open(
        reader: Reader,
        format: InputFormat,
        choose: impl Fn(&Demuxer<Reader>) -> Result<Stream>,
    ) -> Result<(Self, Stream)> {
        let (failure, movie) = (reader.failure.clone(), reader.movie.clone());
        let opened = Demuxer::open_as(reader, format);
        failure.check()?;
        let defect = || movie.as_ref().and_then(|movie| movie.defect());
        let demuxer = opened.map_err(|error| match error.is_out_of_memory() {
            true => error.into(),
            false => defect().unwrap_or_else(unknown_format),
        })?;
        let mut demux = Self {
            demuxer,
            failure,
            number: 0,
            pending: false,
            attempts: 0,
        };
        if demux.demuxer.lacks_header() || LATE_CODEC_FORMATS.contains(&demux.demuxer.format()) {
            demux.search(&choose)?;
        }
        let stream = choose(&demux.demuxer).map_err(|error| {
            defect()
                .filter(|_| error.kind() == ErrorKind::Format)
                .unwrap_or(error)
        })?;
        demux.pending &= demux.number == stream.number;
        demux.number = stream.number;
        demux.demuxer.select(stream.number);
        Ok((demux, stream))
    }

    /// Reads up to the first packet of the stream to be chosen, by when its header is complete.
    fn search(&mut self, choose: impl Fn(&Demuxer<Reader>) -> Result<Stream>) -> Result<()> {
        let mut passed = 0;
        while let Some(number) = self.advance()? {
            if choose(&self.demuxer).is_ok_and(|stream| stream.number == number) {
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

    /// Makes a fragmented MP4 give its media, now that its header has been read.
    pub(crate) fn show_media(&mut self) {
        if self.demuxer.input().movie.take().is_some() {
            self.demuxer.forget_buffer();
        }
    }

    /// Reads the next packet of any stream, and returns that stream's number.
    pub(crate) fn advance(&mut self) -> Result<Option<usize>> {
        let mut failed_at = None;
        loop {
            if self.attempts == 0 {
                self.demuxer.input().control.check()?;
            }
            self.attempts = (self.attempts + 1) % PACKETS_PER_CHECK;
            let advanced = self.demuxer.advance();
            self.failure.check()?;
            match advanced {
                Ok(number) => return Ok(number),
                Err(error) if error.is_out_of_memory() => return Err(error.into()),
                Err(_) => {}
            }
            // What the demuxer cannot get past ends the stream, as it does for `ffmpeg`.
            let position = Some(self.demuxer.position());
            if position <= failed_at || !RESUMING_FORMATS.contains(&self.demuxer.format()) {
                return Ok(None);
            }
            failed_at = position;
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

    /// Makes the packet just given the next one again.
    pub(super) fn put_back(&mut self) {
        self.pending = true;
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
