//! From YUV to RGB, and from planes to pixels.

use std::arch::x86_64::__m256i;

use bytemuck::cast;
use pulp::x86::V3;

use super::resize::splat;
use crate::convert::kernels::portable;
use crate::convert::kernels::rows::{DeepRow, RgbRow, block_starts, load, store};
use crate::convert::matrix::{ByteTable, Line, Matrix};

/// The word-sized arithmetic of `portable::truncated_yuv`.
#[derive(Clone, Copy)]
struct Terms(V3, Matrix);

impl Terms {
    #[inline(always)]
    fn term(self, words: __m256i, zero: i16, gain: i16) -> __m256i {
        let avx2 = self.0.avx2;
        let centred = avx2._mm256_slli_epi16::<3>(avx2._mm256_sub_epi16(words, splat(zero)));
        avx2._mm256_mulhi_epi16(centred, splat(gain))
    }

    #[inline(always)]
    fn luma(self, y: __m256i) -> __m256i {
        self.term(y, self.1.black, self.1.luma)
    }

    #[inline(always)]
    fn chroma(self, u: __m256i, v: __m256i) -> [__m256i; 3] {
        let matrix = self.1;
        let (u_in_green, v_in_green) = (
            self.term(u, 128, matrix.u_in_green),
            self.term(v, 128, matrix.v_in_green),
        );
        [
            self.term(v, 128, matrix.v_in_red),
            self.0.avx2._mm256_add_epi16(u_in_green, v_in_green),
            self.term(u, 128, matrix.u_in_blue),
        ]
    }

    /// The even and the odd bytes, as words.
    #[inline(always)]
    fn split(self, bytes: __m256i) -> (__m256i, __m256i) {
        let avx2 = self.0.avx2;
        (
            avx2._mm256_and_si256(bytes, splat(255)),
            avx2._mm256_srli_epi16::<8>(bytes),
        )
    }

    /// One channel of 32 pixels, from the terms of the even and the odd ones.
    #[inline(always)]
    fn join(self, luma: (__m256i, __m256i), even: __m256i, odd: __m256i) -> __m256i {
        const ALTERNATE: [u8; 16] = [0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15];
        let avx2 = self.0.avx2;
        let (even, odd) = (
            avx2._mm256_add_epi16(luma.0, even),
            avx2._mm256_add_epi16(luma.1, odd),
        );
        avx2._mm256_shuffle_epi8(avx2._mm256_packus_epi16(even, odd), cast([ALTERNATE; 2]))
    }

    /// Red, green and blue of 32 pixels, from `C` samples of each chroma.
    #[inline(always)]
    fn rgb<const C: usize>(self, y: &[u8; 32], u: &[u8; C], v: &[u8; C]) -> [__m256i; 3] {
        let avx2 = self.0.avx2;
        let (even, odd) = if C == 16 {
            let u = avx2._mm256_cvtepu8_epi16(load(u, 0));
            let shared = self.chroma(u, avx2._mm256_cvtepu8_epi16(load(v, 0)));
            (shared, shared)
        } else {
            let (u, v) = (self.split(load(u, 0)), self.split(load(v, 0)));
            (self.chroma(u.0, v.0), self.chroma(u.1, v.1))
        };
        let y = self.split(load(y, 0));
        let luma = (self.luma(y.0), self.luma(y.1));
        [
            self.join(luma, even[0], odd[0]),
            self.join(luma, even[1], odd[1]),
            self.join(luma, even[2], odd[2]),
        ]
    }

    /// Converts the whole blocks from the even pixel `x` onwards.
    #[inline(always)]
    fn blocks<const C: usize>(self, [y, u, v]: [&[u8]; 3], x: usize, into: &mut RgbRow) {
        let [u, v] = [&u[x * C / 32..], &v[x * C / 32..]];
        let chroma = u.as_chunks::<C>().0.iter().zip(v.as_chunks::<C>().0);
        let yuv = y[x..].as_chunks().0.iter().zip(chroma);
        match into {
            RgbRow::Planes([red, green, blue]) => {
                let red = red[x..].as_chunks_mut::<32>().0.iter_mut();
                let into = red
                    .zip(green[x..].as_chunks_mut::<32>().0)
                    .zip(blue[x..].as_chunks_mut::<32>().0);
                for ((y, (u, v)), ((red, green), blue)) in yuv.zip(into) {
                    [*red, *green, *blue] = cast(self.rgb(y, u, v));
                }
            }
            RgbRow::Pixels(pixels) => {
                for ((y, (u, v)), pixels) in yuv.zip(pixels[3 * x..].as_chunks_mut::<96>().0) {
                    store(pixels, 0, interleaved::<1>(self.0, self.rgb(y, u, v)));
                }
            }
        }
    }

