//! What reading sound needs of streams, packets and demuxers.

use std::ffi::CStr;
use std::mem::{swap, take, zeroed};
use std::ptr;

use super::samples::padding;
use crate::{Demuxer, Input, Packet, Stream, slice_or_empty, static_name, sys};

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
    /// The samples of padding that the container marks at its start and at its end.
    pub fn padding(&self) -> (u32, u32) {
        let (kind, mut size) = (sys::AVPacketSideDataType::SKIP_SAMPLES, 0);
        // SAFETY: the packet owns its side data.
        padding(unsafe {
            slice_or_empty(
                sys::av_packet_get_side_data(self.raw(), kind, &mut size),
                size,
            )
        })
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

    /// Whether one programme of a broadcast holds both streams.
    pub fn share_programme(&self, numbers: [usize; 2]) -> bool {
        let context = self.raw();
        // SAFETY: the context owns its programmes, and each of them its list of streams.
        unsafe {
            let programmes = slice_or_empty(context.programs, context.nb_programs as usize);
            programmes.iter().any(|&programme| {
                let count = (*programme).nb_stream_indexes as usize;
                let streams = slice_or_empty((*programme).stream_index, count);
                numbers.iter().all(|&at| streams.contains(&(at as u32)))
            })
        }
    }

    /// Whether a stream is marked as meant for people who see or hear poorly.
    pub fn is_for_the_impaired(&self, number: usize) -> bool {
        let marks = sys::AV_DISPOSITION_VISUAL_IMPAIRED | sys::AV_DISPOSITION_HEARING_IMPAIRED;
        let stream = self.raw_streams().get(number);
        // SAFETY: the stream belongs to this open context.
        stream.is_some_and(|&stream| unsafe { (*stream).disposition } & marks != 0)
    }

    /// Whether a stream still has the codec that it had, which a broadcast can change. In Ogg, a
    /// further recording can change its configuration too.
    pub fn has_codec_of(&self, earlier: &Stream) -> bool {
        let Some(&stream) = self.raw_streams().get(earlier.number) else {
            return false;
        };
        // SAFETY: the stream, its parameters and their extradata belong to this open context.
        let (codec, extradata) = unsafe {
            let now = &*(*stream).codecpar;
            let size = now.extradata_size.max(0) as usize;
            (now.codec_id, slice_or_empty(now.extradata, size))
        };
        codec == earlier.parameters.raw().codec_id
            && (self.format() != "ogg" || extradata == earlier.extradata())
    }

    /// FFmpeg 9 ends an Ogg file at a further recording whose rate or channels differ from the
    /// known ones, so those are unknown during `read`.
    pub(crate) fn allowing_new_sound_format<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let ("ogg", &[stream]) = (self.format(), self.raw_streams()) else {
            return read(self);
        };
        // SAFETY: the parameters belong to this context, which is borrowed mutably, and keeps its
        // streams while it is open. All zeros is the empty layout.
        unsafe {
            let known = (*stream).codecpar;
            let mut layout = zeroed();
            swap(&mut (*known).ch_layout, &mut layout);
            let rate = take(&mut (*known).sample_rate);
            let outcome = read(self);
            if (*known).ch_layout.nb_channels == 0 {
                (*known).ch_layout = layout;
            }
            if (*known).sample_rate == 0 {
                (*known).sample_rate = rate;
            }
            outcome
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
