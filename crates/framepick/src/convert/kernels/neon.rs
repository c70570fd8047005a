//! The hottest loops in NEON, with the signatures of their AVX2 forms.

use std::arch::aarch64::{int16x8_t, int32x4_t, uint8x16_t};
use std::ops::Range;

use bytemuck::{cast, cast_slice, cast_slice_mut};
pub(super) use pulp::aarch64::Neon as Simd;

use super::portable;
use super::rows::{DeepRow, RgbRow, block_starts, load, store};
use crate::convert::filter::{Fixed, LOW_BITS};
use crate::convert::matrix::{ByteTable, Line, Matrix};
use crate::convert::plane::Plane;
use crate::convert::weights::{Table, TapPair};

#[inline(always)]
fn splat(word: i16) -> int16x8_t {
    cast([word; 8])
}

#[inline(always)]
fn widen(Simd { neon }: Simd, bytes: uint8x16_t) -> [int16x8_t; 2] {
    cast([
        neon.vmovl_u8(neon.vget_low_u8(bytes)),
        neon.vmovl_high_u8(bytes),
    ])
}

#[inline(always)]
fn clamp_to_bytes(Simd { neon }: Simd, [low, high]: [int16x8_t; 2]) -> uint8x16_t {
    neon.vqmovun_high_s16(neon.vqmovun_s16(low), high)
}

/// Adds each word's product to its sum.
#[inline(always)]
fn add_products(
    Simd { neon }: Simd,
    sums: [int32x4_t; 2],
    words: int16x8_t,
    weight: i16,
) -> [int32x4_t; 2] {
    [
        neon.vmlal_n_s16(sums[0], neon.vget_low_s16(words), weight),
        neon.vmlal_high_n_s16(sums[1], words, weight),
    ]
}

#[inline(always)]
fn high_half(simd: Simd, words: int16x8_t, gain: i16) -> int16x8_t {
    let [low, high] = cast(add_products(simd, cast([0; 8]), words, gain));
    simd.neon.vuzp2q_s16(low, high)
}

#[inline(always)]
fn put(into: &mut RgbRow, x: usize, rgb: [uint8x16_t; 3]) {
    let rgb: [[u8; 16]; 3] = cast(rgb);
    match into {
        RgbRow::Planes(planes) => (0..3).for_each(|n| store(planes[n], x, rgb[n])),
        RgbRow::Pixels(pixels) => {
            portable::interleave([&rgb[0], &rgb[1], &rgb[2]], &mut pixels[3 * x..][..48])
        }
    }
}

#[inline(always)]
pub(super) fn truncated_yuv(simd: Simd, matrix: Matrix, yuv: [&[u8]; 3], mut into: RgbRow) {
    let (neon, [y, u, v]) = (simd.neon, yuv);
    let term = |words, zero, gain| {
        high_half(
            simd,
            neon.vshlq_n_s16::<3>(neon.vsubq_s16(words, splat(zero))),
            gain,
        )
    };
    let chroma = |row: &[u8], x: usize| {
        if row.len() == y.len() {
            return widen(simd, load(row, x));
        }
        let halves = cast([load::<u64>(row, x / 2); 2]);
        widen(simd, neon.vzip1q_u8(halves, halves))
    };
    let even = y.len() & !1;
    for x in block_starts(even, 16) {
        let (y, u, v) = (widen(simd, load(y, x)), chroma(u, x), chroma(v, x));
        let mut rgb = [[splat(0); 2]; 3];
        for n in 0..2 {
            let luma = term(y[n], matrix.black, matrix.luma);
            let green = neon.vaddq_s16(
                term(u[n], 128, matrix.u_in_green),
                term(v[n], 128, matrix.v_in_green),
            );
            rgb[0][n] = neon.vaddq_s16(luma, term(v[n], 128, matrix.v_in_red));
            rgb[1][n] = neon.vaddq_s16(luma, green);
            rgb[2][n] = neon.vaddq_s16(luma, term(u[n], 128, matrix.u_in_blue));
        }
        put(&mut into, x, rgb.map(|words| clamp_to_bytes(simd, words)));
    }
    portable::truncated_yuv(matrix, yuv, even, into);
}

#[inline(always)]
pub(super) fn deep_bytes(simd: Simd, table: ByteTable, row: DeepRow, mut into: RgbRow) {
    let (neon, depth) = (simd.neon, i16::from(row.depth));
    let [v_in_red, u_in_blue, u_in_green, v_in_green] = table.chroma;
    let chroma = |rows: [&[u16]; 4], x: usize| {
        let mut sums = cast([0; 8]);
        for (samples, weight) in rows.into_iter().zip(row.weights) {
            sums = add_products(simd, sums, load(cast_slice(samples), x), weight);
        }
        let shift = cast([-i32::from(depth + 4); 4]);
        let words = sums.map(|sum| neon.vqmovun_s32(neon.vrshlq_s32(sum, shift)));
        cast(neon.vminq_u16(cast(words), cast(splat(255))))
    };
    let along = |line: Line, x: int16x8_t| {
        let sloped = neon.vmlaq_n_s16(high_half(simd, x, line.fraction), x, line.whole);
        neon.vsubq_s16(sloped, splat(line.zero))
    };
    let narrow = |words| {
        let bytes = neon.vrshlq_u16(
            neon.vminq_u16(words, cast(splat(1 << depth))),
            splat(8 - depth),
        );
        neon.vaddq_s16(cast(bytes), splat(table.before))
    };
    let entry = |luma, offsets| {
        let place = neon.vaddq_s16(luma, offsets);
        neon.vaddq_s16(
            neon.vaddq_s16(place, splat(table.after)),
            high_half(simd, place, table.gain),
        )
    };
    for x in block_starts(row.luma.len(), 16) {
        let (u, v) = (chroma(row.chroma[0], x), chroma(row.chroma[1], x));
        let [first, last] = load::<[_; 2]>(cast_slice(row.luma), 2 * x).map(narrow);
        let green = neon.vaddq_s16(along(u_in_green, u), along(v_in_green, v));
        let channel = |offsets| {
            let (low, high) = (
                neon.vzip1q_s16(offsets, offsets),
                neon.vzip2q_s16(offsets, offsets),
            );
            clamp_to_bytes(simd, [entry(first, low), entry(last, high)])
        };
        put(
            &mut into,
            x,
            [
                channel(along(v_in_red, v)),
                channel(green),
                channel(along(u_in_blue, u)),
            ],
        );
    }
}

