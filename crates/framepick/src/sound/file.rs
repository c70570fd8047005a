//! Sound without frames, for the stand-ins of other libraries' readers. Not a stable interface.

use std::sync::Arc;

use super::{Audio, AudioOptions, Sound, Track, Windows};
use crate::container::Media;
use crate::control::Control;
use crate::error::Result;
use crate::options::Options;
use crate::source::Source;
use crate::threads::ThreadCap;

/// A source that need not hold a video. Its clock starts with the sound.
#[derive(Clone)]
pub struct SoundFile {
    name: String,
    options: Options,
    sound: Arc<Sound>,
}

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

impl SoundFile {
    /// Of the options, only the limits and the observer count.
    pub fn open(source: Source, options: Options) -> Result<Self> {
        let (name, control) = (source.name(), control(&options));
        let bytes = source.open(options.limits.max_spool_bytes, &control)?;
        let media = Media::open(bytes, options.limits, &control);
        let sound = Arc::new(Sound::new(media.map_err(|error| error.about(&name))?, None));
        Ok(Self {
            name,
            options,
            sound,
        })
    }

    /// Like [`Video::tracks`](crate::Video::tracks).
    pub fn tracks(&self) -> Result<Vec<Track>> {
        self.call(|control| self.sound.tracks(control))
    }

    /// Describes the numbered track, or the main one.
    pub fn facts(&self, stream: Option<usize>) -> Result<SoundFacts> {
        self.call(|control| {
            let track = self.sound.track(stream, control)?;
            let (stream, start_time) = (&track.supply.stream, track.begin_in_container());
            Ok(SoundFacts {
                stream: stream.number,
                codec: stream.codec,
                sample_rate: track.format.rate,
                channels: track.format.channels,
                sample_format: track.format.sample_type(),
                bit_rate: stream.bit_rate,
                time_base: stream.time_base,
                start_time,
                duration: (track.end_in_container(control)? - start_time).max(0.0),
            })
        })
    }

    /// Like [`Video::audio_clips`](crate::Video::audio_clips).
    pub fn audio_clips(
        &self,
        starts: &[f64],
        duration: f64,
        options: &AudioOptions,
    ) -> Result<Audio> {
        let (windows, threads) = (Windows { starts, duration }, ThreadCap::exactly(1));
        self.call(|control| self.sound.read(windows, options, threads, control))
    }

    fn call<T>(&self, work: impl FnOnce(&Control) -> Result<T>) -> Result<T> {
        work(&control(&self.options)).map_err(|error| error.about(&self.name))
    }
}

fn control(options: &Options) -> Control {
    Control::new(options.observer.clone(), options.limits.timeout)
}
