//! From a source's bytes to the packets of its video stream.

mod bisect;
mod choice;
mod demux;
mod fetch;
pub(crate) mod mp4;
mod open;
mod packets;
mod reader;
pub(crate) mod refusal;
mod relocate;
mod vc1;

use std::sync::{Arc, Weak};

pub(crate) use bisect::{seek_by_bisection, seek_to_boundary};
pub(crate) use demux::Demux;
pub(crate) use fetch::Fetcher;
use framepick_bitstream::{Codec, Inspector};
use framepick_ffmpeg::{Allocator, Decoder, DecoderSettings, InputFormat, Stream};
pub(crate) use open::Opening;
pub(crate) use packets::{Access, PacketList, PacketNo, PacketRecord};
pub(crate) use reader::Reader;

use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::source::Bytes;

/// An opened source and the header of its chosen stream.
pub(crate) struct Container {
    pub bytes: Arc<dyn Bytes>,
    pub input_format: InputFormat,
    pub format: &'static str,
    pub stream: Stream,
    /// Set for the codecs whose entry points are proved.
    pub codec: Option<Codec>,
    /// The length of the whole file in seconds, by its header.
    pub duration: Option<f64>,
    /// How many ticks the last frame lasts, where only the container's tables tell.
    pub last_duration: Option<i64>,
    /// Whether it is an MP4 whose header describes few of its samples, or none.
    pub is_fragmented: bool,
    /// An MP4's outline, for as long as someone holds it.
    movie: Weak<mp4::Movie>,
    /// Sound is read by the tables, so they stay where there is any.
    _movie_for_sound: Option<Arc<mp4::Movie>>,
    pub limits: Limits,
}

impl Container {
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
