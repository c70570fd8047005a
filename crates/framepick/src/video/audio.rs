//! A video's sound, and its other tracks.

use std::ops::Range;

use super::handle::Video;
use crate::error::{Error, ErrorKind, Result};
use crate::file::Call;
use crate::request::AudioOptions;
use crate::select::Footage;
use crate::sound::{Audio, Damage, Span, Target, Track, Windows};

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
    /// last frame. There is silence wherever the track has no sound. Of several files, each one's
    /// sound lasts as long as its frames, and comes in the first file's rate and channels.
    ///
    /// The first call indexes the track, which reads the whole file unless it is an MP4.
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
        self.audio_clips(&[start], self.seconds_from(start, end.into())?, options)
    }

    /// `duration` seconds from each start, each clip as [`audio`](Self::audio) gives it.
    pub fn audio_clips(
        &self,
        starts: &[f64],
        duration: f64,
        options: &AudioOptions,
    ) -> Result<Audio> {
        let (audio, stats) = self.call(|call| {
            let (windows, target) = (
                Windows::new(starts, duration)?,
                self.sound_target(options, call)?,
            );
            let fill = |span: Span| self.fill_sound(options.stream, target, span, call);
            windows.read(target, self.limits(), call.threads, call.control, fill)
        })?;
        Ok(Audio { stats, ..audio })
    }

    /// The sound that [`audio`](Self::audio) gives, to be taken piece by piece in constant memory.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("talk.mp4");
    /// # let made = std::process::Command::new("ffmpeg")
    /// #     .args("-v error -f lavfi -i testsrc2=d=2 -f lavfi -i sine=d=2".split(' '))
    /// #     .arg(&path).status()?;
    /// # assert!(made.success());
    /// let video = framepick::Video::open(path)?;
    /// let stream = video.audio_stream(0.0, None, &framepick::AudioOptions::new())?;
    /// let mut peak = 0.0_f32;
    /// stream.for_each(|_, channels| {
    ///     peak = channels[0].iter().fold(peak, |peak, sample| peak.max(*sample));
    ///     Ok::<_, framepick::Error>(())
    /// })?;
    /// assert!(peak > 0.1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn audio_stream(
        &self,
        start: f64,
        end: impl Into<Option<f64>>,
        options: &AudioOptions,
    ) -> Result<AudioStream> {
        let (starts, duration) = ([start], self.seconds_from(start, end.into())?);
        let stream = self.call(|call| {
            let (window, target) = (
                Windows::new(&starts, duration)?,
                self.sound_target(options, call)?,
            );
            Ok(AudioStream {
                video: self.clone(),
                track: options.stream,
                target,
                start,
                samples: window.samples(target, self.limits())?,
            })
        });
        Ok(stream?.0)
    }

    fn seconds_from(&self, start: f64, end: Option<f64>) -> Result<f64> {
        let duration = self.metadata().duration;
        if end.is_none() && start > duration {
            let message = format!("{start} s is after the video's end at {duration} s");
            return Err(Error::new(ErrorKind::OutOfRange, message).about(self.name()));
        }
        Ok(end.unwrap_or(duration) - start)
    }

    fn sound_target(&self, options: &AudioOptions, call: Call) -> Result<Target> {
        let target = self.shared.parts.with(0, call, |file| {
            file.sound(call.control)?.target(options, call.control)
        })?;
        self.joined().timeline().check_rate()?;
        Ok(target)
    }

    /// Fills a span file by file. Each begins on a whole sample, the same for every window.
    fn fill_sound(
        &self,
        track: Option<usize>,
        target: Target,
        span: Span,
        call: Call,
    ) -> Result<Damage> {
        let (joined, mut damaged) = (self.joined(), Vec::new());
        let first_of = |part| target.sample_at(joined.timeline().time(joined.start_of(part).0));
        let firsts = Vec::from_iter((0..joined.parts.len()).map(first_of));
        let Range {
            start: mut from,
            end,
        } = span.samples;
        while from < end {
            let part = firsts[1..].partition_point(|&first| first <= from);
            let (first, until) = (
                firsts[part],
                firsts.get(part + 1).map_or(end, |&next| next.min(end)),
            );
            let own = Span {
                output: span.output,
                origin: span.origin - first,
                samples: from - first..until - first,
            };
            let own = self.shared.parts.with(part, call, |file| {
                (file.sound(call.control)?).fill(track, target, own, call.control)
            })?;
            let time = target.time_of(first);
            damaged.extend(own.iter().map(|span| span.start + time..span.end + time));
            from = until;
        }
        Ok(damaged)
    }
}

/// Sound that is still to be decoded, from [`Video::audio_stream`].
pub struct AudioStream {
    video: Video,
    track: Option<usize>,
    target: Target,
    start: f64,
    samples: usize,
}

impl AudioStream {
    /// Samples a second.
    pub fn sample_rate(&self) -> u32 {
        self.target.rate
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.target.channels
    }

    /// The number of samples in each channel.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// Decodes it, and gives `take` each piece in order: the number of its first sample, and a row
    /// for each channel. What lies in no piece is silence. Returns what [`Audio::damaged`] holds.
    pub fn for_each<E: From<Error>>(
        &self,
        mut take: impl FnMut(usize, &[&[f32]]) -> std::result::Result<(), E>,
    ) -> std::result::Result<Vec<Range<f64>>, E> {
        let (video, mut failure) = (&self.video, None);
        let mut sink = |first: usize, rows: &[&[f32]]| {
            take(first, rows).map_err(|error| {
                failure = Some(error);
                Error::new(ErrorKind::Cancelled, "cancelled")
            })
        };
        let damaged = video.call(|call| {
            let fill = |span: Span| video.fill_sound(self.track, self.target, span, call);
            (self.target).stream(self.start, self.samples, &mut sink, fill)
        });
        failure.map_or_else(|| Ok(damaged?.0), Err)
    }
}

impl std::fmt::Debug for AudioStream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("AudioStream")
            .field("samples", &self.samples)
            .finish_non_exhaustive()
    }
}
