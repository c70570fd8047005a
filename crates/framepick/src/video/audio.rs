//! A video's sound, and its other tracks.

use std::sync::Arc;

use super::Video;
use crate::control::Control;
use crate::decode::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::sound::{Audio, AudioOptions, Sound, Track, Windows};

impl Video {
    /// Every stream in the file. It decodes the first packets of each sound track.
    pub fn tracks(&self) -> Result<Vec<Track>> {
        let tracks =
            self.call(|engine, control| Ok(self.sound(engine, control)?.tracks(control)?));
        Ok(tracks?.0)
    }

    /// The sound between two times on the frames' clock; by default from frame 0 to the end of the
    /// last frame. There is silence wherever the track has no sound.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("talk.mp4");
    /// # let made = std::process::Command::new("ffmpeg")
    /// #     .args("-v error -f lavfi -i testsrc2=d=2 -f lavfi -i sine=d=2".split(' '))
    /// #     .arg(&path).status()?;
    /// # assert!(made.success());
    /// let video = framepick::Video::open(path)?;
    /// let mut options = framepick::AudioOptions::default();
    /// options.sample_rate = Some(16_000);
    /// let audio = video.audio(Some(0.5), None, &options)?;
    /// assert_eq!(audio.shape, [1, 1, 24_000]);
    /// assert!(audio.channel(0, 0).iter().any(|&sample| sample > 0.1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn audio(
        &self,
        start: Option<f64>,
        end: Option<f64>,
        options: &AudioOptions,
    ) -> Result<Audio> {
        let (start, duration) = (start.unwrap_or(0.0), self.metadata().duration);
        if end.is_none() && start > duration {
            let message = format!("{start} s is after the video's end at {duration} s");
            return Err(Error::new(ErrorKind::OutOfRange, message).about(self.name()));
        }
        self.audio_clips(&[start], end.unwrap_or(duration) - start, options)
    }

    /// `duration` seconds from each start, each clip as [`audio`](Self::audio) gives it.
    pub fn audio_clips(
        &self,
        starts: &[f64],
        duration: f64,
        options: &AudioOptions,
    ) -> Result<Audio> {
        let windows = Windows { starts, duration };
        let (audio, stats) = self.call(|engine, control| {
            Ok(self
                .sound(engine, control)?
                .read(windows, options, self.threads, control)?)
        })?;
        Ok(Audio { stats, ..audio })
    }

    /// Another index can bring other times or more bytes, so what is known goes with it.
    fn sound(&self, engine: &Engine, control: &Control) -> Result<Arc<Sound>> {
        let (container, table) = (&engine.container, &engine.table);
        let known = self.shared.sound.load_full();
        if let Some(sound) = known.filter(|sound| sound.is_beside(container, table)) {
            return Ok(sound);
        }
        let sound = Arc::new(Sound::beside(container, table, control)?);
        self.shared.sound.store(Some(sound.clone()));
        Ok(sound)
    }
}
