//! Transposing planes and mixing their rows.

use std::arch::x86_64::{__m128i, __m256i};
use std::ops::Range;

use bytemuck::cast;
use pulp::x86::V3;

use crate::convert::filter::{Fixed, LOW_BITS};
use crate::convert::kernels::rows::{BLOCK, TILE, block_starts, load, store};
use crate::convert::plane::Plane;
use crate::convert::weights::{Table, TapPair};

#[inline(always)]
pub(super) fn splat(word: i16) -> __m256i {
    cast([word; 16])
}

/// Zips row `n` with row `n + 4`, byte by byte.
#[inline(always)]
fn zip_rows(simd: V3, rows: [__m256i; 8]) -> [__m256i; 8] {
    let mut zipped = rows;
    for n in 0..4 {
        zipped[2 * n] = simd.avx2._mm256_unpacklo_epi8(rows[n], rows[n + 4]);
        zipped[2 * n + 1] = simd.avx2._mm256_unpackhi_epi8(rows[n], rows[n + 4]);
    }
    zipped
}

#[inline(always)]
pub(in crate::convert) fn transpose(
    simd: V3,
    plane: Plane<u8>,
    width: usize,
    height: usize,
    into: &mut [u8],
    into_stride: usize,
) {
    for y in block_starts(height, TILE) {
        let band: [&[u8]; TILE] =
            std::array::from_fn(|n| &plane.data[(y + n) * plane.stride..][..width]);
        for x in block_starts(width, TILE) {
            // Each lane takes eight rows of the tile.
            let mut rows = [splat(0); 8];
            for (n, row) in rows.iter_mut().enumerate() {
                *row = simd
                    .avx
                    ._mm256_set_m128i(load(band[n + 8], x), load(band[n], x));
            }
            // After three rounds, a lane holds its eight rows of two columns.
            let halves = zip_rows(simd, zip_rows(simd, zip_rows(simd, rows)));
            for (n, &halves) in halves.iter().enumerate() {
                let columns: [__m128i; 2] =
                    cast(simd.avx2._mm256_permute4x64_epi64::<0b11_01_10_00>(halves));
                store(into, (x + 2 * n) * into_stride + y, columns[0]);
                store(into, (x + 2 * n + 1) * into_stride + y, columns[1]);
            }
        }
    }
}

#[inline(always)]
pub(in crate::convert) fn transpose_words(
    simd: V3,
    plane: Plane<u16>,
    width: usize,
    height: usize,
    into: &mut [u16],
    into_stride: usize,
) {
    let into: &mut [u8] = bytemuck::cast_slice_mut(into);
    for y in block_starts(height, TILE) {
        let band: [&[u8]; TILE] = std::array::from_fn(|n| {
            bytemuck::cast_slice(&plane.data[(y + n) * plane.stride..][..width])
        });
        for x in block_starts(width, TILE / 2) {
            let mut rows = [splat(0); 8];
            for (n, row) in rows.iter_mut().enumerate() {
                *row = simd
                    .avx
                    ._mm256_set_m128i(load(band[n + 8], 2 * x), load(band[n], 2 * x));
            }
            // After three rounds, a vector is a column.
            for _ in 0..3 {
                let before = rows;
                for n in 0..4 {
                    rows[2 * n] = simd.avx2._mm256_unpacklo_epi16(before[n], before[n + 4]);
                    rows[2 * n + 1] = simd.avx2._mm256_unpackhi_epi16(before[n], before[n + 4]);
                }
            }
            for (n, &column) in rows.iter().enumerate() {
                store(into, 2 * ((x + n) * into_stride + y), column);
            }
        }
    }
}

/// Works on `N` vectors of a row at once.
#[inline(always)]
pub(in crate::convert) fn mix_bytes<const N: usize>(
    simd: V3,
    plane: Plane<u8>,
    width: usize,
    pairs: &Table<TapPair>,
    outputs: Range<usize>,
    into: &mut [u8],
    into_stride: usize,
) {
    let avx2 = simd.avx2;
    // The multiply-add takes one signed operand, so samples are lowered by 128. Starting the sums
    // at 128 * 256 + 128 raises them again and rounds.
    let lift = splat(0x8080_u16 as i16);
    for (row, output) in outputs.enumerate() {
        let pairs = pairs.of(output);
        for x in block_starts(width, 32 * N) {
            let mut sums = [[lift; 2]; N];
            for pair in pairs {
                let weights = splat(i16::from_le_bytes(pair.weights));
                let a: [__m256i; N] = load(plane.data, pair.inputs[0] * plane.stride + x);
                let b: [__m256i; N] = load(plane.data, pair.inputs[1] * plane.stride + x);
                for (n, [low, high]) in sums.iter_mut().enumerate() {
                    let (a, b) = (
                        avx2._mm256_xor_si256(a[n], lift),
                        avx2._mm256_xor_si256(b[n], lift),
                    );
                    let (first, last) = (
                        avx2._mm256_unpacklo_epi8(a, b),
                        avx2._mm256_unpackhi_epi8(a, b),
                    );
                    *low = avx2._mm256_add_epi16(*low, avx2._mm256_maddubs_epi16(weights, first));
                    *high = avx2._mm256_add_epi16(*high, avx2._mm256_maddubs_epi16(weights, last));
                }
            }
            let mut bytes = [lift; N];
            for (bytes, [low, high]) in bytes.iter_mut().zip(sums) {
                *bytes = avx2._mm256_packus_epi16(
                    avx2._mm256_srli_epi16::<8>(low),
                    avx2._mm256_srli_epi16::<8>(high),
                );
            }
            store(into, row * into_stride + x, bytes);
        }
    }
}

