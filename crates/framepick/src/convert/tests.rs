use std::collections::VecDeque;

use framepick_ffmpeg::{Decoder, DecoderSettings, Demuxer, Input, Packing, Picture, Scaler};

use super::converter::Converter;
use super::job::Job;
use super::*;
use crate::error::ErrorKind;
use crate::request::{Crop, Dtype, Output, Resampler, Size};

struct Memory(Vec<u8>);

impl Input for Memory {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&mut self, offset: u64, into: &mut [u8]) -> Option<usize> {
        into.copy_from_slice(&self.0[offset as usize..][..into.len()]);
        Some(into.len())
    }
}

pub(super) fn noise(seed: u64) -> impl FnMut() -> u8 {
    let mut state = seed;
    move || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 56) as u8
    }
}

/// Noise in the format that a YUV4MPEG header names, such as `420`.
fn picture(kind: &str, width: usize, height: usize) -> Picture {
    let mut file = format!("YUV4MPEG2 W{width} H{height} F1:1 C{kind}\nFRAME\n").into_bytes();
    let mut next = noise(7);
    let high_byte = if kind.contains("p10") {
        3
    } else if kind.contains("p12") {
        15
    } else {
        255
    };
    file.extend((0..4 * width * height).flat_map(|_| [next(), next() & high_byte]));
    let mut demuxer = Demuxer::open(Memory(file)).unwrap();
    let settings = DecoderSettings {
        threads: 1,
        max_pixels: 1 << 24,
        ..Default::default()
    };
    let mut decoder = Decoder::open(&demuxer.streams().unwrap()[0], settings).unwrap();
    demuxer.advance().unwrap();
    let mut pictures = VecDeque::new();
    decoder
        .decode(demuxer.packet().0.data(), 0, true, &[], &mut pictures)
        .unwrap();
    pictures.pop_front().unwrap()
}

fn geometry(picture: &Picture, orientation: Orientation) -> Geometry {
    Geometry {
        width: picture.width(),
        height: picture.height(),
        orientation,
        ..Geometry::default()
    }
}

fn convert(
    converter: &mut Converter,
    picture: &Picture,
    output: &Output,
    geometry: Geometry,
) -> Vec<u8> {
    let recipe = Recipe::new(output, geometry).unwrap();
    let mut words = vec![0xABAB_ABAB_u32; recipe.frame_bytes().div_ceil(4)];
    let frame = &mut bytemuck::cast_slice_mut(&mut words)[..recipe.frame_bytes()];
    converter
        .convert(&recipe, picture, &mut (&mut *frame).into())
        .unwrap();
    frame.to_vec()
}

const KINDS: [&str; 12] = [
    "420",
    "420 XCOLORRANGE=FULL",
    "422",
    "444",
    "411",
    "444alpha",
    "mono",
    "mono16",
    "420p10",
    "420p10 XCOLORRANGE=FULL",
    "422p10",
    "420p12",
];
const SIZES: [(usize, usize); 10] = [
    (1, 1),
    (2, 2),
    (7, 4),
    (18, 16),
    (33, 34),
    (70, 38),
    (64, 48),
    (98, 67),
    (131, 70),
    (135, 135),
];

fn pictures() -> impl Iterator<Item = Picture> {
    KINDS
        .into_iter()
        .flat_map(|kind| SIZES.map(|(width, height)| picture(kind, width, height)))
}

#[test]
fn full_size_rgb_is_libswscales() {
    let mut converter = Converter::default();
    for picture in pictures() {
        let geometry = geometry(&picture, Orientation::default());
        let ours = convert(&mut converter, &picture, &Output::default(), geometry);
        let mut scaler = Scaler::default();
        let rows = scaler.convert(&picture, Packing::Rgb8).unwrap();
        let theirs = rows
            .bytes
            .chunks(rows.stride)
            .flat_map(|row| &row[..3 * picture.width()]);
        assert!(
            ours.iter().eq(theirs),
            "{} {geometry:?}",
            picture.pixel_format()
        );
    }
}

#[test]
fn deep_colours_are_libswscales_too() {
    let output = Output {
        dtype: Some(Dtype::U16),
        ..Output::default()
    };
    for picture in pictures().filter(|picture| picture.pixel_format().contains("p1")) {
        let geometry = geometry(&picture, Orientation::default());
        let ours = convert(&mut Converter::default(), &picture, &output, geometry);
        let mut scaler = Scaler::default();
        let rows = scaler.convert(&picture, Packing::Rgb16).unwrap();
        let theirs = rows
            .bytes
            .chunks(rows.stride)
            .flat_map(|row| &row[..6 * picture.width()]);
        assert!(
            ours.iter().eq(theirs),
            "{} {geometry:?}",
            picture.pixel_format()
        );
    }
}

#[test]
fn common_formats_take_the_direct_route() {
    if !(cfg!(target_arch = "x86_64") && kernels::has_vectors()) {
        return;
    }
    for kind in [
        "420",
        "420 XCOLORRANGE=FULL",
        "422",
        "444",
        "mono",
        "420p10",
        "420p10 XCOLORRANGE=FULL",
        "422p10",
        "420p12",
    ] {
        let picture = picture(kind, 64, 48);
        for dtype in [Dtype::U8, Dtype::U16] {
            let output = Output {
                dtype: Some(dtype),
                ..Output::default()
            };
            let recipe = Recipe::new(&output, geometry(&picture, Orientation::default())).unwrap();
            let job = Job::new(&recipe, &picture, None).ok().unwrap();
            assert!(
                proof::Proofs::default().matches_swscale(&job),
                "{kind} {dtype:?}"
            );
        }
    }
}

