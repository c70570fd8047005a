//! RGB by the equations of ITU-T H.273, for the matrices and ranges that libswscale misreads.
//!
//! These are rare, so one plain loop serves them all, and each chroma sample is simply repeated.

use framepick_ffmpeg::{Components, Packing, Picture};

use super::failure::Failure;
use super::job::Job;
use super::recipe::Route;
use super::sample::Sample;
use super::transfer::Transfer;

/// What a picture's three components are.
enum Coding {
    Gray,
    Rgb,
    Gbr,
    YCgCo,
    /// The lossless form, whose RGB has this many bits fewer than its samples.
    YCgCoR(u8),
    /// With the shares of red and blue in luma.
    YCbCr([f32; 2]),
    /// Luma is mixed from light, and not from signals.
    ConstantLuminance([f32; 2], Transfer),
    /// With Ct and Cp in L, which M has with the other sign, and in S.
    Ictcp([f32; 4], Transfer),
}

const BT2020_SHARES: [f32; 2] = [0.2627, 0.0593];
/// The inverses of ITU-R BT.2100's matrices.
const PQ_ICTCP: [f32; 4] = [0.008_609, 0.111_03, 0.560_031, -0.320_627];
const HLG_ICTCP: [f32; 4] = [0.015_719, 0.209_581, 1.021_271, -0.605_274];
const RGB_OF_LMS: [[f32; 3]; 3] = [
    [3.436_607, -2.506_452, 0.069_845],
    [-0.791_33, 1.983_6, -0.192_27],
    [-0.025_95, -0.098_914, 1.124_864],
];

/// `None` for a picture that the usual routes read rightly.
pub(super) fn if_needed(job: &Job) -> Result<Option<Picture>, Failure> {
    if job.picture.is_dolby_vision_only() {
        return Err(Failure::DolbyVision);
    }
    let Some(coding) = Coding::of(job)?.filter(|_| job.picture.has_integer_samples()) else {
        return Ok(None);
    };
    Ok(Some(match (job.needs_words(), job.wants_alpha()) {
        (false, false) => convert::<u8, 3>(job, &coding, Packing::Rgb8),
        (false, true) => convert::<u8, 4>(job, &coding, Packing::Rgba8),
        (true, false) => convert::<u16, 3>(job, &coding, Packing::Rgb16),
        (true, true) => convert::<u16, 4>(job, &coding, Packing::Rgba16),
    }?))
}

impl Coding {
    fn of(job: &Job) -> Result<Option<Self>, Failure> {
        let (model, tags) = (&job.model, job.picture.color());
        Ok(match model.components {
            Components::Gray => {
                let goes_direct = matches!(job.recipe.route, Route::Usual)
                    && job.tone_map.is_none()
                    && !job.wants_alpha()
                    && job.picture.rows(0).is_some();
                (job.is_limited_gray() && !goes_direct).then_some(Self::Gray)
            }
            // Older FFmpegs marked their 8-bit RGB in H.264 and HEVC as limited, though it is not.
            Components::Other if model.pixel_format == "gbrp" => None,
            Components::Other if model.pixel_format.starts_with("xyz") => None,
            // Beside any other matrix, the range was copied from a YUV input too.
            Components::Other => {
                ((tags.full_range, tags.matrix) == (Some(false), Some(0))).then_some(Self::Rgb)
            }
            Components::Yuv => Self::of_matrix(model.matrix_code, tags.primaries, tags.transfer)?,
        })
    }

    fn of_matrix(
        code: u8,
        primaries: Option<u8>,
        transfer: Option<u8>,
    ) -> Result<Option<Self>, Failure> {
        let derived = || {
            let refusal = Failure::Matrix("chroma-derived, without known primaries,");
            primaries.and_then(shares_of).ok_or(refusal)
        };
        let curve = || {
            let refusal = Failure::Matrix("of constant luminance, with this transfer curve,");
            Transfer::new(transfer).ok_or(refusal)
        };
        Ok(Some(match (code, transfer) {
            (0, _) => Self::Gbr,
            (8, _) => Self::YCgCo,
            (10, _) => Self::ConstantLuminance(BT2020_SHARES, curve()?),
            (11, _) => return Err(Failure::Matrix("SMPTE 2085")),
            (12, _) => Self::YCbCr(derived()?),
            (13, _) => Self::ConstantLuminance(derived()?, curve()?),
            (14, Some(16)) => Self::Ictcp(PQ_ICTCP, curve()?),
            (14, Some(18)) => Self::Ictcp(HLG_ICTCP, curve()?),
            (14, _) => return Err(Failure::Matrix("ICtCp, without PQ or HLG,")),
            (15, _) => return Err(Failure::Matrix("IPT-C2, which is Dolby Vision's,")),
            (16, _) => Self::YCgCoR(2),
            (17, _) => Self::YCgCoR(1),
            _ => return Ok(None),
        }))
    }

