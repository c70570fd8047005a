//! From a row of a picture's components to a row of each output channel.

use std::ops::Range;

use super::deep::DeepYuv;
use super::kernels::{self, RgbRow, vectorized};
use super::matrix::Matrix;
use super::plane::Plane;
use super::sample::{Sample, each_sample};
use super::tone::{Signal, ToneMap};

/// What the planes hold, and what to make of them.
#[derive(Clone, Copy)]
pub(super) enum Color<'a> {
    /// They are the output channels already.
    Ready,
    /// 8-bit YUV, each product rounded down, as libswscale's shortcut for 4:2:0 and 4:2:2 does.
    TruncatedYuv(Matrix),
    /// 8-bit YUV, each sum rounded to nearest, as libswscale does for 4:4:4.
    RoundedYuv(Matrix),
    /// YUV of the given depth, to 16 bits.
    DeepYuv(Matrix, u8),
    /// Limited-range luma of the given depth, to grey.
    LimitedLuma(u8),
    /// Full-range grey of the given depth, to 16 bits.
    DeepGray(u8),
    /// RGB, to grey.
    GrayOfRgb,
    /// A picture that makes its own rows, and has no planes here.
    Whole(&'a DeepYuv<'a>),
    /// HDR, to RGB or, if the flag says so, to grey.
    ToneMapped(&'a ToneMap, Signal, bool),
}

impl Color<'_> {
    /// The planes that are read, and the channels that are made. Further planes pass through.
    pub(super) fn arity(self) -> (usize, usize) {
        match self {
            Self::Ready => (0, 0),
            Self::TruncatedYuv(_) | Self::RoundedYuv(_) | Self::DeepYuv(..) => (3, 3),
            Self::LimitedLuma(_) | Self::DeepGray(_) => (1, 1),
            Self::GrayOfRgb | Self::ToneMapped(.., true) => (3, 1),
            Self::ToneMapped(.., false) => (3, 3),
            Self::Whole(_) => (0, 3),
        }
    }

    /// The unused top bits of deep samples, where a resize may be as coarse as that of bytes.
    pub(super) fn spare_bits(self) -> u8 {
        match self {
            Self::ToneMapped(
                _,
                Signal::Yuv {
                    depth: depth @ 9..=12,
                    ..
                },
                _,
            ) => 16 - depth,
            _ => 0,
        }
    }

    /// Converts some columns of row `y`, which start on an even one. Only `TruncatedYuv` and
    /// `ToneMapped` take chroma rows that are half as long as the rest.
    pub(super) fn apply<T: Sample>(
        self,
        planes: &[Plane<T>],
        y: usize,
        columns: &Range<usize>,
        mut into: [&mut [T]; 3],
    ) {
        let from = rows_of(planes, y, columns);
        match self {
            Self::Whole(picture) => picture.row(y, columns, into),
            Self::ToneMapped(map, signal, to_gray) => {
                map.apply(&signal, from, into.each_mut().map(|row| &mut **row));
                let [first, green, blue] = into;
                if to_gray {
                    for ((first, &green), &blue) in first.iter_mut().zip(&*green).zip(&*blue) {
                        *first = gray_of([*first, green, blue]);
                    }
                }
            }
            Self::Ready => {}
            Self::TruncatedYuv(matrix) => {
                let into = RgbRow::Planes(into.map(bytemuck::cast_slice_mut));
                kernels::truncated_yuv(matrix, from.map(bytemuck::cast_slice), into);
            }
            Self::RoundedYuv(matrix) => {
                vectorized!(each_pixel(from, into, |yuv| rounded_yuv(matrix, yuv)))
            }
            Self::DeepYuv(matrix, depth) => {
                vectorized!(each_pixel(from, into, |yuv| deep_yuv(matrix, depth, yuv)))
            }
            // 298 / 256 is near enough to 255 / 219, and the product fits 16 bits.
            Self::LimitedLuma(8) => vectorized!(each_sample(from[0], into[0], |luma| {
                let above_black = luma.into().clamp(16, 235) - 16;
                T::wrap(((above_black * 298 + 128) >> 8).into())
            })),
            Self::LimitedLuma(depth) => {
                let unit = f32::from(1_u16 << (depth - 8));
                let (black, gain) = (16.0 * unit, T::MAX.to_f32() / (219.0 * unit));
                vectorized!(each_sample(from[0], into[0], |luma| T::from_f32(
                    (luma.to_f32() - black) * gain
                )));
            }
            // Repeating the top bits reaches 65535, and a shift gives the stream's value back.
            Self::DeepGray(depth) => vectorized!(each_sample(from[0], into[0], |gray| {
                let raised = gray.into().min(u16::MAX >> (16 - depth)) << (16 - depth);
                T::wrap((raised | raised >> 1 >> (depth - 1)).into())
            })),
            Self::GrayOfRgb => vectorized!(each_pixel(from, into, |rgb| [gray_of(rgb); 3])),
        }
    }
}

