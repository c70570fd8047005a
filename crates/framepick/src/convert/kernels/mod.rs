//! The inner loops. Each has a portable form, and the hottest an AVX2 form with the same results.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

use std::ops::Range;

use bytemuck::Pod;

use super::color::Matrix;
use super::exact::{Fixed, LOW_BITS};
use super::plane::Plane;
use super::sample::Sample;
use super::weights::{Table, Tap, TapPair};

/// The samples of a row that are mixed at once.
pub(super) const BLOCK: usize = 64;
/// The rows that are filtered along their length at once.
pub(super) const STRIP: usize = 32;
/// The side of the squares that are transposed at once.
pub(super) const TILE: usize = 16;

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

#[inline(always)]
pub(super) fn dispatch(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        return avx2::run(simd, work);
    }
    work();
}

pub(super) fn has_avx2() -> bool {
    #[cfg(target_arch = "x86_64")]
    return pulp::x86::V3::is_available();
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Returns through the named AVX2 kernel, if the processor has it and the rows are long enough.
macro_rules! prefer_avx2 {
    ($fits:expr, $kernel:ident$(::<$size:literal>)?($($argument:expr),*)) => {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new().filter(|_| $fits) {
            return avx2::run(
                simd,
                #[inline(always)]
                || avx2::$kernel$(::<$size>)?(simd, $($argument),*),
            );
        }
    };
}

/// Where a row of colours goes.
pub(super) enum RgbRow<'a> {
    Planes([&'a mut [u8]; 3]),
    Pixels(&'a mut [u8]),
}

/// One row of `Color::TruncatedYuv`. Chroma is as long as luma, or half of that rounded up.
pub(super) fn truncated_yuv(matrix: Matrix, yuv: [&[u8]; 3], into: RgbRow) {
    prefer_avx2!(yuv[0].len() >= 32, truncated_yuv(matrix, yuv, into));
    portable::truncated_yuv(matrix, yuv, 0, into);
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
    prefer_avx2!(
        size_of::<T>() == 1 && rows[0].len() >= 32,
        interleave3(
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
    prefer_avx2!(
        T::IS_BYTE && width.min(height) >= TILE,
        transpose(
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
    prefer_avx2!(
        width >= 128,
        mix_bytes::<4>(plane, width, pairs, outputs, into, into_stride)
    );
    prefer_avx2!(
        width >= 64,
        mix_bytes::<2>(plane, width, pairs, outputs, into, into_stride)
    );
    for (output, row) in outputs.zip(into.chunks_mut(into_stride)) {
        portable::mix_bytes(plane, pairs.of(output), &mut row[..width]);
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
    prefer_avx2!(
        fixed.high.is_empty(),
        filter::<false>(plane, wrap, fixed, outputs, into)
    );
    prefer_avx2!(true, filter::<true>(plane, wrap, fixed, outputs, into));
    portable::filter(plane, wrap, fixed, outputs, into);
}

/// Where blocks of `size` start so as to cover `length`, which is no less. The last may overlap.
#[inline(always)]
fn block_starts(length: usize, size: usize) -> impl Iterator<Item = usize> {
    (0..length.div_ceil(size)).map(move |block| (block * size).min(length - size))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::convert::Interpolation;
    use crate::convert::recipe::Axis;
    use crate::convert::tests::noise;
    use crate::convert::weights::{Stretch, Weights};

    #[test]
    fn mixing_bytes_is_the_same_on_every_processor_and_close_to_exact() {
        let (width, length) = (150, 90);
        let samples: Vec<u8> = std::iter::repeat_with(noise(3))
            .take(width * length)
            .collect();
        let plane = Plane::new(&samples, width);
        for output in [7, 31, 90, 200] {
            let axis = Axis::cropped(length, 0..length).resized(output, 0..output);
            let weights = Weights::new(Stretch {
                axis,
                length,
                shift: 0,
                interpolation: Interpolation::Bilinear,
            });
            let pairs = weights.pairs.unwrap();
            let [mut best, mut plain, mut exact] = [(); 3].map(|()| vec![0; width * output]);
            mix_bytes(plane, width, &pairs, 0..output, &mut best, width);
            mix(plane, width, &weights.taps, 0..output, &mut exact, width);
            for (output, row) in plain.chunks_mut(width).enumerate() {
                portable::mix_bytes(plane, pairs.of(output), row);
            }
            assert_eq!(best, plain);
            assert!(
                best.iter()
                    .zip(exact)
                    .all(|(best, exact)| best.abs_diff(exact) <= 3)
            );
        }
    }
}
