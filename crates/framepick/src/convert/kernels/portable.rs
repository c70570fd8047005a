//! The inner loops in plain Rust, shaped so that the compiler vectorises them.

use std::ops::Range;

use super::rows::{BLOCK, DeepRow, RgbRow, STRIP, block_starts};
use crate::convert::filter::{Fixed, LOW_BITS};
use crate::convert::matrix::{ByteTable, Matrix};
use crate::convert::plane::Plane;
use crate::convert::sample::Sample;
use crate::convert::weights::{Tap, TapPair};

/// Converts from pixel `first` onwards.
#[inline(always)]
pub(super) fn truncated_yuv(matrix: Matrix, [y, u, v]: [&[u8]; 3], first: usize, mut into: RgbRow) {
    let term = |sample: u8, zero: i16, gain: i16| {
        ((i32::from((i16::from(sample) - zero) << 3) * i32::from(gain)) >> 16) as i16
    };
    let shift = usize::from(u.len() < y.len());
    for x in first..y.len() {
        let (luma, u, v) = (
            term(y[x], matrix.black, matrix.luma),
            u[x >> shift],
            v[x >> shift],
        );
        let finish = |chroma: i16| (luma + chroma).clamp(0, 255) as u8;
        let rgb = [
            finish(term(v, 128, matrix.v_in_red)),
            finish(term(u, 128, matrix.u_in_green) + term(v, 128, matrix.v_in_green)),
            finish(term(u, 128, matrix.u_in_blue)),
        ];
        put(&mut into, x, rgb);
    }
}

#[inline(always)]
fn put(into: &mut RgbRow, x: usize, rgb: [u8; 3]) {
    match into {
        RgbRow::Planes([red, green, blue]) => [red[x], green[x], blue[x]] = rgb,
        RgbRow::Pixels(pixels) => pixels[3 * x..][..3].copy_from_slice(&rgb),
    }
}

/// Chroma at `x`, in 4096ths.
#[inline(always)]
fn blend(rows: &[&[u16]; 4], weights: [i16; 4], x: usize) -> i32 {
    let term = |n: usize| i32::from(rows[n][x] as i16) * i32::from(weights[n]);
    term(0) + term(1) + term(2) + term(3)
}

pub(super) fn deep_bytes(table: ByteTable, row: DeepRow, mut into: RgbRow) {
    let [v_in_red, u_in_blue, u_in_green, v_in_green] = table.chroma;
    let narrow = |value: i32, bits: u8| (value + (1 << (bits - 1))) >> bits;
    for (x, &luma) in row.luma.iter().enumerate() {
        let [u, v] = row.chroma.each_ref().map(|rows| {
            narrow(blend(rows, row.weights, x / 2), row.depth + 4).clamp(0, 255) as i16
        });
        let luma = narrow(luma.min(1 << row.depth).into(), row.depth - 8) as i16 + table.before;
        let offsets = [
            v_in_red.of(v),
            u_in_green.of(u) + v_in_green.of(v),
            u_in_blue.of(u),
        ];
        put(
            &mut into,
            x,
            offsets.map(|offset| table.at(luma.wrapping_add(offset))),
        );
    }
}

/// A lane of 32 bits takes two pixels, so that they share their chroma without any shuffling.
#[inline(always)]
pub(super) fn deep_words(matrix: Matrix, row: DeepRow, [red, green, blue]: [&mut [u16]; 3]) {
    let (luma, depth) = (row.luma.as_chunks::<2>().0, row.depth);
    let (count, [mut us, mut vs]) = (luma.len(), row.chroma);
    for n in 0..4 {
        (us[n], vs[n]) = (&us[n][..count], &vs[n][..count]);
    }
    let red = &mut red.as_chunks_mut::<2>().0[..count];
    let green = &mut green.as_chunks_mut::<2>().0[..count];
    let blue = &mut blue.as_chunks_mut::<2>().0[..count];
    let times = |value: i32, gain: i16| value.wrapping_mul(gain.into());
    // Samples are raised to 17 bits, and the sums wrap around as libswscale's do.
    let lit = |luma: u32| {
        let above_black = (luma << (17 - depth)) as i32 - (i32::from(matrix.black) << 9);
        times(above_black, matrix.luma).wrapping_add((1 << 13) - (1 << 29))
    };
    let word = |sum: i32| ((sum >> 14) + (1 << 15)).clamp(0, 0xFFFF) as u32;
    for x in 0..count {
        let u = (blend(&us, row.weights, x) >> (depth - 5)) - (1 << 16);
        let v = (blend(&vs, row.weights, x) >> (depth - 5)) - (1 << 16);
        let both: u32 = bytemuck::cast(luma[x]);
        let (low, high) = (lit(both & 0xFFFF), lit(both >> 16));
        let pair = |chroma: i32| {
            bytemuck::cast(word(low.wrapping_add(chroma)) | word(high.wrapping_add(chroma)) << 16)
        };
        red[x] = pair(times(v, matrix.v_in_red));
        green[x] = pair(times(u, matrix.u_in_green).wrapping_add(times(v, matrix.v_in_green)));
        blue[x] = pair(times(u, matrix.u_in_blue));
    }
}

