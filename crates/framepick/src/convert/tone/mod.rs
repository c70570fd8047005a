//! From PQ and HLG to SDR BT.709.
//!
//! ```text
//! signal --EOTF--> light --BT.2390's roll-off--> BT.709's primaries --BT.1886--> signal
//! ```
//!
//! HLG is first shown on BT.2100's reference display. The roll-off follows the brightest channel
//! and scales all three alike, which keeps hues. Curves are polynomials in the square root of
//! light, where they are smooth, so that a pixel takes no table, power or division.

pub(super) mod curves;
mod signal;

use curves::{PQ_PEAK, Polynomial, RollOff, hlg_scene, pq_light, pq_signal};
use framepick_ffmpeg::ColorTags;
use signal::CHUNK;
pub(super) use signal::Signal;

use super::kernels::vectorized;
use super::sample::{Sample, each_sample};

/// The cd/m² that become SDR's white: HDR reference white, by ITU-R BT.2408.
const WHITE: f64 = 203.0;
/// The peak of HLG's reference display, and of PQ that states none.
const USUAL_PEAK: u32 = 1000;
/// Times its argument, this is BT.1886's inverse for the root of light, to 0.4% of white.
const TO_SIGNAL: Polynomial<5> =
    Polynomial([1.794_706, -3.641_574, 7.771_71, -7.827_263, 2.906_494]);

/// A transfer curve of high dynamic range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hdr {
    Pq,
    Hlg,
}

impl Hdr {
    pub(crate) fn of(tags: ColorTags) -> Option<Self> {
        match tags.transfer? {
            16 => Some(Self::Pq),
            18 => Some(Self::Hlg),
            _ => None,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Pq => "PQ",
            Self::Hlg => "HLG",
        }
    }
}

/// Everything that a tone map depends on.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Grade {
    hdr: Hdr,
    primaries: Option<u8>,
    /// In cd/m².
    peak: u32,
}

impl Grade {
    /// None for SDR. `peak` is the stream's own claim.
    pub(super) fn of(tags: ColorTags, peak: Option<u32>) -> Option<Self> {
        let hdr = Hdr::of(tags)?;
        let peak = peak.filter(|_| hdr == Hdr::Pq).unwrap_or(USUAL_PEAK);
        Some(Self {
            hdr,
            primaries: tags.primaries,
            peak,
        })
    }
}

pub(super) struct ToneMap {
    pub(super) grade: Grade,
    curves: Curves,
}

#[derive(Clone, Copy)]
struct Curves {
    /// The highest signal.
    top: f32,
    /// PQ: the root of light, over the signal.
    pq: Polynomial<6>,
    /// HLG: how the root of scene light leaves its straight part, and the display's gain by the
    /// octaves of luminance.
    hlg: (Polynomial<4>, Polynomial<4>),
    /// Where the roll-off starts: as a signal for PQ, and as a root of light for HLG.
    knee: f32,
    /// What the roll-off takes away, over the distance from the knee.
    roll_off: Polynomial<5>,
    gamut: [[f32; 3]; 3],
}

/// The root of HLG's scene light over its signal, up to a signal of a half.
const HLG_SLOPE: f64 = 0.577_350_269;
/// Below this many octaves of luminance, HLG's gain stays the same.
const DARKEST: f32 = -16.0;

impl ToneMap {
    pub(super) fn new(grade: Grade) -> Self {
        let peak = f64::from(grade.peak).clamp(WHITE, PQ_PEAK);
        let (root, roll_off) = (
            |light: f64| (light / WHITE).sqrt(),
            RollOff::new(peak, WHITE),
        );
        let (knee, end, light): (f64, f64, fn(f64) -> f64) = match grade.hdr {
            Hdr::Pq => (pq_signal(roll_off.knee()), pq_signal(peak), pq_light),
            Hdr::Hlg => (root(roll_off.knee()), root(peak), |root| {
                root * root * WHITE
            }),
        };
        let loss = |past: f64| (roll_off.gain(light(knee + past)).sqrt() - 1.0) / past;
        let bend = |past: f64| (hlg_scene(0.5 + past).sqrt() / (0.5 + past) - HLG_SLOPE) / past;
        let curves = Curves {
            top: if grade.hdr == Hdr::Pq {
                end as f32
            } else {
                1.0
            },
            pq: Polynomial::through(0.02, pq_signal(peak), |signal| {
                root(pq_light(signal)) / signal
            }),
            hlg: (
                Polynomial::through(0.0, 0.5, bend),
                // A system gamma of 1.2.
                Polynomial::through(DARKEST.into(), 0.0, |octaves| {
                    root(peak * (0.2 * octaves).exp2())
                }),
            ),
            knee: knee as f32,
            roll_off: if peak > WHITE {
                Polynomial::through(0.0, end - knee, loss)
            } else {
                Polynomial([0.0; 5])
            },
            gamut: to_bt709(grade.primaries),
        };
        Self { grade, curves }
    }

