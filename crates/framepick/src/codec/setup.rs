//! Opens a decoder with the settings that its codec and its use call for.

use std::sync::Arc;

use framepick_bitstream::{Gaps, Workarounds};
use framepick_ffmpeg::{Allocator, Decoder, DecoderSettings};

use crate::container::Container;
use crate::error::{Error, Result};

#[derive(Clone)]
pub(super) struct Setup {
    pub threads: usize,
    pub allocator: Option<Arc<Allocator>>,
    pub is_tolerant: bool,
    pub is_mid_stream: bool,
    pub workarounds: Option<Workarounds>,
}

impl Setup {
    pub(super) fn open(&self, container: &Container) -> Result<Decoder> {
        let (traits, stream) = (container.codec.traits(), &container.stream);
        let allocator = || self.allocator.clone().unwrap_or_default();
        // A strict decoder refuses wrong padding, and so leaves it to a tolerant one's guesses.
        let is_known = |known: &Workarounds| known.pads_properly || !self.is_tolerant;
        let settings = DecoderSettings {
            threads: self.threads,
            threads_share_picture: traits.shares_state,
            max_pixels: container.limits.max_pixels,
            allocator: traits.has_plain_planes.then(allocator),
            clears_buffers: self.is_tolerant || traits.gaps == Gaps::Unnoticed,
            marks_buffers: traits.gaps == Gaps::Unfinished,
            refuses_errors: traits.swallows_errors && !self.is_tolerant,
            workarounds: self.workarounds.filter(is_known).map(|known| known.flags),
            holds_full_depth: traits.guesses_order,
            shows_all: traits.guesses_order && self.is_mid_stream,
        };
        Decoder::open(stream, settings).map_err(|error| match error.is_out_of_memory() {
            true => error.into(),
            false => Error::format(format!(
                "the {} decoder refuses this stream: {error}",
                stream.codec
            )),
        })
    }
}
