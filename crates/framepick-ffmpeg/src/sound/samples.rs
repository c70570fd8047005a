//! A block of decoded sound.

use std::ffi::c_int;

use crate::picture::Frame;
use crate::{slice_or_empty, static_name, sys};

/// The most channels that libswresample takes.
pub(super) const MOST_CHANNELS: usize = 64;
const UNNAMED: [u8; MOST_CHANNELS] = [u8::MAX; MOST_CHANNELS];

/// How sound is laid out. It can change within a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SoundFormat {
    /// Samples a second.
    pub rate: u32,
    /// The number of channels.
    pub channels: usize,
    /// Each channel's speaker, by its bit in FFmpeg's masks.
    speakers: [u8; MOST_CHANNELS],
    pub(super) sample_type: sys::AVSampleFormat,
}

impl SoundFormat {
    /// Floats in a plane for each channel, with the usual speakers for their number.
    pub fn plain(rate: u32, channels: usize) -> Self {
        Self {
            rate,
            channels,
            speakers: UNNAMED,
            sample_type: sys::AVSampleFormat::FLTP,
        }
    }

    /// Floats in planes at another rate. The speakers stay if the number of channels does.
    pub fn converted(self, rate: u32, channels: usize) -> Self {
        let plain = Self::plain(rate, channels);
        match channels == self.channels {
            true => Self {
                speakers: self.speakers,
                ..plain
            },
            false => plain,
        }
    }

    /// With these speakers, numbered as in a WAV's mask, if there is one for each channel.
    #[must_use]
    pub fn with_speakers(mut self, speakers: &[u8]) -> Self {
        if speakers.len() == self.channels && self.channels <= MOST_CHANNELS {
            self.speakers[..self.channels].copy_from_slice(speakers);
        }
        self
    }

    /// A bit for each speaker, or 0 unless every channel has one of its own.
    pub(super) fn mask(&self) -> u64 {
        let bit = |&speaker: &u8| 1_u64.checked_shl(speaker.into()).unwrap_or(0);
        let mask = self.speakers.iter().map(bit).fold(0, |all, one| all | one);
        match mask.count_ones() as usize == self.channels {
            true => mask,
            false => 0,
        }
    }

    /// The channels in the order of their bits in the mask.
    pub(super) fn channels_by_speaker(&self) -> Vec<c_int> {
        let mut channels: Vec<_> = (0..self.channels.min(MOST_CHANNELS) as c_int).collect();
        if self.mask() != 0 {
            channels.sort_by_key(|&channel| self.speakers[channel as usize]);
        }
        channels
    }

    /// FFmpeg's name for the type of the samples.
    pub fn sample_type(self) -> &'static str {
        // SAFETY: the function returns null or a static string.
        unsafe { static_name(sys::av_get_sample_fmt_name(self.sample_type)) }.unwrap_or("none")
    }
}

/// Consecutive samples from a decoder.
pub struct Samples(pub(super) Frame);

impl Samples {
    pub(super) fn raw(&self) -> &sys::AVFrame {
        // SAFETY: owned, and never written after it is decoded.
        unsafe { &*self.0.as_ptr() }
    }

    /// The number of samples in each channel.
    pub fn count(&self) -> usize {
        self.raw().nb_samples.max(0) as usize
    }

    /// How many samples from here on the decoder knows to be the encoder's padding.
    pub fn leading_padding(&self) -> u32 {
        let kind = sys::AVFrameSideDataType::SKIP_SAMPLES;
        // SAFETY: the frame owns its side data.
        let side = unsafe { sys::av_frame_get_side_data(self.raw(), kind).as_ref() };
        // SAFETY: as above.
        let bytes = side.map(|side| unsafe { slice_or_empty(side.data, side.size) });
        padding(bytes.unwrap_or_default()).0
    }

    /// Whether the decoder made them up to hide damage.
    pub fn is_concealed(&self) -> bool {
        self.raw().decode_error_flags != 0 || self.raw().flags & sys::AV_FRAME_FLAG_CORRUPT != 0
    }

    /// Their layout.
    pub fn format(&self) -> SoundFormat {
        let raw = self.raw();
        let layout = &raw.ch_layout;
        let (channels, mut speakers) = (layout.nb_channels.max(0) as usize, UNNAMED);
        for (speaker, at) in speakers.iter_mut().take(channels).zip(0..) {
            // SAFETY: the frame's layout is valid.
            let named = unsafe { sys::av_channel_layout_channel_from_index(layout, at) };
            *speaker = named.0.try_into().unwrap_or(u8::MAX);
        }
        SoundFormat {
            rate: raw.sample_rate.max(0) as u32,
            channels,
            speakers,
            sample_type: sys::AVSampleFormat(raw.format),
        }
    }
}

/// The samples to leave out at the start and at the end, from side data for skipping.
pub(super) fn padding(side_data: &[u8]) -> (u32, u32) {
    let count = |bytes: &[u8; 4]| i32::from_le_bytes(*bytes).max(0) as u32;
    match side_data.as_chunks().0 {
        [leading, trailing, ..] => (count(leading), count(trailing)),
        _ => (0, 0),
    }
}
