//! From the planes of HDR to its signals of red, green and blue.

use framepick_ffmpeg::SampleModel;

use crate::convert::matrix::chroma_gains;
use crate::convert::sample::Sample;

/// The pixels that are worked on at once.
pub(super) const CHUNK: usize = 128;

/// How three planes give red, green and blue signals from 0 to 1.
#[derive(Clone, Copy)]
pub(in crate::convert) enum Signal {
    Rgb,
    Yuv {
        depth: u8,
        black: f32,
        neutral: f32,
        luma: f32,
        /// V in red, U in blue, U in green and V in green.
        chroma: [f32; 4],
    },
}

impl Signal {
    pub(in crate::convert) fn yuv(model: &SampleModel) -> Self {
        let unit = f32::from(1_u16 << (model.depth - 8));
        let (black, span, chroma_span) = if model.full_range {
            (0.0, 256.0 * unit - 1.0, 256.0 * unit - 1.0)
        } else {
            (16.0 * unit, 219.0 * unit, 255.0 * unit)
        };
        Self::Yuv {
            depth: model.depth,
            black,
            neutral: 128.0 * unit,
            luma: 1.0 / span,
            chroma: chroma_gains(model).map(|gain| gain as f32 / 65536.0 / chroma_span),
        }
    }

    /// Chroma may be half as long as luma.
    #[inline(always)]
    pub(super) fn read<T: Sample>(self, [a, b, c]: [&[T]; 3], into: &mut [[f32; CHUNK]; 3]) {
        let [red, green, blue] = into;
        let count = a.len().min(CHUNK);
        let Self::Yuv {
            black,
            neutral,
            luma,
            chroma,
            ..
        } = self
        else {
            for (from, into) in [(a, red), (b, green), (c, blue)] {
                for (&sample, into) in from.iter().zip(into) {
                    *into = sample.to_f32() * (1.0 / T::MAX.to_f32());
                }
            }
            return;
        };
        let terms = |u: T, v: T| {
            let (u, v, dark) = (u.to_f32() - neutral, v.to_f32() - neutral, -black * luma);
            [
                v.mul_add(chroma[0], dark),
                u.mul_add(chroma[2], v.mul_add(chroma[3], dark)),
                u.mul_add(chroma[1], dark),
            ]
        };
        if b.len() < a.len() {
            let (red, green, blue) = (
                red.as_chunks_mut().0,
                green.as_chunks_mut().0,
                blue.as_chunks_mut().0,
            );
            for x in 0..b.len().min(c.len()).min(CHUNK / 2) {
                let [r, g, b] = terms(b[x], c[x]);
                (red[x], green[x], blue[x]) = ([r; 2], [g; 2], [b; 2]);
            }
        } else {
            for x in 0..count.min(b.len()).min(c.len()) {
                [red[x], green[x], blue[x]] = terms(b[x], c[x]);
            }
        }
        for x in 0..count {
            let y = a[x].to_f32();
            (red[x], green[x], blue[x]) = (
                y.mul_add(luma, red[x]),
                y.mul_add(luma, green[x]),
                y.mul_add(luma, blue[x]),
            );
        }
    }
}