    #[inline(always)]
    fn row<const C: usize>(self, yuv: [&[u8]; 3], into: &mut RgbRow) {
        self.blocks::<C>(yuv, 0, into);
        let even = yuv[0].len() & !1;
        if !even.is_multiple_of(32) {
            self.blocks::<C>(yuv, even - 32, into);
        }
    }
}

#[inline(always)]
pub(in crate::convert) fn truncated_yuv(
    simd: V3,
    matrix: Matrix,
    yuv: [&[u8]; 3],
    mut into: RgbRow,
) {
    let width = yuv[0].len();
    if yuv[1].len() < width {
        Terms(simd, matrix).row::<16>(yuv, &mut into);
    } else {
        Terms(simd, matrix).row::<32>(yuv, &mut into);
    }
    portable::truncated_yuv(matrix, yuv, width & !1, into);
}

/// Sample `n` of a channel belongs at place `3n + channel` of three lanes. Since 3 is no factor of
/// a lane's length, one shuffle puts all its samples where they belong within their own third.
const fn spread(size: usize, channel: usize) -> [[u8; 16]; 2] {
    let (mut order, mut at) = ([0; 16], 0);
    while at < 16 {
        order[((3 * (at / size) + channel) * size + at % size) % 16] = at as u8;
        at += 1;
    }
    [order; 2]
}

/// Selects the samples of a lane whose position leaves this remainder of 3.
const fn every_third(size: usize, remainder: usize) -> [[u8; 16]; 2] {
    let (mut mask, mut at) = ([0; 16], 0);
    while at < 16 {
        mask[at] = if at / size % 3 == remainder { 255 } else { 0 };
        at += 1;
    }
    [mask; 2]
}

#[inline(always)]
fn weave<const SIZE: usize>(simd: V3, first: __m256i, second: __m256i, third: __m256i) -> __m256i {
    let two = simd
        .avx2
        ._mm256_blendv_epi8(first, second, cast(const { every_third(SIZE, 1) }));
    simd.avx2
        ._mm256_blendv_epi8(two, third, cast(const { every_third(SIZE, 2) }))
}

/// `SIZE` is the bytes in a sample: 1 or 2.
#[inline(always)]
fn interleaved<const SIZE: usize>(simd: V3, [a, b, c]: [__m256i; 3]) -> [__m256i; 3] {
    let avx2 = simd.avx2;
    let a = avx2._mm256_shuffle_epi8(a, cast(const { spread(SIZE, 0) }));
    let b = avx2._mm256_shuffle_epi8(b, cast(const { spread(SIZE, 1) }));
    let c = avx2._mm256_shuffle_epi8(c, cast(const { spread(SIZE, 2) }));
    // By the channel that each starts with.
    let woven = [
        weave::<SIZE>(simd, a, b, c),
        weave::<SIZE>(simd, b, c, a),
        weave::<SIZE>(simd, c, a, b),
    ];
    let thirds = [woven[0], woven[16 / SIZE % 3], woven[32 / SIZE % 3]];
    [
        avx2._mm256_permute2x128_si256::<0x20>(thirds[0], thirds[1]),
        avx2._mm256_permute2x128_si256::<0x30>(thirds[2], thirds[0]),
        avx2._mm256_permute2x128_si256::<0x31>(thirds[1], thirds[2]),
    ]
}

#[inline(always)]
pub(in crate::convert) fn interleave3<const SIZE: usize>(
    simd: V3,
    [a, b, c]: [&[u8]; 3],
    into: &mut [u8],
) {
    for x in block_starts(a.len(), 32) {
        store(
            into,
            3 * x,
            interleaved::<SIZE>(simd, [load(a, x), load(b, x), load(c, x)]),
        );
    }
}

/// The arithmetic of `portable::deep_bytes`.
#[derive(Clone, Copy)]
struct Deep(V3, ByteTable, u8);