/// Flips and turns RGB bytes one pixel at a time.
fn turned(pixels: &[u8], mut width: usize, orientation: Orientation) -> Vec<u8> {
    let mut rows: Vec<Vec<&[u8]>> = pixels
        .chunks(3 * width)
        .map(|row| row.chunks(3).collect())
        .collect();
    if orientation.mirrored {
        rows.reverse();
    }
    for _ in 0..orientation.quarter_turns_ccw {
        rows = (0..width)
            .rev()
            .map(|x| rows.iter().map(|row| row[x]).collect())
            .collect();
        width = rows[0].len();
    }
    rows.concat().concat()
}

fn orientations() -> impl Iterator<Item = Orientation> {
    (0..8).map(|n| Orientation {
        quarter_turns_ccw: n % 4,
        mirrored: n >= 4,
        oblique: 0,
    })
}

#[test]
fn a_crop_is_a_slice_of_the_turned_frame() {
    let (mut converter, mut next) = (Converter::default(), noise(1));
    for (n, picture) in pictures().enumerate() {
        let mut stored = geometry(&picture, Orientation::default());
        // Some pictures arrive in another size than the stream's.
        if n % 3 == 0 {
            (stored.width, stored.height) = (75, 40);
        }
        let upright = convert(&mut converter, &picture, &Output::default(), stored);
        for orientation in orientations() {
            let geometry = Geometry {
                orientation,
                ..stored
            };
            let (shown_height, shown_width) = geometry.shown_size();
            let mut below = |limit: usize| usize::from(next()) % limit;
            let (top, left) = (
                below(shown_height.div_ceil(3)),
                below(shown_width.div_ceil(3)),
            );
            let (height, width) = (1 + below(shown_height - top), 1 + below(shown_width - left));
            let output = Output {
                crop: Some(Crop {
                    top,
                    left,
                    height,
                    width,
                }),
                ..Output::default()
            };
            let whole = turned(&upright, stored.width, orientation);
            let rows = whole.chunks(3 * shown_width).skip(top).take(height);
            let expected = rows.flat_map(|row| &row[3 * left..3 * (left + width)]);
            let cropped = convert(&mut converter, &picture, &output, geometry);
            assert!(
                cropped.iter().eq(expected),
                "{} {geometry:?} {output:?}",
                picture.pixel_format()
            );
        }
    }
}

#[test]
fn results_never_depend_on_earlier_calls() {
    let (mut used, mut next) = (Converter::default(), noise(2));
    for picture in pictures() {
        for orientation in orientations().step_by(3) {
            let mut below = |limit: usize| usize::from(next()) % limit;
            let output = Output {
                size: (below(3) > 0).then(|| Size::Exact {
                    height: 1 + below(100),
                    width: 1 + below(100),
                }),
                interpolation: ["bilinear", "bicubic", "area", "nearest"][below(4)]
                    .parse()
                    .unwrap(),
                format: ["rgb", "bgr", "rgba", "gray"][below(4)].parse().unwrap(),
                dtype: ["uint8", "uint16", "float32"][below(3)].parse().ok(),
                layout: ["NHWC", "NCHW"][below(2)].parse().unwrap(),
                resampler: [Resampler::Fast, Resampler::Torch, Resampler::Pillow][below(3)],
                ..Output::default()
            };
            if output.check().is_err() {
                continue;
            }
            let geometry = geometry(&picture, orientation);
            let fresh = convert(&mut Converter::default(), &picture, &output, geometry);
            let again = convert(&mut used, &picture, &output, geometry);
            assert!(
                fresh == again,
                "{} {geometry:?} {output:?}",
                picture.pixel_format()
            );
        }
    }
}

#[test]
fn display_matrices_give_their_angle() {
    for (degrees, expected) in [
        (0, 0),
        (45, 45),
        (-100, -100),
        (90, 90),
        (170, 170),
        (-180, 180),
        (270, -90),
    ] {
        let (sin, cos) = f64::from(degrees).to_radians().sin_cos();
        let [sin, cos] = [sin, cos].map(|value| (value * 65536.0) as i32);
        let orientation =
            Orientation::from_display_matrix(&[cos, -sin, 0, sin, cos, 0, 0, 0, 1 << 30]);
        assert_eq!(
            (orientation.degrees(), orientation.mirrored),
            (expected, false)
        );
    }
    assert_eq!(
        Orientation::from_display_matrix(&[0; 9]),
        Orientation::default()
    );
}

#[test]
fn extreme_options_are_refused() {
    let geometry = Geometry {
        width: 64,
        height: 48,
        ..Geometry::default()
    };
    let kind = |size, crop| {
        Recipe::new(
            &Output {
                size,
                crop,
                ..Output::default()
            },
            geometry,
        )
        .unwrap_err()
        .kind()
    };
    assert_eq!(
        kind(Some(Size::ShortSide(0)), None),
        ErrorKind::InvalidArgument
    );
    assert_eq!(
        kind(Some(Size::ShortSide(usize::MAX)), None),
        ErrorKind::Limit
    );
    let crop = Crop {
        top: usize::MAX,
        left: 0,
        height: 2,
        width: 2,
    };
    assert_eq!(kind(None, Some(crop)), ErrorKind::InvalidArgument);
}
