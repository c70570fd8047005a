//! What reading sound needs of streams, packets and demuxers.

use std::ffi::CStr;
use std::ptr;

use crate::{Demuxer, Error, Input, Packet, Stream, static_name, sys};

impl Stream {
    /// FFmpeg's name for what it holds: `video`, `audio`, `subtitle`, `data` or `attachment`.
    pub fn kind(&self) -> &'static str {
        let kind = self.parameters.raw().codec_type;
        // SAFETY: the function returns null or a static string.
        unsafe { static_name(sys::av_get_media_type_string(kind)) }.unwrap_or("data")
    }

    /// Whether it holds sound.
    pub fn is_sound(&self) -> bool {
        self.parameters.raw().codec_type == sys::AVMediaType::AUDIO
    }

    /// Samples a second by the header, or 0.
    pub fn sample_rate(&self) -> u32 {
        self.parameters.raw().sample_rate.max(0) as u32
    }

    /// The samples that the encoder put before the sound, by the header.
    pub fn leading_padding(&self) -> u32 {
        self.parameters.raw().initial_padding.max(0) as u32
    }

    /// The number of channels by the header, or 0.
    pub fn channels(&self) -> usize {
        self.parameters.raw().ch_layout.nb_channels.max(0) as usize
    }
}

impl Packet {
    /// Another packet that shares this one's bytes.
    pub fn share(&self) -> Result<Self, Error> {
        let mut copy = Self::new()?;
        // SAFETY: both are valid, and the copy is empty.
        Error::check(unsafe { sys::av_packet_ref(copy.as_ptr(), self.raw()) })?;
        Ok(copy)
    }
}

impl<I: Input> Demuxer<I> {
    /// The program that wrote the file, by its header.
    pub fn writer(&mut self) -> Option<&str> {
        let tags = self.raw_mut().metadata;
        // SAFETY: the context owns its tags, which change only through `&mut self`.
        unsafe {
            let tag = sys::av_dict_get(tags, c"encoder".as_ptr(), ptr::null(), 0);
            CStr::from_ptr(tag.as_ref()?.value).to_str().ok()
        }
    }

    /// Lets FFmpeg time the packets that have no stamp. For sound that is a sum, and no guess.
    pub fn fill_in_times(&mut self) {
        let context = self.raw_mut();
        // Without a parser it would not know the packets' durations.
        if context.flags & sys::AVFMT_FLAG_NOPARSE == 0 {
            context.flags &= !sys::AVFMT_FLAG_NOFILLIN;
        }
    }

    /// Reads a stream again that [`select`](Self::select) left out.
    pub fn include(&mut self, number: usize) {
        if let Some(&stream) = self.raw_streams().get(number) {
            // SAFETY: the stream belongs to this context, which is borrowed mutably.
            unsafe { (*stream).discard = sys::AVDiscard::DEFAULT };
        }
    }
}
