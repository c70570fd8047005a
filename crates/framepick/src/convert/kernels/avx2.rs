//! The hottest loops in AVX2. Holding a `V3` proves that the processor has it.
//!
//! A vector is two lanes of 16 bytes, and unpacking, packing and shuffling stay within a lane.

use std::arch::x86_64::{__m128i, __m256i};
use std::ops::Range;

use bytemuck::{Pod, cast, pod_read_unaligned};
use pulp::x86::V3;

use super::{Fixed, LOW_BITS, Matrix, Plane, RgbRow, TILE, Table, TapPair, block_starts, portable};

/// Compiles `work` for AVX2. The `FnOnce` bound matters: a closure of another kind is called
/// through a shim that may not be inlined, and then each instruction becomes a call.
#[inline(always)]
pub(super) fn run(simd: V3, work: impl FnOnce()) {
    simd.vectorize(work);
}

#[inline(always)]
fn load<V: Pod>(bytes: &[u8], at: usize) -> V {
    pod_read_unaligned(&bytes[at..][..size_of::<V>()])
}

#[inline(always)]
fn store<V: Pod>(bytes: &mut [u8], at: usize, vector: V) {
    bytes[at..][..size_of::<V>()].copy_from_slice(bytemuck::bytes_of(&vector));
}

#[inline(always)]
fn splat(word: i16) -> __m256i {
    cast([word; 16])
}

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
                    store(pixels, 0, interleaved(self.0, self.rgb(y, u, v)));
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
pub(super) fn truncated_yuv(simd: V3, matrix: Matrix, yuv: [&[u8]; 3], mut into: RgbRow) {
    let width = yuv[0].len();
    if yuv[1].len() < width {
        Terms(simd, matrix).row::<16>(yuv, &mut into);
    } else {
        Terms(simd, matrix).row::<32>(yuv, &mut into);
    }
    portable::truncated_yuv(matrix, yuv, width & !1, into);
}

/// Sample `n` of a channel belongs at byte `3n + channel` of 48. Since 3 and 16 have no common
/// factor, one shuffle puts all 16 samples where they belong within their own third.
const fn spread(channel: usize) -> [[u8; 16]; 2] {
    let (mut order, mut n) = ([0; 16], 0);
    while n < 16 {
        order[(3 * n + channel) % 16] = n as u8;
        n += 1;
    }
    [order; 2]
}

/// Selects the bytes of a lane whose position leaves this remainder of 3.
const fn every_third(remainder: usize) -> [[u8; 16]; 2] {
    let (mut mask, mut at) = ([0; 16], remainder);
    while at < 16 {
        mask[at] = 255;
        at += 3;
    }
    [mask; 2]
}

#[inline(always)]
fn weave(simd: V3, first: __m256i, second: __m256i, third: __m256i) -> __m256i {
    let two = simd
        .avx2
        ._mm256_blendv_epi8(first, second, cast(const { every_third(1) }));
    simd.avx2
        ._mm256_blendv_epi8(two, third, cast(const { every_third(2) }))
}

#[inline(always)]
fn interleaved(simd: V3, [a, b, c]: [__m256i; 3]) -> [__m256i; 3] {
    let avx2 = simd.avx2;
    let a = avx2._mm256_shuffle_epi8(a, cast(const { spread(0) }));
    let b = avx2._mm256_shuffle_epi8(b, cast(const { spread(1) }));
    let c = avx2._mm256_shuffle_epi8(c, cast(const { spread(2) }));
    let thirds = [
        weave(simd, a, b, c),
        weave(simd, b, c, a),
        weave(simd, c, a, b),
    ];
    [
        avx2._mm256_permute2x128_si256::<0x20>(thirds[0], thirds[1]),
        avx2._mm256_permute2x128_si256::<0x30>(thirds[2], thirds[0]),
        avx2._mm256_permute2x128_si256::<0x31>(thirds[1], thirds[2]),
    ]
}

#[inline(always)]
pub(super) fn interleave3(simd: V3, [a, b, c]: [&[u8]; 3], into: &mut [u8]) {
    for x in block_starts(a.len(), 32) {
        store(
            into,
            3 * x,
            interleaved(simd, [load(a, x), load(b, x), load(c, x)]),
        );
    }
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
pub(super) fn transpose(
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

/// Works on `N` vectors of a row at once.
#[inline(always)]
pub(super) fn mix_bytes<const N: usize>(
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

/// `SPLIT` says whether the weights have high parts.
#[inline(always)]
pub(super) fn filter<const SPLIT: bool>(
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
                let (low, high) = (
                    cast([cast::<_, i32>(low); 8]),
                    cast([cast::<_, i32>(high); 8]),
                );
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
