//! The sound in one source.

use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};
use framepick_ffmpeg::{Mix, Resampler};

use super::clock::Clock;
use super::edits::cuts;
use super::index::RATES;
use super::mixer::{Mixer, Span, Target};
use super::player::play;
use super::soundtrack::Soundtrack;
use super::windows::Damage;
use crate::container::{Container, Media};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::index::{Layout, Table};
use crate::request::AudioOptions;

/// What is learnt about the sound is kept without locks, which a fork could copy.
pub(crate) struct Sound {
    pub(super) media: Media,
    /// The frames, whose clock the sound is on.
    frames: Option<(Arc<Container>, Arc<Table>)>,
    clock: ArcSwapOption<Clock>,
    /// By the number that they were asked for under.
    tracks: ArcSwap<Vec<(Option<usize>, Arc<Soundtrack>)>>,
}

impl Sound {
    /// For a source that need have no frames. Its clock starts with the sound.
    pub(crate) fn alone(media: Media) -> Self {
        Self {
            media,
            frames: None,
            clock: ArcSwapOption::empty(),
            tracks: ArcSwap::default(),
        }
    }

    pub(crate) fn beside(
        container: &Arc<Container>,
        table: &Arc<Table>,
        control: &Control,
    ) -> Result<Self> {
        Ok(Self {
            frames: Some((container.clone(), table.clone())),
            ..Self::alone(Media::of(container, control)?)
        })
    }

    pub(crate) fn is_beside(&self, container: &Arc<Container>, table: &Arc<Table>) -> bool {
        (self.frames.as_ref())
            .is_some_and(|own| Arc::ptr_eq(&own.0, container) && Arc::ptr_eq(&own.1, table))
    }

    pub(super) fn table(&self) -> Option<&Table> {
        self.frames.as_ref().map(|(_, table)| &**table)
    }

    /// The numbered track or the main one, which is indexed when it is first asked for.
    pub(super) fn track(
        &self,
        number: Option<usize>,
        control: &Control,
    ) -> Result<Arc<Soundtrack>> {
        let fits = |(asked, track): &&(_, Arc<Soundtrack>)| {
            *asked == number || Some(track.stream().number) == number
        };
        if let Some((_, track)) = self.tracks.load().iter().find(fits) {
            return Ok(track.clone());
        }
        let track = Arc::new(Soundtrack::open(
            &self.media,
            number,
            self.table(),
            control,
        )?);
        (self.tracks).rcu(|known| [&known[..], &[(number, track.clone())]].concat());
        Ok(track)
    }

    /// From the caller's clock to the container's.
    fn clock(&self, track: &Soundtrack) -> Arc<Clock> {
        let Some((container, table)) = &self.frames else {
            return Arc::new(Clock::shifted(track.span_in_container().start));
        };
        self.clock.load_full().unwrap_or_else(|| {
            let timeline = &table.timeline;
            let by_edits = match (&self.media.mp4, &table.layout) {
                (Some(movie), Layout::Mapped(map)) => {
                    cuts(movie, container.stream.id, map, timeline)
                }
                _ => None,
            };
            let plain = || Clock::shifted(timeline.seconds(timeline.start));
            let clock = Arc::new(by_edits.unwrap_or_else(plain));
            self.clock.store(Some(clock.clone()));
            clock
        })
    }

    /// Checks the options, and fills in the track's own rate and channels.
    pub(crate) fn target(&self, options: &AudioOptions, control: &Control) -> Result<Target> {
        if let Some(rate) = options.sample_rate.filter(|rate| !RATES.contains(rate)) {
            let (least, most) = (RATES.start(), RATES.end());
            let message = format!("sample_rate must be from {least} to {most}, not {rate}");
            return Err(Error::invalid(message));
        }
        let own = self.track(options.stream, control)?.index.format;
        // At the track's own rate no filter is built, so trying the mix is quick.
        let mixing = Target {
            rate: own.rate,
            channels: options.channels.unwrap_or(own.channels),
            mix: match options.unscaled_mix {
                true => Mix::Unscaled,
                false => Mix::Scaled,
            },
        };
        if !(1..=Resampler::MOST_CHANNELS).contains(&mixing.channels)
            || mixing.resampler(own)?.is_none()
        {
            return Err(Error::invalid(format!(
                "there is no mix from the track's {} channels into {}",
                own.channels, mixing.channels
            )));
        }
        Ok(Target {
            rate: options.sample_rate.unwrap_or(own.rate),
            ..mixing
        })
    }

    /// Fills a span, piece by piece of the clock.
    pub(crate) fn fill(
        &self,
        stream: Option<usize>,
        target: Target,
        span: Span,
        control: &Control,
    ) -> Result<Damage> {
        let (track, mut damaged) = (self.track(stream, control)?, Vec::new());
        let (first, end) = (span.samples.start, span.samples.end);
        let (window, reach) = (
            target.time_of(first)..target.time_of(end),
            target.reach(track.lowest_rate),
        );
        for piece in self.clock(&track).then(&track.edits, window) {
            let shift = track.unrounded(piece.shift);
            let [from, until] = [piece.span.start, piece.span.end]
                .map(|time| target.sample_at(time).clamp(first, end));
            if from < until {
                let part = Span {
                    output: span.output,
                    origin: span.origin,
                    samples: from..until,
                };
                let needed =
                    target.time_of(from) + shift - reach..target.time_of(until) + shift + reach;
                let mut mixer = Mixer::new(target, part, shift, &track.speakers, &mut damaged);
                play(&track.index, &track.demuxers, needed, &mut mixer, control)?;
                mixer.finish()?;
            }
        }
        Ok(damaged)
    }
}