/// A row of the first three planes. It is empty for those that are missing.
pub(super) fn rows_of<'a, T: Sample>(
    planes: &[Plane<'a, T>],
    y: usize,
    columns: &Range<usize>,
) -> [&'a [T]; 3] {
    [0, 1, 2].map(|n| planes.get(n).map_or(&[][..], |plane| plane.row(y, columns)))
}

#[inline(always)]
fn each_pixel<T: Copy>(from: [&[T]; 3], into: [&mut [T]; 3], convert: impl Fn([T; 3]) -> [T; 3]) {
    let ([a, b, c], [red, green, blue]) = (from, into);
    let (from, into) = (a.iter().zip(b).zip(c), red.iter_mut().zip(green).zip(blue));
    for (((&a, &b), &c), ((red, green), blue)) in from.zip(into) {
        [*red, *green, *blue] = convert([a, b, c]);
    }
}

#[inline(always)]
fn rounded_yuv<T: Sample>(matrix: Matrix, [y, u, v]: [T; 3]) -> [T; 3] {
    let term =
        |sample: T, zero: i16, gain: i16| i32::from(sample.into() as i16 - zero) * i32::from(gain);
    let luma = term(y, matrix.black, matrix.luma) + 4096;
    // The shift left reproduces libswscale's wrap-around, far outside the legal colours.
    let finish = |chroma: i32| T::wrap(((luma + chroma) << 9 >> 22).clamp(0, 255) as u32);
    [
        finish(term(v, 128, matrix.v_in_red)),
        finish(term(u, 128, matrix.u_in_green) + term(v, 128, matrix.v_in_green)),
        finish(term(u, 128, matrix.u_in_blue)),
    ]
}

#[inline(always)]
fn deep_yuv<T: Sample>(matrix: Matrix, depth: u8, [y, u, v]: [T; 3]) -> [T; 3] {
    let unit = f32::from(1_u16 << (depth - 8));
    let term = |sample: T, zero: i16, gain: i16| {
        (sample.to_f32() - f32::from(zero) * unit) * (f32::from(gain) * 257.0 / 8192.0 / unit)
    };
    let luma = term(y, matrix.black, matrix.luma);
    [
        T::from_f32(luma + term(v, 128, matrix.v_in_red)),
        T::from_f32(luma + term(u, 128, matrix.u_in_green) + term(v, 128, matrix.v_in_green)),
        T::from_f32(luma + term(u, 128, matrix.u_in_blue)),
    ]
}

/// ITU-R BT.601 luma, with weights that add up to 65536.
#[inline(always)]
fn gray_of<T: Sample>([red, green, blue]: [T; 3]) -> T {
    let weigh = |sample: T, weight: u32| u32::from(sample.into()) * weight;
    T::wrap((weigh(red, 19_595) + weigh(green, 38_470) + weigh(blue, 7_471) + 32_768) >> 16)
}
