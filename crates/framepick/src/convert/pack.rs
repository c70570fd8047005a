//! From rows of channels to the caller's array, in its layout and type.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::kernels;
use super::places::Place;
use super::plane::Scratch;
use super::recipe::Recipe;
use super::sample::Sample;
use super::values::Values;
use crate::request::{Dtype, Layout, Patches};

/// Takes a frame's rows from the top down.
pub(super) struct Packer<'a, 'p> {
    recipe: &'a Recipe,
    place: &'a mut Place<'p>,
    scratch: &'a mut Scratch,
    /// The mirrored row, for a flip.
    mirrored: Scratch,
    y: usize,
}

impl<'a, 'p> Packer<'a, 'p> {
    pub(super) fn new(
        recipe: &'a Recipe,
        place: &'a mut Place<'p>,
        scratch: &'a mut Scratch,
    ) -> Self {
        Self {
            recipe,
            place,
            scratch,
            mirrored: Scratch::default(),
            y: 0,
        }
    }

    /// Writes the next row from its channels, which are in output order.
    pub(super) fn push<T: Sample>(&mut self, channels: &[&[T]]) {
        if !self.recipe.flips {
            return self.write(channels);
        }
        let (mut scratch, width) = (std::mem::take(&mut self.mirrored), self.recipe.size.1);
        let mut rows: [&[T]; 4] = [&[]; 4];
        let spares = scratch.take(channels.len() * width).chunks_exact_mut(width);
        for ((row, samples), spare) in rows.iter_mut().zip(channels).zip(spares) {
            kernels::reverse(&samples[..width], spare);
            *row = spare;
        }
        self.write(&rows[..channels.len()]);
        self.mirrored = scratch;
    }

    fn write<T: Sample>(&mut self, channels: &[&[T]]) {
        match self.recipe.layout {
            Layout::Patches(patches) => self.push_patches(patches, channels),
            Layout::Nhwc if channels.len() > 1 => self.push_pixels(channels),
            _ => {
                let bytes = self.recipe.size.1 * self.recipe.dtype().bytes();
                let planes = self.place.planes(self.recipe);
                for ((values, samples), plane) in
                    self.recipe.values.iter().zip(channels).zip(planes)
                {
                    values.write(samples, &mut plane[self.y * bytes..][..bytes]);
                }
            }
        }
        self.y += 1;
    }

    fn push_pixels<T: Sample>(&mut self, channels: &[&[T]]) {
        let (values, dtype) = (&self.recipe.values, self.recipe.dtype());
        let count = channels.len() * self.recipe.size.1;
        let bytes = count * dtype.bytes();
        let row = &mut self.place.whole()[self.y * bytes..][..bytes];
        if values[0].keeps::<T>() {
            kernels::interleave(channels, cast_slice_mut(row));
        } else if let Values::Scaled(_) = values[0] {
            let pixels = self.scratch.take(count);
            kernels::interleave(channels, pixels);
            values[0].write(pixels, row);
        } else {
            let planar = self.scratch.take::<u8>(bytes);
            let rows = planar.chunks_exact_mut(bytes / channels.len());
            for ((values, samples), row) in values.iter().zip(channels).zip(rows) {
                values.write(samples, row);
            }
            match dtype {
                Dtype::F32 => interleave_rows::<u32>(planar, channels.len(), row),
                _ => interleave_rows::<u16>(planar, channels.len(), row),
            }
        }
    }

    /// Gathers a row of patches in the cache, so that the result is written in long runs.
    fn push_patches<T: Sample>(&mut self, patches: Patches, channels: &[&[T]]) {
        let Patches {
            size,
            frames,
            merge,
        } = patches;
        let (area, across) = (size * size, self.recipe.size.1 / size);
        let band = self.scratch.take::<T>(channels.len() * across * area);
        let (patch_y, line) = (self.y / size, self.y % size);
        for (samples, band) in channels.iter().zip(band.chunks_exact_mut(across * area)) {
            // A copy of a known length is a move or two, not a call.
            match size {
                14 => cut_row(samples, 14, line, band),
                16 => cut_row(samples, 16, line, band),
                _ => cut_row(samples, size, line, band),
            }
        }
        if line + 1 < size {
            return;
        }
        let (bytes, slot) = (area * self.recipe.dtype().bytes(), self.place.slot);
        let group = self.place.whole();
        for patch_x in 0..across {
            let square = patch_y / merge * (across / merge) + patch_x / merge;
            let patch = (square * merge + patch_y % merge) * merge + patch_x % merge;
            for (channel, values) in self.recipe.values.iter().enumerate() {
                let piece = (patch * channels.len() + channel) * frames + slot;
                let samples = &band[(channel * across + patch_x) * area..][..area];
                values.write(samples, &mut group[piece * bytes..][..bytes]);
            }
        }
    }
}

#[inline(always)]
fn cut_row<T: Copy>(samples: &[T], size: usize, line: usize, band: &mut [T]) {
    for (samples, patch) in samples
        .chunks_exact(size)
        .zip(band.chunks_exact_mut(size * size))
    {
        patch[line * size..][..size].copy_from_slice(samples);
    }
}

fn interleave_rows<V: Pod>(planar: &[u8], channels: usize, into: &mut [u8]) {
    let rows: Vec<&[V]> = planar
        .chunks_exact(planar.len() / channels)
        .map(cast_slice)
        .collect();
    kernels::interleave(&rows, cast_slice_mut(into));
}
