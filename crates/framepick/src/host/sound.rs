//! Sound without frames, for the stand-ins of other libraries' readers. Not a stable interface.

use std::sync::Arc;

use crate::container::Media;
use crate::control::Control;
use crate::error::Result;
use crate::request::AudioOptions;
use crate::sound::{Audio, Sound, SoundFacts, Span, Track, Windows};
use crate::source::Source;
use crate::threads::ThreadCap;
use crate::video::Opener;

/// A source that need not hold a video. Its clock starts with the sound.
#[derive(Clone)]
pub struct SoundFile {
    name: String,
    options: Opener,
    sound: Arc<Sound>,
}

impl SoundFile {
    /// Of the options, only the limits and the observer count.
    pub fn open(source: Source, options: Opener) -> Result<Self> {
        let (name, control) = (source.name(), control(&options));
        let bytes = source.open(options.options.limits.max_spool_bytes, &control)?;
        let media = Media::open(bytes, options.options.limits, &control);
        let sound = Arc::new(Sound::alone(media.map_err(|error| error.about(&name))?));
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
        self.call(|control| self.sound.facts(stream, control))
    }

    /// Like [`Video::audio_clips`](crate::Video::audio_clips).
    pub fn audio_clips(
        &self,
        starts: &[f64],
        duration: f64,
        options: &AudioOptions,
    ) -> Result<Audio> {
        let (sound, limits) = (&self.sound, &self.options.options.limits);
        self.call(|control| {
            let (windows, target) = (
                Windows::new(starts, duration)?,
                sound.target(options, control)?,
            );
            let fill = |span: Span| sound.fill(options.stream, target, span, control);
            windows.read(target, limits, ThreadCap::exactly(1), control, fill)
        })
    }

    fn call<T>(&self, work: impl FnOnce(&Control) -> Result<T>) -> Result<T> {
        work(&control(&self.options)).map_err(|error| error.about(&self.name))
    }
}

fn control(options: &Opener) -> Control {
    Control::new(options.observer.clone(), options.options.limits.timeout)
}
