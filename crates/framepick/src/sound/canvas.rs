//! Puts placed blocks into the output, at its rate and in its channels.
//!
//! Samples are numbered from time 0 of the caller's clock, in and out. A resampler starts only where
//! the two grids meet, so an output sample does not depend on the window that it is read in.

use std::ops::Range;

use framepick_ffmpeg::{Mix, Resampler, Samples, SoundFormat};

use crate::error::Result;

/// The resampler's filter reaches less far than this many samples, at the lower of the two rates.
const FILTER_REACH: i64 = 40;

/// What the output is like.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub rate: u32,
    pub channels: usize,
    pub mix: Mix,
}

impl Target {
    pub(super) fn sample_at(&self, seconds: f64) -> i64 {
        (seconds * f64::from(self.rate)).round() as i64
    }

    pub(super) fn time_of(&self, sample: i64) -> f64 {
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

/// A span of the output, which starts out silent.
pub(super) struct Canvas<'a> {
    target: Target,
    paper: Paper<'a>,
    /// What to add to the caller's clock for the track's.
    shift: f64,
    pen: Option<Pen>,
}

struct Paper<'a> {
    rows: Vec<&'a mut [f32]>,
    span: Range<i64>,
}

/// A resampler, and the numbers of the samples that it takes and gives next.
struct Pen {
    resampler: Resampler,
    taken: i64,
    given: i64,
    margin: i64,
    /// Later input does not reach the span.
    end: i64,
}

impl<'a> Canvas<'a> {
    /// Each row holds the samples of `span` in one channel.
    pub(super) fn new(
        target: Target,
        rows: Vec<&'a mut [f32]>,
        span: Range<i64>,
        shift: f64,
    ) -> Self {
        Self {
            target,
            paper: Paper { rows, span },
            shift,
            pen: None,
        }
    }

    /// Puts samples at a time on the track's clock, but for those that overlap earlier ones.
    /// Returns false if their channels cannot be mixed.
    pub(super) fn put(&mut self, time: f64, samples: &Samples) -> Result<bool> {
        let format = samples.format();
        let rate = f64::from(format.rate);
        let at = ((time * rate).round() - (self.shift * rate).round()) as i64;
        if self.pen.as_ref().map(|pen| pen.resampler.input_format()) != Some(format) {
            self.finish()?;
            self.pen = self.new_pen(format, at)?;
        }
        let Some(pen) = &mut self.pen else {
            return Ok(false);
        };
        pen.rest_until(at, &mut self.paper)?;
        let until = pen.end.min(at.saturating_add(samples.count() as i64));
        if pen.taken < until {
            let part = (pen.taken - at) as usize..(until - at) as usize;
            self.paper
                .add(&mut pen.given, pen.resampler.push(samples, part)?);
            pen.taken = until;
        }
        Ok(true)
    }

    /// Writes what the resampler still holds.
    pub(super) fn finish(&mut self) -> Result<()> {
        match self.pen.take() {
            Some(mut pen) => pen.rest_until(pen.taken + 2 * pen.margin, &mut self.paper),
            None => Ok(()),
        }
    }

    fn new_pen(&self, format: SoundFormat, at: i64) -> Result<Option<Pen>> {
        let common = greatest_common_divisor(format.rate, self.target.rate);
        let [ins, outs] = [format.rate, self.target.rate].map(|rate| i64::from(rate / common));
        let margin = FILTER_REACH * ins.max(outs) / outs;
        let input_at =
            |output: i64| (i128::from(output) * i128::from(ins) / i128::from(outs)) as i64;
        let span = &self.paper.span;
        let (first, last) = (input_at(span.start), input_at(span.end));
        let meetings = (at.clamp(first, last) - margin).div_euclid(ins);
        Ok(self.target.resampler(format)?.map(|resampler| Pen {
            resampler,
            taken: meetings * ins,
            given: meetings * outs,
            margin,
            end: last + 2 * margin,
        }))
    }
}

impl Pen {
    /// Feeds silence.
    fn rest_until(&mut self, until: i64, paper: &mut Paper) -> Result<()> {
        while self.taken < until.min(self.end) {
            let count = (until.min(self.end) - self.taken).min(4096);
            paper.add(&mut self.given, self.resampler.push_silence(count as u16)?);
            self.taken += count;
        }
        Ok(())
    }
}

impl Paper<'_> {
    /// Adds, since the filter's tails overlap where the format changes. Moves `at` past the sound.
    fn add(&mut self, at: &mut i64, sound: &[Vec<f32>]) {
        let (into, from) = (
            (*at - self.span.start).max(0),
            (self.span.start - *at).max(0),
        );
        for (row, sound) in self.rows.iter_mut().zip(sound) {
            let row = row.get_mut(into as usize..).unwrap_or_default();
            let sound = sound.get(from as usize..).unwrap_or_default();
            row.iter_mut().zip(sound).for_each(|(sum, new)| *sum += new);
        }
        *at += sound.first().map_or(0, Vec::len) as i64;
    }
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 {
        a
    } else {
        greatest_common_divisor(b, a % b)
    }
}
