//! The integer weights of torch and Pillow.

use std::iter::successors;
use std::ops::Range;

use super::axis::Axis;
use super::weights::kernel;
use crate::request::{Interpolation, Output, Resampler};

/// The fractional bits of Pillow's weights, and the most that torch's have.
const MOST_BITS: u32 = 22;
/// A weight that overflows 16 bits is split, with this many in its low part.
pub(super) const LOW_BITS: i32 = 11;

/// Everything that the weights of one axis depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Filter {
    pub(super) axis: Axis,
    interpolation: Interpolation,
    pub(super) resampler: Resampler,
}

/// Weights of 16 bits in pairs of neighbours, which is what one vector multiply-add takes.
pub(super) struct Fixed {
    /// For each output, the inputs that it reads, counted from the first that any reads.
    pub(super) spans: Vec<Range<usize>>,
    /// The pairs of each output. Those that reach past its span are zero there.
    pub(super) pairs: usize,
    pub(super) low: Vec<u32>,
    /// To be shifted left by `LOW_BITS` and added. Empty where `low` is all.
    pub(super) high: Vec<u32>,
    /// The fractional bits.
    pub(super) bits: u32,
}

impl Fixed {
    /// The low and the high parts of an output's weights, one by one.
    #[inline(always)]
    pub(super) fn of(&self, output: usize) -> (&[i16], &[i16]) {
        let own = output * self.pairs..(output + 1) * self.pairs;
        let high = self.high.get(own.clone()).unwrap_or_default();
        (
            bytemuck::cast_slice(&self.low[own]),
            bytemuck::cast_slice(high),
        )
    }
}

impl Filter {
    /// None if the axis keeps its length, or if the resampler is our own.
    pub(super) fn new(axis: Axis, output: &Output) -> Option<Self> {
        (output.resampler != Resampler::Fast && axis.kept != axis.resized).then_some(Self {
            axis,
            interpolation: output.interpolation,
            resampler: output.resampler,
        })
    }

    /// The pixels of the crop that are read.
    pub(super) fn inputs(&self) -> Range<usize> {
        let wanted = self.wanted();
        let span = |output| {
            self.centres()
                .nth(output)
                .map_or(0..0, |centre| self.span(centre))
        };
        span(wanted.start).start..span(wanted.end - 1).end
    }

    /// About how many pixels make one output.
    pub(super) fn reach(&self) -> usize {
        self.span(self.axis.kept as f64 / 2.0).len()
    }

    fn wanted(&self) -> Range<usize> {
        self.axis.skipped..self.axis.skipped + self.axis.output
    }

    fn scale(&self) -> f64 {
        self.axis.kept as f64 / self.axis.resized as f64
    }

    /// The centre of every output. For the nearest pixel, Pillow adds the steps up one by one.
    fn centres(&self) -> impl Iterator<Item = f64> {
        let (scale, adds) = (self.scale(), self.interpolation == Interpolation::Nearest);
        let sums = successors(Some(scale / 2.0), move |centre| Some(centre + scale));
        let centre = move |(output, sum)| {
            if adds {
                sum
            } else {
                (output as f64 + 0.5) * scale
            }
        };
        (0..self.axis.resized).zip(sums).map(centre)
    }

    fn span(&self, centre: f64) -> Range<usize> {
        let Some((radius, _)) = kernel(self.interpolation) else {
            let nearest = (centre as usize).min(self.axis.kept - 1);
            return nearest..nearest + 1;
        };
        let support = radius * self.scale().max(1.0);
        let [first, end] = [-support, support].map(|reach| (centre + reach + 0.5) as usize);
        first..end.min(self.axis.kept)
    }

    /// Replaces `weights` by those of the span, which add up to 1.
    fn weigh(&self, centre: f64, weights: &mut Vec<f64>) {
        let weight =
            kernel(self.interpolation).map_or((|_| 1.0) as fn(f64) -> f64, |found| found.1);
        let shrink = 1.0 / self.scale().max(1.0);
        weights.clear();
        weights.extend(
            self.span(centre)
                .map(|pixel| weight((pixel as f64 - centre + 0.5) * shrink)),
        );
        let total: f64 = weights.iter().sum();
        if total != 0.0 {
            weights.iter_mut().for_each(|weight| *weight /= total);
        }
    }

    /// torch takes as many as let the largest weight of the whole axis fit 16 bits.
    fn bits(&self) -> u32 {
        if self.resampler != Resampler::Torch {
            return MOST_BITS;
        }
        let (mut weights, mut largest) = (Vec::new(), 0.0);
        for centre in self.centres() {
            self.weigh(centre, &mut weights);
            largest = weights.iter().copied().fold(largest, f64::max);
        }
        let overflows = |bits: u32| whole(largest, bits) > i16::MAX.into();
        (0..MOST_BITS)
            .find(|bits| overflows(bits + 1))
            .unwrap_or(MOST_BITS)
    }

    pub(super) fn fixed(&self) -> Fixed {
        let centres = || {
            self.centres()
                .skip(self.axis.skipped)
                .take(self.axis.output)
        };
        let (bits, first) = (self.bits(), self.inputs().start);
        let spans = centres().map(|centre| self.span(centre));
        let spans: Vec<_> = spans
            .map(|span| span.start - first..span.end - first)
            .collect();
        let pairs = spans.iter().map(Range::len).fold(1, usize::max).div_ceil(2);
        let (mut weights, mut all) = (Vec::new(), Vec::new());
        for centre in centres() {
            self.weigh(centre, &mut weights);
            weights.resize(2 * pairs, 0.0);
            all.extend(
                weights
                    .as_chunks::<2>()
                    .0
                    .iter()
                    .map(|pair| pair.map(|w| whole(w, bits))),
            );
        }
        let part = |take: fn(i32) -> i32| {
            all.iter()
                .map(|pair| bytemuck::cast::<_, u32>(pair.map(|w| take(w) as i16)))
                .collect()
        };
        let fits = all
            .as_flattened()
            .iter()
            .all(|&weight| i16::try_from(weight).is_ok());
        let (low, high) = if fits {
            (part(|weight| weight), Vec::new())
        } else {
            (
                part(|weight| weight & ((1 << LOW_BITS) - 1)),
                part(|weight| weight >> LOW_BITS),
            )
        };
        Fixed {
            spans,
            pairs,
            low,
            high,
            bits,
        }
    }
}

/// Halves are rounded away from zero.
fn whole(weight: f64, bits: u32) -> i32 {
    (weight * f64::from(1 << bits) + 0.5_f64.copysign(weight)) as i32
}
