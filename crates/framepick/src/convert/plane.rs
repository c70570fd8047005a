//! One channel of a picture.

use std::ops::Range;

use framepick_ffmpeg::Rows;

use super::failure::Failure;
use super::sample::Sample;

/// The bytes in a cache line.
const LINE: usize = 64;

/// Borrowed samples, each of which covers 2^`shift_x` by 2^`shift_y` pixels.
#[derive(Clone, Copy)]
pub(super) struct Plane<'a, T> {
    pub(super) data: &'a [T],
    /// The samples from one row to the next.
    pub(super) stride: usize,
    pub(super) shift_x: u8,
    pub(super) shift_y: u8,
}

impl<'a, T: Sample> Plane<'a, T> {
    /// A plane with one sample for each pixel.
    pub(super) fn new(data: &'a [T], stride: usize) -> Self {
        Self {
            data,
            stride,
            shift_x: 0,
            shift_y: 0,
        }
    }

    pub(super) fn from_rows(rows: Rows<'a>, (shift_x, shift_y): (u8, u8)) -> Self {
        Self {
            data: bytemuck::cast_slice(rows.bytes),
            stride: rows.stride / size_of::<T>(),
            shift_x,
            shift_y,
        }
    }

    /// The same plane from the given sample onwards.
    pub(super) fn skip(self, columns: usize, rows: usize) -> Self {
        Self {
            data: &self.data[rows * self.stride + columns..],
            ..self
        }
    }

    /// The samples that cover some pixels of row `y`.
    pub(super) fn row(&self, y: usize, pixels: &Range<usize>) -> &'a [T] {
        &self.data[(y >> self.shift_y) * self.stride..][covering(pixels, self.shift_x)]
    }
}

/// The samples that cover a range of pixels, when each covers 2^`shift`.
pub(super) fn covering(pixels: &Range<usize>, shift: u8) -> Range<usize> {
    pixels.start >> shift..pixels.end.div_ceil(1 << shift)
}

/// A rectangle of pixels.
#[derive(Clone)]
pub(super) struct Window {
    pub(super) columns: Range<usize>,
    pub(super) rows: Range<usize>,
}

/// Working memory for any type of sample. Its contents are left over from earlier uses.
#[derive(Default)]
pub(super) struct Scratch(Vec<u16>);

impl Scratch {
    /// As `take`, for as many samples as a picture has: a small file can claim a vast one.
    pub(super) fn try_take<T: bytemuck::Pod>(
        &mut self,
        samples: usize,
    ) -> Result<&mut [T], Failure> {
        let words = Self::words_for::<T>(samples);
        if self.0.len() < words {
            self.0 = Vec::new();
            self.0
                .try_reserve_exact(words)
                .map_err(|_| Failure::NoMemory)?;
            self.0.resize(words, 0);
        }
        Ok(self.take(samples))
    }

    fn words_for<T>(samples: usize) -> usize {
        (samples * size_of::<T>() + LINE).div_ceil(2)
    }

    /// Starts on a cache line, so that vectors do not straddle two.
    pub(super) fn take<T: bytemuck::Pod>(&mut self, samples: usize) -> &mut [T] {
        let bytes = samples * size_of::<T>();
        let words = Self::words_for::<T>(samples);
        if self.0.len() < words {
            self.0 = vec![0; words];
        }
        let skipped = self.0.as_ptr().addr().wrapping_neg() % LINE;
        let memory: &mut [u8] = bytemuck::cast_slice_mut(&mut self.0);
        bytemuck::cast_slice_mut(&mut memory[skipped..][..bytes])
    }
}
