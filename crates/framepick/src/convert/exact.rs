//! Resizing byte for byte as torch and Pillow do, on rows as they come.
//!
//! Both filter one axis, round to bytes, and filter the other. Each axis is a stage here that holds
//! only a few rows, so no full-size frame is ever made.

use super::filter::{Filter, Fixed};
use super::kernels::{self, STRIP};
use super::plane::{Plane, Scratch};
use super::recipe::Recipe;
use crate::request::Resampler;

/// Takes one row's channels.
pub(super) type Sink<'a> = &'a mut dyn FnMut(&[&[u8]]);

/// Set-up and working memory for the two axes.
#[derive(Default)]
pub(super) struct Exact([Kept; 2]);

#[derive(Default)]
struct Kept {
    weights: Option<(Filter, Fixed)>,
    scratch: Scratch,
}

impl Exact {
    /// Resizes the rows that `render` gives to its sink, and hands the result to `sink`.
    pub(super) fn resize(&mut self, recipe: &Recipe, render: impl FnOnce(Sink), sink: Sink) {
        let (channels, (height, width)) = (recipe.format.channels(), recipe.rendered_size());
        let ([across, down], [kept_across, kept_down]) = (recipe.filters, &mut self.0);
        let is_down_first = across
            .zip(down)
            .is_some_and(|(across, down)| goes_down_first(across, down));
        let (rows, columns) = if is_down_first {
            (recipe.size.0, width)
        } else {
            (height, recipe.size.1)
        };
        let mut across =
            across.map(|filter| Across::new(kept_across, filter, channels, width, rows));
        let mut down = down.map(|filter| Down::new(kept_down, filter, channels, columns));
        match (&mut across, &mut down) {
            (Some(across), Some(down)) if is_down_first => {
                render(&mut |row| down.push(row, &mut |row| across.push(row, sink)));
            }
            (Some(across), Some(down)) => {
                render(&mut |row| across.push(row, &mut |row| down.push(row, sink)));
            }
            (Some(across), None) => render(&mut |row| across.push(row, sink)),
            (None, Some(down)) => render(&mut |row| down.push(row, sink)),
            (None, None) => render(sink),
        }
    }
}

/// Pillow 13 begins with the columns when they lose over twice as many pixels as the rows do.
fn goes_down_first(across: Filter, down: Filter) -> bool {
    let lost = |filter: Filter| filter.axis.kept.saturating_sub(filter.axis.resized);
    down.resampler == Resampler::Pillow && lost(down) > 2 * lost(across)
}

impl Kept {
    fn prepare(&mut self, filter: Filter) -> (&Fixed, &mut Scratch) {
        self.weights.take_if(|(known, _)| *known != filter);
        let (_, fixed) = self.weights.get_or_insert_with(|| (filter, filter.fixed()));
        (fixed, &mut self.scratch)
    }
}

/// Filters along rows. A strip of them is transposed first, since mixing rows suits vector code.
struct Across<'a> {
    fixed: &'a Fixed,
    /// A strip for each channel: first its input, and then its output.
    strips: &'a mut [u8],
    stride: usize,
    turned: &'a mut [u8],
    mixed: &'a mut [u8],
    held: usize,
    rows_left: usize,
}

impl<'a> Across<'a> {
    fn new(kept: &'a mut Kept, filter: Filter, channels: usize, width: usize, rows: usize) -> Self {
        let (fixed, scratch) = kept.prepare(filter);
        let stride = padded(width.max(fixed.spans.len()));
        let sizes = [channels * stride, stride + 2 * fixed.pairs, stride].map(|size| size * STRIP);
        let (strips, rest) = scratch.take(sizes.iter().sum()).split_at_mut(sizes[0]);
        let (turned, mixed) = rest.split_at_mut(sizes[1]);
        Self {
            fixed,
            strips,
            stride,
            turned,
            mixed,
            held: 0,
            rows_left: rows,
        }
    }

    fn push(&mut self, row: &[&[u8]], sink: Sink) {
        let (stride, width, outputs) = (self.stride, row[0].len(), self.fixed.spans.len());
        for (samples, strip) in row.iter().zip(self.strips.chunks_exact_mut(STRIP * stride)) {
            strip[self.held * stride..][..width].copy_from_slice(samples);
        }
        (self.held, self.rows_left) = (self.held + 1, self.rows_left - 1);
        if self.held < STRIP && self.rows_left > 0 {
            return;
        }
        // Rows past those held are leftovers, which never reach the sink.
        for strip in self.strips.chunks_exact_mut(STRIP * stride) {
            kernels::transpose(Plane::new(strip, stride), width, STRIP, self.turned, STRIP);
            kernels::filter(
                Plane::new(self.turned, STRIP),
                usize::MAX,
                self.fixed,
                0..outputs,
                self.mixed,
            );
            kernels::transpose(Plane::new(self.mixed, STRIP), STRIP, outputs, strip, stride);
        }
        for y in 0..std::mem::take(&mut self.held) {
            give(
                &self.strips[y * stride..],
                STRIP * stride,
                row.len(),
                outputs,
                sink,
            );
        }
    }
}

/// Filters along columns, from a ring of the latest rows. A row there holds all channels.
struct Down<'a> {
    fixed: &'a Fixed,
    ring: &'a mut [u8],
    mixed: &'a mut [u8],
    taken: usize,
    given: usize,
}

impl<'a> Down<'a> {
    fn new(kept: &'a mut Kept, filter: Filter, channels: usize, width: usize) -> Self {
        let (fixed, scratch) = kept.prepare(filter);
        let (rows, stride) = (
            (2 * fixed.pairs).next_power_of_two(),
            channels * padded(width),
        );
        let (mixed, ring) = scratch.take((rows + 1) * stride).split_at_mut(stride);
        Self {
            fixed,
            ring,
            mixed,
            taken: 0,
            given: 0,
        }
    }

    fn push(&mut self, row: &[&[u8]], sink: Sink) {
        let (stride, width) = (self.mixed.len(), row[0].len());
        let wrap = self.ring.len() / stride - 1;
        let newest = &mut self.ring[(self.taken & wrap) * stride..];
        for (samples, into) in row.iter().zip(newest.chunks_mut(padded(width))) {
            into[..width].copy_from_slice(samples);
        }
        self.taken += 1;
        while self
            .fixed
            .spans
            .get(self.given)
            .is_some_and(|span| span.end <= self.taken)
        {
            let output = self.given..self.given + 1;
            kernels::filter(
                Plane::new(self.ring, stride),
                wrap,
                self.fixed,
                output,
                self.mixed,
            );
            give(self.mixed, padded(width), row.len(), width, sink);
            self.given += 1;
        }
    }
}

/// An odd number of cache lines, so that the rows of a strip do not evict each other.
fn padded(width: usize) -> usize {
    (width.div_ceil(64) | 1) * 64
}

fn give(memory: &[u8], stride: usize, channels: usize, width: usize, sink: Sink) {
    let row: [&[u8]; 4] = std::array::from_fn(|n| &memory[n.min(channels - 1) * stride..][..width]);
    sink(&row[..channels]);
}
