//! Puts placed blocks into the output, at its rate and in its channels.
//!
//! Samples are numbered from time 0 of the caller's clock, in and out. A resampler starts only where
//! the two grids meet, so an output sample does not depend on the window that it is read in.

use std::ops::Range;

use framepick_ffmpeg::{Mix, Resampler, Samples, SoundFormat};

use super::output::Output;
use super::player::Receiver;
use crate::error::Result;

/// The resampler's filter reaches less far than this many samples, at the lower of the two rates.
const FILTER_REACH: i64 = 40;
/// Times that differ by fewer seconds are the same, but for rounding.
pub(super) const SAME_TIME: f64 = 1e-6;

/// What the output is like.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub rate: u32,
    pub channels: usize,
    pub mix: Mix,
}

impl Target {
    pub(crate) fn sample_at(&self, seconds: f64) -> i64 {
        (seconds * f64::from(self.rate)).round() as i64
    }

    pub(crate) fn time_of(&self, sample: i64) -> f64 {
        sample as f64 / f64::from(self.rate)
    }

    /// How many seconds before and after it an output sample depends on.
    pub(super) fn reach(&self, input_rate: u32) -> f64 {
        (FILTER_REACH + 2) as f64 / f64::from(self.rate.min(input_rate))
    }

    /// `None` if there is no mix from these channels.
    pub(super) fn resampler(&self, from: SoundFormat) -> Result<Option<Resampler>> {
        match Resampler::new(from, from.converted(self.rate, self.channels), self.mix) {
            Err(error) if error.is_out_of_memory() => Err(error.into()),
            made => Ok(made.ok()),
        }
    }
}

/// Fills a span of a window from one piece of the track's clock.
pub(super) struct Mixer<'a> {
    target: Target,
    span: Span<'a>,
    /// What to add to the caller's clock for the track's.
    shift: f64,
    /// Each channel's speaker, where the container knows them better than the decoder.
    speakers: &'a [u8],
    conversion: Option<Conversion>,
    /// On the caller's clock.
    damaged: &'a mut Vec<Range<f64>>,
}

/// The samples of an output that a mixer fills.
pub(crate) struct Span<'a> {
    pub output: &'a mut dyn Output,
    /// The number of the output's first sample.
    pub origin: i64,
    pub samples: Range<i64>,
}

/// A resampler, and the numbers of the samples that it takes and gives next.
struct Conversion {
    resampler: Resampler,
    from: SoundFormat,
    taken: i64,
    given: i64,
    margin: i64,
    /// Later input does not reach the span.
    end: i64,
}

impl<'a> Mixer<'a> {
    pub(super) fn new(
        target: Target,
        span: Span<'a>,
        shift: f64,
        speakers: &'a [u8],
        damaged: &'a mut Vec<Range<f64>>,
    ) -> Self {
        Self {
            target,
            span,
            shift,
            speakers,
            conversion: None,
            damaged,
        }
    }

    /// Writes what the resampler still holds.
    pub(super) fn finish(&mut self) -> Result<()> {
        match self.conversion.take() {
            Some(mut last) => last.rest_until(last.taken + 3 * last.margin, &mut self.span),
            None => Ok(()),
        }
    }

    fn begin(&self, from: SoundFormat, at: i64) -> Result<Option<Conversion>> {
        let common = greatest_common_divisor(from.rate, self.target.rate);
        let [ins, outs] = [from.rate, self.target.rate].map(|rate| i64::from(rate / common));
        let margin = FILTER_REACH * ins.max(outs) / outs;
        let input_at =
            |output: i64| (i128::from(output) * i128::from(ins) / i128::from(outs)) as i64;
        let span = &self.span.samples;
        let (first, last) = (input_at(span.start), input_at(span.end));
        let meetings = (at.clamp(first, last) - margin).div_euclid(ins);
        let resampler = self.target.resampler(from.with_speakers(self.speakers))?;
        Ok(resampler.map(|resampler| Conversion {
            resampler,
            from,
            taken: meetings * ins,
            given: meetings * outs,
            margin,
            end: last + 2 * margin,
        }))
    }
}

impl Receiver for Mixer<'_> {
    fn sound(&mut self, at: i64, samples: &Samples, part: Range<usize>) -> Result<bool> {
        let format = samples.format();
        let at = at - (self.shift * f64::from(format.rate)).round() as i64;
        let from = at + part.start as i64;
        // A gap of over a second is passed over, and not fed to the resampler as silence.
        let goes_on = |last: &Conversion| {
            last.from == format
                && from.min(last.end) - last.taken <= i64::from(format.rate) + 4 * last.margin
        };
        if !self.conversion.as_ref().is_some_and(goes_on) {
            self.finish()?;
            self.conversion = self.begin(format, from)?;
        }
        let Some(conversion) = &mut self.conversion else {
            return Ok(false);
        };
        conversion.rest_until(from, &mut self.span)?;
        let until = conversion.end.min(at + part.end as i64);
        if conversion.taken < until {
            let part = (conversion.taken - at) as usize..(until - at) as usize;
            let sound = conversion.resampler.push(samples, part)?;
            self.span.add(&mut conversion.given, sound)?;
            conversion.taken = until;
        }
        Ok(true)
    }

    fn damage(&mut self, span: Range<f64>) {
        let own = &self.span.samples;
        let damaged = (span.start - self.shift).max(self.target.time_of(own.start))
            ..(span.end - self.shift).min(self.target.time_of(own.end));
        if damaged.end - damaged.start > SAME_TIME {
            match self.damaged.last_mut() {
                Some(last) if (last.end - damaged.start).abs() <= SAME_TIME => {
                    last.end = damaged.end
                }
                _ => self.damaged.push(damaged),
            }
        }
    }
}

impl Conversion {
    /// Feeds silence.
    fn rest_until(&mut self, until: i64, span: &mut Span) -> Result<()> {
        while self.taken < until.min(self.end) {
            let count = (until.min(self.end) - self.taken).min(4096);
            span.add(&mut self.given, self.resampler.push_silence(count as u16)?)?;
            self.taken += count;
        }
        Ok(())
    }
}

impl Span<'_> {
    /// Writes the part of `sound` that lies in the span, and moves `at` past it all.
    fn add(&mut self, at: &mut i64, sound: &[Vec<f32>]) -> Result<()> {
        let first = *at;
        *at += sound.first().map_or(0, Vec::len) as i64;
        let (from, until) = (first.max(self.samples.start), self.samples.end.min(*at));
        if from >= until {
            return Ok(());
        }
        let part = (from - first) as usize..(until - first) as usize;
        let rows: Vec<_> = sound.iter().map(|row| &row[part.clone()]).collect();
        self.output.add((from - self.origin) as usize, &rows)
    }
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 {
        a
    } else {
        greatest_common_divisor(b, a % b)
    }
}