#[inline(always)]
pub(super) fn reverse<T: Copy>(from: &[T], into: &mut [T]) {
    let (head, blocks) = from.as_rchunks::<32>();
    let (into_blocks, into_tail) = into[..from.len()].as_chunks_mut::<32>();
    for (into, from) in into_blocks.iter_mut().zip(blocks.iter().rev()) {
        *into = std::array::from_fn(|n| from[31 - n]);
    }
    into_tail.copy_from_slice(head);
    into_tail.reverse();
}

#[inline(always)]
pub(super) fn interleave<T: Copy, const N: usize>(mut rows: [&[T]; N], into: &mut [T]) {
    let pixels = into.as_chunks_mut::<N>().0;
    for row in &mut rows {
        *row = &row[..pixels.len()];
    }
    for (x, pixel) in pixels.iter_mut().enumerate() {
        for (sample, row) in pixel.iter_mut().zip(rows) {
            *sample = row[x];
        }
    }
}

#[inline(always)]
pub(super) fn extract<T: Copy, const N: usize>(pixels: &[T], channel: usize, into: &mut [T]) {
    assert!(channel < N);
    for (sample, pixel) in into.iter_mut().zip(pixels.as_chunks::<N>().0) {
        *sample = pixel[channel];
    }
}

pub(super) fn transpose<T: Copy>(
    plane: Plane<T>,
    width: usize,
    height: usize,
    into: &mut [T],
    into_stride: usize,
) {
    // A band of rows stays in the cache while all of its columns are read.
    const BAND: usize = 32;
    for top in (0..height).step_by(BAND) {
        let band = &plane.data[top * plane.stride..];
        for x in 0..width {
            let row = &mut into[x * into_stride + top..][..BAND.min(height - top)];
            for (y, sample) in row.iter_mut().enumerate() {
                *sample = band[y * plane.stride + x];
            }
        }
    }
}

#[inline(always)]
pub(super) fn mix<T: Sample>(plane: Plane<T>, taps: &[Tap], into: &mut [T]) {
    if into.len() < BLOCK {
        return (0..into.len()).for_each(|x| mix_block::<T, 1>(plane, taps, x, into));
    }
    for x in block_starts(into.len(), BLOCK) {
        mix_block::<T, BLOCK>(plane, taps, x, into);
    }
}

#[inline(always)]
fn mix_block<T: Sample, const N: usize>(plane: Plane<T>, taps: &[Tap], x: usize, into: &mut [T]) {
    let mut sums = [0.0; N];
    for tap in taps {
        let samples = &plane.data[tap.input * plane.stride + x..][..N];
        for lane in 0..N {
            sums[lane] += samples[lane].to_f32() * tap.weight;
        }
    }
    for (sample, &sum) in into[x..][..N].iter_mut().zip(&sums) {
        *sample = T::from_f32(sum);
    }
}

#[inline(always)]
pub(super) fn mix_bytes(plane: Plane<u8>, pairs: &[TapPair], into: &mut [u8]) {
    for (block, into) in into.chunks_mut(BLOCK).enumerate() {
        let mut sums = [128_u16; BLOCK];
        for pair in pairs {
            let [a, b] = pair
                .inputs
                .map(|input| &plane.data[input * plane.stride + block * BLOCK..][..into.len()]);
            let [weight_a, weight_b] = pair.weights.map(u16::from);
            for ((sum, &a), &b) in sums.iter_mut().zip(a).zip(b) {
                *sum += u16::from(a) * weight_a + u16::from(b) * weight_b;
            }
        }
        for (sample, sum) in into.iter_mut().zip(sums) {
            *sample = (sum >> 8) as u8;
        }
    }
}

pub(super) fn filter(
    plane: Plane<u8>,
    wrap: usize,
    fixed: &Fixed,
    outputs: Range<usize>,
    into: &mut [u8],
) {
    for (output, row) in outputs.zip(into.chunks_exact_mut(plane.stride)) {
        let (low, high) = fixed.of(output);
        for (block, into) in row.as_chunks_mut::<STRIP>().0.iter_mut().enumerate() {
            let mut sums = [1 << (fixed.bits - 1); STRIP];
            for (tap, input) in fixed.spans[output].clone().enumerate() {
                let weight = i32::from(low[tap])
                    + high.get(tap).map_or(0, |&high| i32::from(high) << LOW_BITS);
                let samples = &plane.data[(input & wrap) * plane.stride + block * STRIP..][..STRIP];
                for (sum, &sample) in sums.iter_mut().zip(samples) {
                    *sum += i32::from(sample) * weight;
                }
            }
            *into = sums.map(|sum| (sum >> fixed.bits).clamp(0, 255) as u8);
        }
    }
}

/// Samples are raised by their spare bits, so that the high halves of the products are enough.
pub(super) fn mix_words(plane: Plane<u16>, pairs: &[TapPair], spare_bits: u8, into: &mut [u16]) {
    // Each product loses a half on average.
    into.fill(pairs.len() as u16 + (1 << spare_bits) / 2);
    for (input, weight) in pairs
        .iter()
        .flat_map(|pair| pair.inputs.into_iter().zip(pair.weights))
    {
        for (sum, &sample) in into.iter_mut().zip(&plane.data[input * plane.stride..]) {
            *sum = sum.saturating_add(
                ((u32::from(sample << spare_bits) * u32::from(weight)) >> 8) as u16,
            );
        }
    }
    into.iter_mut().for_each(|sum| *sum >>= spare_bits);
}
