//! A video's sound, and its other tracks.

use std::ops::Range;

use super::handle::Video;
use crate::error::{Error, ErrorKind, Result};
use crate::file::Call;
use crate::request::AudioOptions;
use crate::select::Footage;
use crate::sound::{Audio, Track, Windows};

impl Video {
    /// Every stream in the file, or in the first of several. It decodes the first packets of each
    /// sound track.
    pub fn tracks(&self) -> Result<Vec<Track>> {
        let tracks = self.call(|call| {
            (self.shared.parts).with(0, call, |file| {
                file.sound(call.control)?.tracks(call.control)
            })
        });
        Ok(tracks?.0)
    }

    /// The sound between two times on the frames' clock; without an end, up to the end of the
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
    /// let options = framepick::AudioOptions::new().sample_rate(16_000);
    /// let audio = video.audio(0.5, None, &options)?;
    /// assert_eq!(audio.shape, [1, 1, 24_000]);
    /// assert!(audio.channel(0, 0).iter().any(|&sample| sample > 0.1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn audio(
        &self,
        start: f64,
        end: impl Into<Option<f64>>,
        options: &AudioOptions,
    ) -> Result<Audio> {
        let (end, duration) = (end.into(), self.metadata().duration);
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
        let (audio, stats) = self.call(|call| match self.joined().parts.len() {
            1 => self.audio_of(0, windows, options, call),
            _ => self.joined_audio(windows, options, call),
        })?;
        let has_rate = self.joined().timeline().check_rate();
        has_rate.map_err(|error| error.about(self.name()))?;
        Ok(Audio { stats, ..audio })
    }

    fn audio_of(
        &self,
        part: usize,
        windows: Windows,
        options: &AudioOptions,
        call: Call,
    ) -> Result<Audio> {
        self.shared.parts.with(part, call, |file| {
            (file.sound(call.control)?).read(windows, options, call.threads, call.control)
        })
    }

    /// Each file's sound lasts as long as its frames, in the first file's rate and channels.
    fn joined_audio(&self, windows: Windows, options: &AudioOptions, call: Call) -> Result<Audio> {
        let (joined, Windows { starts, duration }) = (self.joined(), windows);
        let mut whole = self.audio_of(
            0,
            Windows {
                starts,
                duration: 0.0,
            },
            options,
            call,
        )?;
        let (rate, channels) = (f64::from(whole.sample_rate), whole.shape[1]);
        let options = &options
            .clone()
            .sample_rate(whole.sample_rate)
            .channels(channels);
        // An empty read checks the duration, and tells the samples in it.
        let samples = self
            .audio_of(
                0,
                Windows {
                    starts: &[],
                    duration,
                },
                options,
                call,
            )?
            .shape[2];
        let bytes = self
            .limits()
            .check_output(starts.len() * channels, samples * size_of::<f32>())?;
        whole.data =
            bytemuck::allocation::try_zeroed_vec(bytes / size_of::<f32>()).map_err(|()| {
                Error::new(
                    ErrorKind::Limit,
                    format!("no memory for {bytes} bytes of sound"),
                )
            })?;
        whole.shape[2] = samples;
        let begin = |part| joined.timeline().time(joined.start_of(part).0);
        let begins = Vec::from_iter((0..joined.parts.len()).map(begin));
        for (&start, clip) in starts
            .iter()
            .zip(whole.data.chunks_mut((channels * samples).max(1)))
        {
            let sample_at = |time: f64| (((time - start) * rate).round() as usize).min(samples);
            let (mut part, mut from) = (begins[1..].partition_point(|&time| time <= start), 0);
            while from < samples {
                let to = begins
                    .get(part + 1)
                    .map_or(samples, |&time| sample_at(time));
                // On the file's own grid of samples, so that no window differs from the whole.
                let first = (start * rate).round() + from as f64 - (begins[part] * rate).round();
                let windows = Windows {
                    starts: &[first / rate],
                    duration: (to - from) as f64 / rate,
                };
                let own = self.audio_of(part, windows, options, call)?;
                for (channel, row) in clip.chunks_mut(samples).enumerate() {
                    row[from..to].copy_from_slice(own.channel(0, channel));
                }
                let moved = |span: Range<f64>| span.start + begins[part]..span.end + begins[part];
                whole.damaged.extend(own.damaged.into_iter().map(moved));
                (part, from) = (part + 1, to);
            }
        }
        whole.damaged.sort_by(|a, b| a.start.total_cmp(&b.start));
        Ok(whole)
    }
}