/// Transposes squares of `N` samples a side, by zipping row `n` with row `n + N / 2` again and again.
#[inline(always)]
fn transpose_squares<const N: usize>(
    plane: Plane<u8>,
    (width, height): (usize, usize),
    into: &mut [u8],
    into_stride: usize,
    zip: impl Fn(uint8x16_t, uint8x16_t) -> [uint8x16_t; 2],
) {
    let size = 16 / N;
    for y in block_starts(height, N) {
        for x in block_starts(width, N) {
            let mut rows: [_; N] =
                std::array::from_fn(|n| load(plane.data, size * ((y + n) * plane.stride + x)));
            for _ in 0..N.ilog2() {
                let before = rows;
                for n in 0..N / 2 {
                    [rows[2 * n], rows[2 * n + 1]] = zip(before[n], before[n + N / 2]);
                }
            }
            for (n, column) in rows.into_iter().enumerate() {
                store(into, size * ((x + n) * into_stride + y), column);
            }
        }
    }
}

#[inline(always)]
pub(super) fn transpose(
    Simd { neon }: Simd,
    plane: Plane<u8>,
    width: usize,
    height: usize,
    into: &mut [u8],
    into_stride: usize,
) {
    let zip = |a, b| [neon.vzip1q_u8(a, b), neon.vzip2q_u8(a, b)];
    transpose_squares::<16>(plane, (width, height), into, into_stride, zip);
}

#[inline(always)]
pub(super) fn transpose_words(
    Simd { neon }: Simd,
    plane: Plane<u16>,
    width: usize,
    height: usize,
    into: &mut [u16],
    into_stride: usize,
) {
    let zip = |a, b| {
        cast([
            neon.vzip1q_u16(cast(a), cast(b)),
            neon.vzip2q_u16(cast(a), cast(b)),
        ])
    };
    let plane = Plane::new(cast_slice(plane.data), plane.stride);
    transpose_squares::<8>(
        plane,
        (width, height),
        cast_slice_mut(into),
        into_stride,
        zip,
    );
}

/// Works on `N` pairs of vectors at once.
#[inline(always)]
pub(super) fn mix_bytes<const N: usize>(
    Simd { neon }: Simd,
    plane: Plane<u8>,
    width: usize,
    pairs: &Table<TapPair>,
    outputs: Range<usize>,
    into: &mut [u8],
    into_stride: usize,
) {
    for (row, output) in outputs.enumerate() {
        for x in block_starts(width, 32 * N) {
            let mut sums = [cast::<_, [_; 4]>([splat(128); 4]); N];
            for pair in pairs.of(output) {
                for (input, weight) in pair.inputs.into_iter().zip(pair.weights) {
                    let samples: [[_; 4]; N] = load(plane.data, input * plane.stride + x);
                    for (sum, &samples) in sums
                        .as_flattened_mut()
                        .iter_mut()
                        .zip(samples.as_flattened())
                    {
                        *sum = neon.vmlal_u8(*sum, samples, cast([weight; 8]));
                    }
                }
            }
            store(
                into,
                row * into_stride + x,
                sums.map(|sums| sums.map(|sum| neon.vshrn_n_u16::<8>(sum))),
            );
        }
    }
}

/// `SPLIT` says whether the weights have high parts.
#[inline(always)]
pub(super) fn filter<const SPLIT: bool>(
    simd: Simd,
    plane: Plane<u8>,
    wrap: usize,
    fixed: &Fixed,
    outputs: Range<usize>,
    into: &mut [u8],
) {
    let (neon, shift) = (simd.neon, cast([-(fixed.bits as i32); 4]));
    for (output, row) in outputs.zip(into.chunks_exact_mut(plane.stride)) {
        let (low, high) = fixed.of(output);
        for x in (0..plane.stride).step_by(16) {
            let [mut sums, mut high_sums]: [[[int32x4_t; 2]; 2]; 2] = cast([0; 32]);
            for (tap, input) in fixed.spans[output].clone().enumerate() {
                let words = widen(simd, load(plane.data, (input & wrap) * plane.stride + x));
                for n in 0..2 {
                    sums[n] = add_products(simd, sums[n], words[n], low[tap]);
                    if SPLIT {
                        high_sums[n] = add_products(simd, high_sums[n], words[n], high[tap]);
                    }
                }
            }
            let (sums, high_sums) = (sums.as_flattened(), high_sums.as_flattened());
            let words: [_; 4] = std::array::from_fn(|n| {
                let whole = neon.vaddq_s32(sums[n], neon.vshlq_n_s32::<LOW_BITS>(high_sums[n]));
                neon.vqmovn_s32(neon.vrshlq_s32(whole, shift))
            });
            store(row, x, clamp_to_bytes(simd, cast(words)));
        }
    }
}
