//! A block of decoded sound.

use crate::picture::Frame;
use crate::{static_name, sys};

/// Times are kept in this many ticks a second, which every usual sample rate divides.
pub(super) const TICKS_A_SECOND: i32 = 705_600_000;

/// How sound is laid out. It can change within a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SoundFormat {
    /// Samples a second.
    pub rate: u32,
    /// The number of channels.
    pub channels: usize,
    /// A bit for each channel's speaker, or 0 if they are not named.
    pub(super) speakers: u64,
    pub(super) sample_type: sys::AVSampleFormat,
}

impl SoundFormat {
    /// Floats in a plane for each channel, with the usual speakers for their number.
    pub fn plain(rate: u32, channels: usize) -> Self {
        Self {
            rate,
            channels,
            speakers: 0,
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

    /// The container's time for the first sample, in seconds.
    pub fn time(&self) -> Option<f64> {
        let ticks = self.raw().pts;
        (ticks != sys::AV_NOPTS_VALUE).then(|| ticks as f64 / f64::from(TICKS_A_SECOND))
    }

    /// Whether the decoder made them up to hide damage.
    pub fn is_concealed(&self) -> bool {
        self.raw().decode_error_flags != 0 || self.raw().flags & sys::AV_FRAME_FLAG_CORRUPT != 0
    }

    /// Their layout.
    pub fn format(&self) -> SoundFormat {
        let raw = self.raw();
        let layout = &raw.ch_layout;
        SoundFormat {
            rate: raw.sample_rate.max(0) as u32,
            channels: layout.nb_channels.max(0) as usize,
            speakers: match layout.order == sys::AVChannelOrder::NATIVE {
                // SAFETY: in this order the union holds the mask.
                true => unsafe { layout.u.mask },
                false => 0,
            },
            sample_type: sys::AVSampleFormat(raw.format),
        }
    }
}
