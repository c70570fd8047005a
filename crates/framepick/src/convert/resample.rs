//! Resizing one plane.
//!
//! Mixing whole rows suits vector code and mixing neighbours within a row does not. So each strip
//! of output rows is mixed vertically, transposed, and mixed vertically again.

use std::ops::Range;

use super::kernels::{self, BLOCK, TILE};
use super::plane::{Plane, Scratch};
use super::sample::Sample;
use super::weights::{Stretch, Weights};

/// Enough for luma and chroma on both axes, at two picture sizes.
const KEPT_WEIGHTS: usize = 8;

#[derive(Default)]
pub(super) struct Resampler {
    weights: Vec<(Stretch, Weights)>,
    strip: Scratch,
    turned: Scratch,
}

impl Resampler {
    /// Fills `into` with the resized plane, transposed if asked.
    pub(super) fn resize<T: Sample>(
        &mut self,
        plane: Plane<T>,
        x: Stretch,
        y: Stretch,
        transposed: bool,
        into: &mut [T],
    ) {
        if self.weights.len() > KEPT_WEIGHTS {
            self.weights.clear();
        }
        let [x, y] = [x, y].map(|stretch| self.find_weights(stretch));
        let (across, down) = (&self.weights[x].1, &self.weights[y].1);
        let (input_width, width, height) = (across.inputs.len(), across.outputs, down.outputs);
        let plane = plane.skip(across.inputs.start, down.inputs.start);
        let strip_stride = input_width.next_multiple_of(BLOCK);
        let strip = self.strip.take::<T>(strip_stride.max(width) * BLOCK);
        let turned = self.turned.take::<T>(input_width * BLOCK);
        for top in (0..height).step_by(BLOCK) {
            let rows = BLOCK.min(height - top);
            mix(
                plane,
                input_width,
                down,
                top..top + rows,
                strip,
                strip_stride,
            );
            // Lanes past `rows` hold leftovers. They cost nothing, and never reach the output.
            kernels::transpose(
                Plane::new(strip, strip_stride),
                input_width,
                rows.next_multiple_of(TILE),
                turned,
                BLOCK,
            );
            mix(
                Plane::new(turned, BLOCK),
                BLOCK,
                across,
                0..width,
                strip,
                BLOCK,
            );
            if transposed {
                for (row, column) in into.chunks_exact_mut(height).zip(strip.chunks_exact(BLOCK)) {
                    row[top..top + rows].copy_from_slice(&column[..rows]);
                }
            } else {
                kernels::transpose(
                    Plane::new(strip, BLOCK),
                    rows,
                    width,
                    &mut into[top * width..],
                    width,
                );
            }
        }
    }

    fn find_weights(&mut self, stretch: Stretch) -> usize {
        let found = self.weights.iter().position(|(key, _)| *key == stretch);
        found.unwrap_or_else(|| {
            self.weights.push((stretch, Weights::new(stretch)));
            self.weights.len() - 1
        })
    }
}

fn mix<T: Sample>(
    plane: Plane<T>,
    width: usize,
    weights: &Weights,
    outputs: Range<usize>,
    into: &mut [T],
    into_stride: usize,
) {
    match &weights.pairs {
        Some(pairs) if T::IS_BYTE => {
            let plane = Plane::new(bytemuck::cast_slice(plane.data), plane.stride);
            kernels::mix_bytes(
                plane,
                width,
                pairs,
                outputs,
                bytemuck::cast_slice_mut(into),
                into_stride,
            );
        }
        Some(pairs) if weights.spare_bits > 0 => {
            let plane = Plane::new(bytemuck::cast_slice(plane.data), plane.stride);
            kernels::mix_words(
                plane,
                width,
                pairs,
                weights.spare_bits,
                outputs,
                bytemuck::cast_slice_mut(into),
                into_stride,
            );
        }
        _ => kernels::mix(plane, width, &weights.taps, outputs, into, into_stride),
    }
}