    /// From samples to signals, where 0 is black and 1 is white.
    fn rgb(&self, samples: [u16; 3], levels: Levels) -> [f32; 3] {
        let [a, b, c] = samples.map(|sample| levels.luma(sample.into()));
        let [_, u, v] = samples.map(|sample| f32::from(sample) - levels.neutral);
        let (cb, cr) = (u * levels.chroma_gain, v * levels.chroma_gain);
        match self {
            Self::Gray => [a; 3],
            Self::Rgb => [a, b, c],
            Self::Gbr => [c, a, b],
            // Its chroma is on the scale of luma.
            Self::YCgCo => [v - u, u, -u - v].map(|offset| a + offset * levels.gain),
            Self::YCgCoR(_) => {
                let mean = f32::from(samples[0]) - (u / 2.0).floor();
                let blue = mean - (v / 2.0).floor();
                [blue + v, mean + u, blue].map(|sample| levels.luma(sample))
            }
            Self::YCbCr([kr, kb]) => {
                let (red, blue) = (a + 2.0 * (1.0 - kr) * cr, a + 2.0 * (1.0 - kb) * cb);
                [red, (a - kr * red - kb * blue) / (1.0 - kr - kb), blue]
            }
            Self::ConstantLuminance([kr, kb], curve) => {
                let signal = |chroma: f32, share: f32| match chroma <= 0.0 {
                    true => a + 2.0 * chroma * curve.signal(1.0 - share),
                    false => a + 2.0 * chroma * (1.0 - curve.signal(share)),
                };
                let (red, blue) = (signal(cr, *kr), signal(cb, *kb));
                let green = curve.light(a) - kr * curve.light(red) - kb * curve.light(blue);
                [red, curve.signal(green / (1.0 - kr - kb)), blue]
            }
            Self::Ictcp([t_in_l, p_in_l, t_in_s, p_in_s], curve) => {
                let (long, short) = (t_in_l * cb + p_in_l * cr, t_in_s * cb + p_in_s * cr);
                let [l, m, s] = [long, -long, short].map(|offset| curve.light(a + offset));
                RGB_OF_LMS.map(|[x, y, z]| curve.signal(x * l + y * m + z * s))
            }
        }
    }
}

/// The shares of red and blue in luminance, for the primaries of this code.
fn shares_of(primaries: u8) -> Option<[f32; 2]> {
    Some(match primaries {
        1 => [0.2126, 0.0722],
        4 => [0.2990, 0.1146],
        5 => [0.2220, 0.0713],
        6 | 7 => [0.2124, 0.0866],
        8 => [0.2536, 0.0681],
        9 => BT2020_SHARES,
        11 => [0.2095, 0.0689],
        12 => [0.2290, 0.0793],
        22 => [0.2318, 0.0960],
        _ => return None,
    })
}

/// Where samples have their black, their white and their neutral chroma.
#[derive(Clone, Copy)]
struct Levels {
    black: f32,
    gain: f32,
    neutral: f32,
    chroma_gain: f32,
}

impl Levels {
    fn new(job: &Job, coding: &Coding) -> Self {
        let depth = i32::from(job.model.depth);
        let unit = match coding {
            Coding::YCgCoR(fewer) => 2_f32.powi(depth - 8 - i32::from(*fewer)),
            _ => 2_f32.powi(depth - 8),
        };
        let (black, span, chroma_span) = match job.model.full_range {
            true => (0.0, 256.0 * unit - 1.0, 256.0 * unit - 1.0),
            false => (16.0 * unit, 219.0 * unit, 224.0 * unit),
        };
        Self {
            black,
            gain: span.recip(),
            neutral: 2_f32.powi(depth - 1),
            chroma_gain: chroma_span.recip(),
        }
    }

    fn luma(self, sample: f32) -> f32 {
        (sample - self.black) * self.gain
    }
}

fn convert<T: Sample, const CHANNELS: usize>(
    job: &Job,
    coding: &Coding,
    packing: Packing,
) -> Result<Picture, Failure> {
    let (picture, levels) = (job.picture, Levels::new(job, coding));
    let (width, shift) = (picture.width(), job.model.chroma_shift.0);
    let alpha = if job.model.components == Components::Gray {
        1
    } else {
        3
    };
    let opaque = f32::from(u16::MAX >> (16 - job.model.depth));
    let mut rows = [(); 4].map(|()| vec![0; width]);
    let fill = |y, into: &mut [u8]| {
        for (component, row) in rows.iter_mut().enumerate() {
            picture.read_row(component, y, row);
        }
        let pixels = bytemuck::cast_slice_mut::<_, T>(into).chunks_exact_mut(CHANNELS);
        for (x, pixel) in pixels.take(width).enumerate() {
            let samples = [rows[0][x], rows[1][x >> shift], rows[2][x >> shift]];
            let [red, green, blue] = coding.rgb(samples, levels);
            let signals = [red, green, blue, f32::from(rows[alpha][x]) / opaque];
            for (value, signal) in pixel.iter_mut().zip(signals) {
                *value = T::from_f32(signal * T::MAX.to_f32());
            }
        }
    };
    Ok(Picture::from_rows(
        packing,
        (picture.height(), width),
        fill,
    )?)
}
