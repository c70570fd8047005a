//! The list of a file's tracks.

use framepick_ffmpeg::{Demuxer, SoundFormat};

use super::choice::numbered;
use super::demuxers::Demuxers;
use super::read::Sound;
use super::scan::describe;
use crate::container::Reader;
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};

/// How far into a file without a header to look for its streams.
const SEARCH_BYTES: u64 = 2 << 20;

/// One of a file's streams.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Track {
    /// Its number in the container, which `stream` options take.
    pub index: usize,
    /// `video`, `audio`, `subtitle`, `data` or `attachment`. Cover art is an attachment.
    pub kind: String,
    /// FFmpeg's name for the codec.
    pub codec: String,
    /// As the container names it, usually in ISO 639-2.
    pub language: Option<String>,
    /// Of a picture as stored, so before rotation.
    pub width: Option<usize>,
    /// Of a picture as stored.
    pub height: Option<usize>,
    /// Samples a second of sound.
    pub sample_rate: Option<u32>,
    /// The number of channels of sound.
    pub channels: Option<usize>,
}

impl Sound {
    pub(crate) fn tracks(&self, control: &Control) -> Result<Vec<Track>> {
        let first = |demuxer: &Demuxer<Reader>| {
            (demuxer.streams()?.into_iter().next()).ok_or_else(|| Error::format("no streams"))
        };
        let (mut demux, _) = self.media.demux(None, first, control)?;
        while demux.demuxer.lacks_header()
            && demux.demuxer.position() < SEARCH_BYTES
            && demux.advance()?.is_some()
        {}
        let mut tracks = Vec::new();
        for stream in demux.demuxer.streams()? {
            let (mut codec, mut size) = (stream.codec, (stream.width, stream.height));
            let (mut rate, mut channels) = (stream.sample_rate(), stream.channels());
            if let Some(table) = self.table().filter(|table| table.stream == stream.number) {
                let description = &table.description;
                size = (description.width as usize, description.height as usize);
                codec = &description.codec;
            } else if stream.is_sound() {
                match self.describe(stream.number, control) {
                    Ok((name, Some(format))) => {
                        (codec, rate, channels) = (name, format.rate, format.channels);
                    }
                    // It is listed with what its header says.
                    Ok((_, None)) => {}
                    Err(error) if error.kind() == ErrorKind::Format => {}
                    Err(error) => return Err(error),
                }
            }
            let language = demux.demuxer.tag(stream.number, c"language");
            let language = language.filter(|name| !matches!(*name, "" | "und"));
            let kind = if stream.is_cover_art {
                "attachment"
            } else {
                stream.kind()
            };
            tracks.push(Track {
                index: stream.number,
                kind: kind.to_owned(),
                codec: codec.to_owned(),
                language: language.map(str::to_owned),
                width: (size.0 > 0).then_some(size.0),
                height: (size.1 > 0).then_some(size.1),
                sample_rate: (rate > 0).then_some(rate),
                channels: (channels > 0).then_some(channels),
            });
        }
        Ok(tracks)
    }

    /// From a track's first packets, so that listing the tracks indexes none of them.
    fn describe(
        &self,
        number: usize,
        control: &Control,
    ) -> Result<(&'static str, Option<SoundFormat>)> {
        let choose = |found: &Demuxer<Reader>| numbered(found, number);
        let (demuxers, demux) = Demuxers::open(&self.media, choose, control)?;
        describe(
            &mut demuxers.with_packets(demux, control)?,
            &demuxers.stream,
        )
    }
}