    pub(super) fn apply<T: Sample>(
        &self,
        signal: &Signal,
        from: [&[T]; 3],
        mut into: [&mut [T]; 3],
    ) {
        let (width, halved) = (from[0].len(), usize::from(from[1].len() < from[0].len()));
        let (signal, curves, mut signals) = (*signal, self.curves, [[0.0; CHUNK]; 3]);
        for start in (0..width).step_by(CHUNK) {
            let end = width.min(start + CHUNK);
            let chroma = start >> halved..(end + halved) >> halved;
            let from = [
                &from[0][start..end],
                &from[1][chroma.clone()],
                &from[2][chroma],
            ];
            vectorized!(signal.read(from, &mut signals));
            match self.grade.hdr {
                Hdr::Pq => vectorized!(each_pixel(
                    &mut signals,
                    #[inline(always)]
                    |rgb| curves.pq_roots(rgb)
                )),
                Hdr::Hlg => vectorized!(each_pixel(
                    &mut signals,
                    #[inline(always)]
                    |rgb| curves.hlg_roots(rgb)
                )),
            }
            vectorized!(each_pixel(
                &mut signals,
                #[inline(always)]
                |rgb| curves.bt709_roots(rgb)
            ));
            for (roots, into) in signals.iter().zip(&mut into) {
                vectorized!(each_sample(roots, &mut into[start..end], |root| {
                    T::from_f32(root * T::MAX.to_f32() * TO_SIGNAL.at(root))
                }));
            }
        }
    }
}

impl Curves {
    /// From signals to the roots of light, rolled off, where 1 is white.
    #[inline(always)]
    fn pq_roots(&self, [r, g, b]: [f32; 3]) -> [f32; 3] {
        let [r, g, b] = [
            within(r, self.top),
            within(g, self.top),
            within(b, self.top),
        ];
        let gain = self.gain(r, g, b);
        [
            r * gain * self.pq.at(r),
            g * gain * self.pq.at(g),
            b * gain * self.pq.at(b),
        ]
    }

    #[inline(always)]
    fn hlg_roots(&self, [r, g, b]: [f32; 3]) -> [f32; 3] {
        let [r, g, b] = [self.scene_root(r), self.scene_root(g), self.scene_root(b)];
        let luminance = (0.2627 * r).mul_add(r, (0.678 * g).mul_add(g, 0.0593 * b * b));
        // A float's bits are its logarithm, to within 0.043.
        let octaves = (luminance.to_bits() as i32 as f32).mul_add(1.0 / 8_388_608.0, 0.043 - 127.0);
        let display = self.hlg.1.at(larger(octaves, DARKEST));
        let [r, g, b] = [r * display, g * display, b * display];
        let gain = self.gain(r, g, b);
        [r * gain, g * gain, b * gain]
    }

    #[inline(always)]
    fn scene_root(&self, signal: f32) -> f32 {
        let signal = within(signal, self.top);
        let past = larger(signal - 0.5, 0.0);
        signal * past.mul_add(self.hlg.0.at(past), HLG_SLOPE as f32)
    }

    #[inline(always)]
    fn gain(&self, r: f32, g: f32, b: f32) -> f32 {
        let past = larger(larger(r, g), larger(b, self.knee)) - self.knee;
        past.mul_add(self.roll_off.at(past), 1.0)
    }

    /// Colours outside BT.709 are clipped, as in ITU-R BT.2407's first method.
    #[inline(always)]
    fn bt709_roots(&self, [r, g, b]: [f32; 3]) -> [f32; 3] {
        let (r, g, b) = (r * r, g * g, b * b);
        let mut roots = [0.0; 3];
        for (root, [x, y, z]) in roots.iter_mut().zip(self.gamut) {
            *root = within(x.mul_add(r, y.mul_add(g, z * b)), 1.0).sqrt();
        }
        roots
    }
}

/// For light in the primaries of this ITU-T H.273 code. HDR that names none has BT.2020's.
fn to_bt709(primaries: Option<u8>) -> [[f32; 3]; 3] {
    match primaries {
        None | Some(9) => [
            [1.6605, -0.5876, -0.0729],
            [-0.1246, 1.1329, -0.0083],
            [-0.0182, -0.1006, 1.1188],
        ],
        Some(11 | 12) => [
            [1.2249, -0.2249, 0.0],
            [-0.0421, 1.0421, 0.0],
            [-0.0196, -0.0786, 1.0982],
        ],
        Some(_) => [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
    }
}

#[inline(always)]
fn each_pixel([red, green, blue]: &mut [[f32; CHUNK]; 3], change: impl Fn([f32; 3]) -> [f32; 3]) {
    for x in 0..CHUNK {
        [red[x], green[x], blue[x]] = change([red[x], green[x], blue[x]]);
    }
}

/// One instruction, which `f32::max` is not.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn within(value: f32, top: f32) -> f32 {
    larger(if value < top { value } else { top }, 0.0)
}
