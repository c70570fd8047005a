//! From a source's bytes to the packets of its video stream.

mod bisect;
mod demux;
mod fetch;
pub(crate) mod mp4;
mod packets;
mod reader;
mod relocate;

use std::sync::Arc;

pub(crate) use bisect::{seek_by_bisection, seek_to_boundary};
pub(crate) use demux::Demux;
pub(crate) use fetch::Fetcher;
use framepick_bitstream::{Codec, Inspector};
use framepick_ffmpeg::{Allocator, Decoder, DecoderSettings, Stream};
pub(crate) use packets::{Access, PacketList, PacketNo, PacketRecord};
pub(crate) use reader::Reader;

use crate::control::Control;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::source::Bytes;

/// An opened source and the header of its chosen stream.
pub(crate) struct Container {
    pub bytes: Arc<dyn Bytes>,
    pub format: &'static str,
    pub stream: Stream,
    /// Set for the codecs whose entry points are proved.
    pub codec: Option<Codec>,
    /// The length of the whole file in seconds, by its header.
    pub duration: Option<f64>,
    /// How many ticks the last frame lasts, where only the container's tables tell.
    pub last_duration: Option<i64>,
    pub limits: Limits,
}

/// What opening read on its way, kept so that indexing need not read it again.
pub(crate) struct Opening {
    /// For a fragmented MP4 it gives zeros in place of the media.
    pub demux: Demux,
    pub mp4: Option<mp4::Movie>,
}

impl Container {
    pub(crate) fn open(
        bytes: Arc<dyn Bytes>,
        stream: Option<usize>,
        limits: Limits,
        control: &Control,
    ) -> Result<(Self, Opening)> {
        if bytes.len() == 0 {
            return Err(Error::format("empty, so not a video"));
        }
        let mp4 = mp4::Movie::read(&*bytes, control)?;
        let mut reader = Reader::new(bytes.clone(), control);
        let mut _fetching = None;
        if let Some(movie) = &mp4 {
            // FFmpeg allocates for every sample that the tables claim.
            limits.check_packets(movie.most_video_samples())?;
            reader.known = Some(movie.moov.clone());
            if movie.is_fragmented() {
                _fetching = mp4::prefetch_fragments(&*bytes, movie, control)?;
                reader.masked = mp4::media_ranges(&*bytes, control)?;
            }
        }
        let (demux, stream) = Demux::open(reader, stream)?;
        limits.check_picture(stream.width, stream.height)?;
        if !Decoder::supports(&stream) {
            return Err(Error::format(format!(
                "no decoder for the codec {:?}",
                stream.codec
            )));
        }
        let container = Self {
            bytes,
            format: demux.demuxer.format(),
            codec: Codec::from_ffmpeg_name(stream.codec),
            duration: demux.demuxer.duration(),
            last_duration: mp4
                .as_ref()
                .and_then(|movie| movie.last_duration(stream.id)),
            stream,
            limits,
        };
        Ok((container, Opening { demux, mp4 }))
    }

    /// A new demuxer at the start of the stream.
    pub(crate) fn demux(&self, control: &Control) -> Result<Demux> {
        let reader = Reader::new(self.bytes.clone(), control);
        Ok(Demux::open(reader, Some(self.stream.number))?.0)
    }

    /// A header reader in the state that the stream starts with.
    pub(crate) fn inspector(&self) -> Option<Inspector> {
        self.codec
            .map(|codec| Inspector::new(codec, self.stream.extradata()))
    }

    /// A decoder as a serial decode has it, for the start of the stream or an entry point inside.
    pub(crate) fn tolerant_decoder(&self, mid_stream: bool) -> Result<Decoder> {
        self.decoder(
            DecoderSettings {
                threads: 1,
                tolerant: true,
                mid_stream,
                max_pixels: self.limits.max_pixels,
            },
            Arc::default(),
        )
    }

    /// A decoder for a fast run, which is abandoned at the first damage.
    pub(crate) fn strict_decoder(
        &self,
        threads: usize,
        allocator: Option<Arc<Allocator>>,
    ) -> Result<Decoder> {
        self.decoder(
            DecoderSettings {
                threads,
                tolerant: false,
                mid_stream: true,
                max_pixels: self.limits.max_pixels,
            },
            allocator.unwrap_or_default(),
        )
    }

    fn decoder(&self, settings: DecoderSettings, allocator: Arc<Allocator>) -> Result<Decoder> {
        Decoder::open_with(&self.stream, settings, allocator).map_err(|error| {
            match error.is_out_of_memory() {
                true => error.into(),
                false => Error::format(format!(
                    "the {} decoder refuses this stream: {error}",
                    self.stream.codec
                )),
            }
        })
    }

    /// Whether the format cuts packets into pieces, and can be entered at any byte.
    pub(crate) fn scatters_packets(&self) -> bool {
        matches!(self.format, "mpegts" | "mpeg" | "ogg")
    }
}

/// Tells damage, which a tolerant decoder goes on from, from a failure of this machine.
pub(crate) fn is_damage(outcome: Result<(), framepick_ffmpeg::Error>) -> Result<bool> {
    match outcome {
        Err(error) if error.is_out_of_memory() => Err(error.into()),
        _ => Ok(outcome.is_err()),
    }
}
