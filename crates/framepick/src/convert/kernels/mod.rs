//! The inner loops. Each has a portable form, and the hottest have forms in AVX2 and NEON
//! with the same results.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod rows;
#[cfg(test)]
mod tests;

use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use avx2 as vector;
use bytemuck::Pod;
#[cfg(target_arch = "aarch64")]
use neon as vector;
pub(super) use rows::{BLOCK, DeepRow, RgbRow, STRIP, TILE};

use super::filter::Fixed;
use super::matrix::{ByteTable, Matrix};
use super::plane::Plane;
use super::sample::Sample;
use super::weights::{Table, Tap, TapPair};

/// Evaluates an expression that is compiled once for each set of vector instructions.
/// What it calls must be `#[inline(always)]` to take part.
macro_rules! vectorized {
    ($work:expr) => {
        $crate::convert::kernels::dispatch(
            #[inline(always)]
            || $work,
        )
    };
}
pub(super) use vectorized;

/// The `FnOnce` bound matters: a closure of another kind is called through a shim that may not be
/// inlined, and then each instruction becomes a call.
#[inline(always)]
pub(super) fn dispatch(work: impl FnOnce()) {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    if let Some(simd) = vector::Simd::try_new() {
        return simd.vectorize(work);
    }
    work();
}

pub(super) fn has_vectors() -> bool {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    return vector::Simd::is_available();
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    false
}

/// Returns through the named vector kernel, if the processor has it and the rows are long enough.
macro_rules! prefer_vectors {
    ($fits:expr, $kernel:ident$(::<$size:literal>)?($($argument:expr),*)) => {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if let Some(simd) = vector::Simd::try_new().filter(|_| $fits) {
            return dispatch(#[inline(always)] || vector::$kernel$(::<$size>)?(simd, $($argument),*));
        }
    };
}

/// One row of `Color::TruncatedYuv`. Chroma is as long as luma, or half of that rounded up.
pub(super) fn truncated_yuv(matrix: Matrix, yuv: [&[u8]; 3], into: RgbRow) {
    prefer_vectors!(yuv[0].len() >= 32, truncated_yuv(matrix, yuv, into));
    portable::truncated_yuv(matrix, yuv, 0, into);
}

/// One row of `DeepYuv`, as bytes.
pub(super) fn deep_bytes(table: &ByteTable, row: DeepRow, into: RgbRow) {
    prefer_vectors!(row.luma.len() >= 32, deep_bytes(*table, row, into));
    portable::deep_bytes(*table, row, into);
}

/// One row of `DeepYuv`, as words.
pub(super) fn deep_words(matrix: Matrix, row: DeepRow, into: [&mut [u16]; 3]) {
    vectorized!(portable::deep_words(matrix, row, into));
}

/// Copies a row from right to left.
pub(super) fn reverse<T: Sample>(from: &[T], into: &mut [T]) {
    vectorized!(portable::reverse(from, into));
}

/// Makes pixels of three or four rows.
pub(super) fn interleave<T: Pod>(rows: &[&[T]], into: &mut [T]) {
    let first = [rows[0], rows[1], rows[2]];
    if let Some(last) = rows.get(3) {
        return vectorized!(portable::interleave(
            [first[0], first[1], first[2], last],
            into
        ));
    }
    #[cfg(target_arch = "x86_64")]
    prefer_vectors!(
        size_of::<T>() == 1 && rows[0].len() >= 32,
        interleave3::<1>(
            first.map(bytemuck::cast_slice),
            bytemuck::cast_slice_mut(into)
        )
    );
    #[cfg(target_arch = "x86_64")]
    prefer_vectors!(
        size_of::<T>() == 2 && rows[0].len() >= 32,
        interleave3::<2>(
            first.map(bytemuck::cast_slice),
            bytemuck::cast_slice_mut(into)
        )
    );
    vectorized!(portable::interleave(first, into));
}

/// Copies one channel out of pixels that have `N`.
pub(super) fn extract<T: Sample, const N: usize>(pixels: &[T], channel: usize, into: &mut [T]) {
    vectorized!(portable::extract::<T, N>(pixels, channel, into));
}

/// Writes `width` columns of `height` samples as rows.
pub(super) fn transpose<T: Sample>(
    plane: Plane<T>,
    width: usize,
    height: usize,
    into: &mut [T],
    into_stride: usize,
) {
    prefer_vectors!(
        T::IS_BYTE && width.min(height) >= TILE,
        transpose(
            Plane::new(bytemuck::cast_slice(plane.data), plane.stride),
            width,
            height,
            bytemuck::cast_slice_mut(into),
            into_stride
        )
    );
    prefer_vectors!(
        width.min(height) >= TILE,
        transpose_words(
            Plane::new(bytemuck::cast_slice(plane.data), plane.stride),
            width,
            height,
            bytemuck::cast_slice_mut(into),
            into_stride
        )
    );
    portable::transpose(plane, width, height, into, into_stride);
}

/// Writes one weighted sum of the plane's rows for each output.
pub(super) fn mix<T: Sample>(
    plane: Plane<T>,
    width: usize,
    taps: &Table<Tap>,
    outputs: Range<usize>,
    into: &mut [T],
    into_stride: usize,
) {
    vectorized!(
        for (output, row) in outputs.zip(into.chunks_mut(into_stride)) {
            portable::mix(plane, taps.of(output), &mut row[..width]);
        }
    );
}

/// As `mix`, with weights in 256ths.
pub(super) fn mix_bytes(
    plane: Plane<u8>,
    width: usize,
    pairs: &Table<TapPair>,
    outputs: Range<usize>,
    into: &mut [u8],
    into_stride: usize,
) {
    prefer_vectors!(
        width >= 128,
        mix_bytes::<4>(plane, width, pairs, outputs, into, into_stride)
    );
    prefer_vectors!(
        width >= 64,
        mix_bytes::<2>(plane, width, pairs, outputs, into, into_stride)
    );
    for (output, row) in outputs.zip(into.chunks_mut(into_stride)) {
        portable::mix_bytes(plane, pairs.of(output), &mut row[..width]);
    }
}

/// As `mix_bytes`, for words whose top `spare_bits` are unused.
pub(super) fn mix_words(
    plane: Plane<u16>,
    width: usize,
    pairs: &Table<TapPair>,
    spare_bits: u8,
    outputs: Range<usize>,
    into: &mut [u16],
    into_stride: usize,
) {
    #[cfg(target_arch = "x86_64")]
    prefer_vectors!(
        width >= BLOCK,
        mix_words(
            plane,
            width,
            (pairs, spare_bits),
            outputs,
            into,
            into_stride
        )
    );
    for (output, row) in outputs.zip(into.chunks_mut(into_stride)) {
        portable::mix_words(plane, pairs.of(output), spare_bits, &mut row[..width]);
    }
}

/// Writes one sum of the plane's rows for each output, rounded as torch and Pillow round it.
///
/// Row `n` is at `n & wrap`. The stride, which `into` has too, is a multiple of `STRIP`.
pub(super) fn filter(
    plane: Plane<u8>,
    wrap: usize,
    fixed: &Fixed,
    outputs: Range<usize>,
    into: &mut [u8],
) {
    prefer_vectors!(
        fixed.high.is_empty(),
        filter::<false>(plane, wrap, fixed, outputs, into)
    );
    prefer_vectors!(true, filter::<true>(plane, wrap, fixed, outputs, into));
    portable::filter(plane, wrap, fixed, outputs, into);
}