impl Deep {
    /// 16 samples of one chroma, as bytes in words.
    #[inline(always)]
    fn chroma(self, rows: [__m256i; 4], weights: [i16; 4]) -> __m256i {
        let (avx2, bits) = (self.0.avx2, i32::from(self.2) + 4);
        let (upper, lower) = (
            cast([[weights[0], weights[1]]; 8]),
            cast([[weights[2], weights[3]]; 8]),
        );
        let mut halves = [
            (
                avx2._mm256_unpacklo_epi16(rows[0], rows[1]),
                avx2._mm256_unpacklo_epi16(rows[2], rows[3]),
            ),
            (
                avx2._mm256_unpackhi_epi16(rows[0], rows[1]),
                avx2._mm256_unpackhi_epi16(rows[2], rows[3]),
            ),
        ];
        for (above, below) in &mut halves {
            let sum = avx2._mm256_add_epi32(
                avx2._mm256_madd_epi16(*above, upper),
                avx2._mm256_madd_epi16(*below, lower),
            );
            *above = avx2._mm256_srav_epi32(sum, cast([bits - 1; 8]));
        }
        // The last bit is dropped by averaging with zero, which rounds.
        let doubled = avx2._mm256_packus_epi32(halves[0].0, halves[1].0);
        avx2._mm256_min_epu16(avx2._mm256_avg_epu16(doubled, splat(0)), splat(255))
    }

    /// Leaves out the line's zero.
    #[inline(always)]
    fn sloped(self, line: Line, x: __m256i) -> __m256i {
        let avx2 = self.0.avx2;
        avx2._mm256_add_epi16(
            avx2._mm256_mullo_epi16(x, splat(line.whole)),
            avx2._mm256_mulhi_epi16(x, splat(line.fraction)),
        )
    }

    #[inline(always)]
    fn luma(self, words: __m256i) -> __m256i {
        let avx2 = self.0.avx2;
        avx2._mm256_mulhrs_epi16(
            avx2._mm256_min_epu16(words, splat(1 << self.2)),
            splat(1 << (23 - self.2)),
        )
    }

    /// One channel of 32 pixels.
    #[inline(always)]
    fn channel(self, luma: [__m256i; 2], sloped: __m256i, zero: i16) -> __m256i {
        let (avx2, table) = (self.0.avx2, self.1);
        let offsets = avx2._mm256_add_epi16(sloped, splat(table.before.wrapping_sub(zero)));
        let mut places = [
            avx2._mm256_add_epi16(luma[0], avx2._mm256_unpacklo_epi16(offsets, offsets)),
            avx2._mm256_add_epi16(luma[1], avx2._mm256_unpackhi_epi16(offsets, offsets)),
        ];
        for place in &mut places {
            let gained = avx2._mm256_mulhi_epi16(*place, splat(table.gain));
            *place =
                avx2._mm256_add_epi16(avx2._mm256_add_epi16(*place, splat(table.after)), gained);
        }
        avx2._mm256_packus_epi16(places[0], places[1])
    }

    #[inline(always)]
    fn rgb(self, [first, last]: [__m256i; 2], u: __m256i, v: __m256i) -> [__m256i; 3] {
        let (avx2, [v_in_red, u_in_blue, u_in_green, v_in_green]) = (self.0.avx2, self.1.chroma);
        // In the order that unpacking leaves chroma in.
        let luma = [
            self.luma(avx2._mm256_permute2x128_si256::<0x20>(first, last)),
            self.luma(avx2._mm256_permute2x128_si256::<0x31>(first, last)),
        ];
        let green = avx2._mm256_add_epi16(self.sloped(u_in_green, u), self.sloped(v_in_green, v));
        [
            self.channel(luma, self.sloped(v_in_red, v), v_in_red.zero),
            self.channel(luma, green, u_in_green.zero + v_in_green.zero),
            self.channel(luma, self.sloped(u_in_blue, u), u_in_blue.zero),
        ]
    }
}

#[inline(always)]
pub(in crate::convert) fn deep_bytes(simd: V3, table: ByteTable, row: DeepRow, mut into: RgbRow) {
    let (deep, width) = (Deep(simd, table, row.depth), row.luma.len());
    let mut chroma: [[&[u8]; 4]; 2] = [[&[]; 4]; 2];
    for (bytes, words) in chroma
        .as_flattened_mut()
        .iter_mut()
        .zip(row.chroma.as_flattened())
    {
        *bytes = &bytemuck::cast_slice(words)[..width];
    }
    let [u, v] = chroma;
    for x in block_starts(width, 32) {
        let u = deep.chroma(
            [load(u[0], x), load(u[1], x), load(u[2], x), load(u[3], x)],
            row.weights,
        );
        let v = deep.chroma(
            [load(v[0], x), load(v[1], x), load(v[2], x), load(v[3], x)],
            row.weights,
        );
        let rgb = deep.rgb(load(bytemuck::cast_slice(row.luma), 2 * x), u, v);
        match &mut into {
            RgbRow::Planes(planes) => (0..3).for_each(|n| store(planes[n], x, rgb[n])),
            RgbRow::Pixels(pixels) => store(pixels, 3 * x, interleaved::<1>(simd, rgb)),
        }
    }
}
