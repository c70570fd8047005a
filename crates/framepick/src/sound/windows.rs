//! Turns requests in seconds into spans of samples, and gathers what fills them.

use std::ops::Range;
use std::sync::Mutex;

use super::audio::Audio;
use super::clock::LARGEST_TIME;
use super::mixer::{SAME_TIME, Span, Target};
use super::output::{Clip, Output, Pieces, Sink};
use crate::control::{Control, lock};
use crate::error::{Error, ErrorKind, Result};
use crate::request::Limits;
use crate::threads::{ThreadCap, run_lanes};

/// Spans of seconds in which silence stands in for sound.
pub(crate) type Damage = Vec<Range<f64>>;

/// Spans of one length.
#[derive(Clone, Copy)]
pub(crate) struct Windows<'a> {
    starts: &'a [f64],
    duration: f64,
}

impl<'a> Windows<'a> {
    pub(crate) fn new(starts: &'a [f64], duration: f64) -> Result<Self> {
        let is_usable = |time: f64| time.abs() <= LARGEST_TIME;
        if let Some(time) = (starts.iter().chain([&duration])).find(|time| !is_usable(**time)) {
            return Err(Error::invalid(format!("{time} s is not a usable time")));
        }
        if duration < 0.0 {
            return Err(Error::invalid("the sound would end before it starts"));
        }
        Ok(Self { starts, duration })
    }

    /// The samples in each, if all together are within the limit.
    pub(crate) fn samples(self, target: Target, limits: &Limits) -> Result<usize> {
        let samples = (self.duration * f64::from(target.rate)).round_ties_even() as usize;
        let bytes = samples.saturating_mul(target.channels * size_of::<f32>());
        limits.check_output(self.starts.len(), bytes)?;
        Ok(samples)
    }

    /// Has `fill` write each window into memory, side by side.
    pub(crate) fn read(
        self,
        target: Target,
        limits: &Limits,
        threads: ThreadCap,
        control: &Control,
        fill: impl Fn(Span) -> Result<Damage> + Sync,
    ) -> Result<Audio> {
        let (starts, samples) = (self.starts, self.samples(target, limits)?);
        let clip_len = samples * target.channels;
        // The system's zeros take no memory until they are written.
        let mut data =
            bytemuck::allocation::try_zeroed_vec(starts.len() * clip_len).map_err(|()| {
                let bytes = starts.len() * clip_len * size_of::<f32>();
                Error::new(
                    ErrorKind::Limit,
                    format!("no memory for an output of {bytes} bytes"),
                )
            })?;
        let clips = Mutex::new(starts.iter().zip(data.chunks_exact_mut(clip_len.max(1))));
        let (next_clip, damaged) = (|| lock(&clips).next(), Mutex::new(Vec::new()));
        let fill_clip = |(&start, clip)| -> Result<()> {
            let own = fill(span(&mut Clip::new(clip), target.sample_at(start), samples))?;
            lock(&damaged).extend(own);
            Ok(())
        };
        let lease = threads.lease();
        run_lanes(
            lease.threads.min(starts.len()),
            control,
            || (),
            |_| std::iter::from_fn(next_clip).try_for_each(fill_clip),
        )?;
        let damaged = merged(std::mem::take(&mut lock(&damaged)));
        Ok(Audio {
            data,
            shape: [starts.len(), target.channels, samples],
            sample_rate: target.rate,
            starts: starts.to_vec(),
            damaged,
            stats: Default::default(),
        })
    }
}

impl Target {
    /// Has `fill` write one window, and hands it on in pieces.
    pub(crate) fn stream(
        self,
        start: f64,
        samples: usize,
        sink: &mut Sink,
        fill: impl FnOnce(Span) -> Result<Damage>,
    ) -> Result<Damage> {
        let mut pieces = Pieces::new(sink, self.channels, self.rate);
        let damaged = fill(span(&mut pieces, self.sample_at(start), samples))?;
        pieces.finish()?;
        Ok(merged(damaged))
    }
}

fn span(output: &mut dyn Output, first: i64, samples: usize) -> Span<'_> {
    Span {
        output,
        origin: first,
        samples: first..first + samples as i64,
    }
}

/// In order, and joined where they touch.
fn merged(mut spans: Damage) -> Damage {
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    spans.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end + SAME_TIME;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    spans
}
