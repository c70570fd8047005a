//! Each vector kernel gives what its portable twin gives.

use framepick_ffmpeg::{Components, SampleModel};

use super::*;
use crate::convert::axis::Axis;
use crate::convert::filter::Filter;
use crate::convert::tests::noise;
use crate::convert::weights::{Stretch, Weights};
use crate::request::{Interpolation, Output, Resampler};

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
            spare_bits: 0,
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

#[test]
fn filtering_is_the_same_on_every_processor() {
    let (width, length) = (2 * STRIP, 90);
    let samples: Vec<u8> = std::iter::repeat_with(noise(4))
        .take(width * 2 * length)
        .collect();
    let plane = Plane::new(&samples, width);
    for resampler in [Resampler::Torch, Resampler::Pillow] {
        let options = Output {
            resampler,
            interpolation: Interpolation::Bicubic,
            ..Output::default()
        };
        for outputs in [1, 7, 31, 89, 200] {
            let axis = Axis::cropped(length, 0..length).resized(outputs, 0..outputs);
            let fixed = Filter::new(axis, &options).unwrap().fixed();
            let [mut best, mut plain] = [(); 2].map(|()| vec![0; width * outputs]);
            filter(plane, usize::MAX, &fixed, 0..outputs, &mut best);
            portable::filter(plane, usize::MAX, &fixed, 0..outputs, &mut plain);
            assert_eq!(best, plain);
        }
    }
}

fn noisy<T: Sample>(seed: u64, count: usize, most: u16) -> Vec<T> {
    let mut next = noise(seed);
    let sample = || T::wrap((u16::from_le_bytes([next(), next()]) & most).into());
    std::iter::repeat_with(sample).take(count).collect()
}

/// As planes and as pixels.
fn rgb_of(width: usize, convert: impl Fn(RgbRow)) -> ([Vec<u8>; 3], Vec<u8>) {
    let (mut planes, mut pixels) = ([(); 3].map(|()| vec![0; width]), vec![0; 3 * width]);
    convert(RgbRow::Planes(
        planes.each_mut().map(|plane| &mut plane[..]),
    ));
    convert(RgbRow::Pixels(&mut pixels));
    (planes, pixels)
}

fn models() -> [SampleModel; 2] {
    [false, true].map(|full_range| SampleModel {
        pixel_format: "yuv420p",
        components: Components::Yuv,
        depth: 8,
        has_alpha: false,
        chroma_shift: (1, 1),
        full_range,
        matrix_code: 9,
        matrix: [110_013, 140_363, 12_277, 42_626],
    })
}

#[test]
fn colours_are_the_same_on_every_processor_and_at_every_alignment() {
    let samples = noisy::<u8>(5, 400, 255);
    for (matrix, width) in models()
        .iter()
        .flat_map(|model| [32, 77, 130].map(|width| (Matrix::new(model), width)))
    {
        for chroma in [width, usize::div_ceil(width, 2)] {
            let yuv = [
                &samples[1..][..width],
                &samples[135..][..chroma],
                &samples[266..][..chroma],
            ];
            assert_eq!(
                rgb_of(width, |into| truncated_yuv(matrix, yuv, into)),
                rgb_of(width, |into| portable::truncated_yuv(matrix, yuv, 0, into))
            );
        }
    }
}

#[test]
fn deep_colours_are_the_same_on_every_processor_even_beyond_their_depth() {
    for (depth, most, width) in [
        (9, 511, 32),
        (10, 1023, 330),
        (14, 16383, 78),
        (10, u16::MAX, 330),
    ] {
        let samples = noisy::<u16>(6, 1000, most);
        let rows = |first: usize| [0, 1, 2, 3].map(|n| &samples[first + 61 * n..][..width / 2]);
        let weights = [-115, 985, 3572, -346];
        let row = DeepRow {
            luma: &samples[1..][..width],
            chroma: [rows(300), rows(601)],
            weights,
            depth,
        };
        for table in models().each_ref().map(ByteTable::new) {
            assert_eq!(
                rgb_of(width, |into| deep_bytes(&table, row, into)),
                rgb_of(width, |into| portable::deep_bytes(table, row, into))
            );
        }
    }
}

fn check_moves<T: Sample + PartialEq + std::fmt::Debug>() {
    let (width, height) = (45, 37);
    let samples = noisy::<T>(7, width * height, u16::MAX);
    let [mut best, mut plain] = [(); 2].map(|()| vec![T::MAX; samples.len()]);
    transpose(
        Plane::new(&samples, width),
        width,
        height,
        &mut best,
        height,
    );
    portable::transpose(
        Plane::new(&samples, width),
        width,
        height,
        &mut plain,
        height,
    );
    assert_eq!(best, plain);
    let rows = [0, 1, 2].map(|y| &samples[y * width..][..width]);
    interleave(&rows, &mut best[..3 * width]);
    portable::interleave(rows, &mut plain[..3 * width]);
    assert_eq!(best, plain);
}

#[test]
fn samples_move_the_same_on_every_processor() {
    check_moves::<u8>();
    check_moves::<u16>();
}

#[test]
fn mixing_words_is_the_same_on_every_processor_and_close_to_exact() {
    let (length, spare_bits) = (90, 6);
    for (width, output) in [(150, 7), (150, 200), (20, 31)] {
        let samples = noisy::<u16>(8, width * length, 1023);
        let plane = Plane::new(&samples, width);
        let axis = Axis::cropped(length, 0..length).resized(output, 0..output);
        let interpolation = Interpolation::Bilinear;
        let weights = Weights::new(Stretch {
            axis,
            length,
            shift: 0,
            interpolation,
            spare_bits,
        });
        let pairs = weights.pairs.as_ref().unwrap();
        let [mut coarse, mut plain, mut exact] = [(); 3].map(|()| vec![0; width * output]);
        mix_words(
            plane,
            width,
            pairs,
            spare_bits,
            0..output,
            &mut coarse,
            width,
        );
        mix(plane, width, &weights.taps, 0..output, &mut exact, width);
        for (output, row) in plain.chunks_mut(width).enumerate() {
            portable::mix_words(plane, pairs.of(output), spare_bits, row);
        }
        assert_eq!(coarse, plain);
        // The bound for bytes, in 10 bits.
        assert!(
            coarse
                .iter()
                .zip(exact)
                .all(|(coarse, exact)| coarse.abs_diff(exact) <= 12)
        );
    }
}