#[inline(always)]
pub(in crate::convert) fn mix_words(
    simd: V3,
    plane: Plane<u16>,
    width: usize,
    (pairs, spare_bits): (&Table<TapPair>, u8),
    outputs: Range<usize>,
    into: &mut [u16],
    into_stride: usize,
) {
    let (avx2, shift) = (simd.avx2, cast([u64::from(spare_bits), 0]));
    let (bytes, into) = (
        bytemuck::cast_slice(plane.data),
        bytemuck::cast_slice_mut(into),
    );
    for (row, output) in outputs.enumerate() {
        let pairs = pairs.of(output);
        for x in block_starts(width, BLOCK) {
            let mut sums = [splat(pairs.len() as i16 + (1 << spare_bits) / 2); BLOCK / 16];
            for pair in pairs {
                for n in 0..2 {
                    let weight = splat(i16::from_le_bytes([0, pair.weights[n]]));
                    let samples: [_; BLOCK / 16] =
                        load(bytes, 2 * (pair.inputs[n] * plane.stride + x));
                    for (sum, &samples) in sums.iter_mut().zip(&samples) {
                        let raised = avx2._mm256_sll_epi16(samples, shift);
                        *sum =
                            avx2._mm256_adds_epu16(*sum, avx2._mm256_mulhi_epu16(raised, weight));
                    }
                }
            }
            for sum in &mut sums {
                *sum = avx2._mm256_srl_epi16(*sum, shift);
            }
            store(into, 2 * (row * into_stride + x), sums);
        }
    }
}

/// `SPLIT` says whether the weights have high parts.
#[inline(always)]
pub(in crate::convert) fn filter<const SPLIT: bool>(
    simd: V3,
    plane: Plane<u8>,
    wrap: usize,
    fixed: &Fixed,
    outputs: Range<usize>,
    into: &mut [u8],
) {
    let avx2 = simd.avx2;
    let (zero, half) = (splat(0), cast([1_i32 << (fixed.bits - 1); 8]));
    let bits: __m256i = cast([fixed.bits; 8]);
    let (blocks, stride) = (plane.data.as_chunks::<32>().0, plane.stride / 32);
    for (output, row) in outputs.zip(into.chunks_exact_mut(plane.stride)) {
        let (first, own) = (fixed.spans[output].start, output * fixed.pairs);
        let low = &fixed.low[own..][..fixed.pairs];
        let high = if SPLIT {
            &fixed.high[own..][..fixed.pairs]
        } else {
            low
        };
        for (x, into) in row.as_chunks_mut::<32>().0.iter_mut().enumerate() {
            let (mut sums, mut high_sums) = ([half; 4], [zero; 4]);
            for (input, (&low, &high)) in (first..).step_by(2).zip(low.iter().zip(high)) {
                let a = cast(blocks[(input & wrap) * stride + x]);
                let b = cast(blocks[((input + 1) & wrap) * stride + x]);
                let bytes = [
                    avx2._mm256_unpacklo_epi8(a, b),
                    avx2._mm256_unpackhi_epi8(a, b),
                ];
                let words = [
                    avx2._mm256_unpacklo_epi8(bytes[0], zero),
                    avx2._mm256_unpackhi_epi8(bytes[0], zero),
                    avx2._mm256_unpacklo_epi8(bytes[1], zero),
                    avx2._mm256_unpackhi_epi8(bytes[1], zero),
                ];
                let (low, high) = (cast([low; 8]), cast([high; 8]));
                for n in 0..4 {
                    sums[n] = avx2._mm256_add_epi32(sums[n], avx2._mm256_madd_epi16(words[n], low));
                    if SPLIT {
                        let products = avx2._mm256_madd_epi16(words[n], high);
                        high_sums[n] = avx2._mm256_add_epi32(high_sums[n], products);
                    }
                }
            }
            for (sum, high) in sums.iter_mut().zip(high_sums) {
                let whole = avx2._mm256_add_epi32(*sum, avx2._mm256_slli_epi32::<LOW_BITS>(high));
                *sum = avx2._mm256_srav_epi32(whole, bits);
            }
            *into = cast(avx2._mm256_packus_epi16(
                avx2._mm256_packs_epi32(sums[0], sums[1]),
                avx2._mm256_packs_epi32(sums[2], sums[3]),
            ));
        }
    }
}
