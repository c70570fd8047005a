//! A sound track, as other libraries describe one.

use super::read::Sound;
use crate::control::Control;
use crate::error::Result;

/// A sound track, as other libraries describe one.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct SoundFacts {
    /// Its number in the container.
    pub stream: usize,
    /// FFmpeg's name for the codec.
    pub codec: &'static str,
    /// Samples a second.
    pub sample_rate: u32,
    /// The number of channels.
    pub channels: usize,
    /// FFmpeg's name for the decoder's type of sample.
    pub sample_format: &'static str,
    /// Bits a second, by the header.
    pub bit_rate: Option<u64>,
    /// Seconds in one tick of the stream's clock, as a fraction.
    pub time_base: Option<(u32, u32)>,
    /// The first sample's time in the container.
    pub start_time: f64,
    /// Seconds from the first sample to the end of the last.
    pub duration: f64,
}

impl Sound {
    pub(crate) fn facts(&self, stream: Option<usize>, control: &Control) -> Result<SoundFacts> {
        let track = self.track(stream, control)?;
        let (stream, format, span) = (
            track.stream(),
            track.index.format,
            track.span_in_container(),
        );
        Ok(SoundFacts {
            stream: stream.number,
            codec: stream.codec,
            sample_rate: format.rate,
            channels: format.channels,
            sample_format: format.sample_type(),
            bit_rate: stream.bit_rate,
            time_base: stream.time_base,
            start_time: span.start,
            duration: (span.end - span.start).max(0.0),
        })
    }
}
