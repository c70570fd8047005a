//! FFmpeg's names for planar pixel formats, and its form of fractions.

/// Which planes a picture has, and how they are subsampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Planes {
    Gray,
    Yuv420,
    Yuv422,
    Yuv440,
    Yuv444,
    Gbr,
}

impl Planes {
    pub fn name(self, bit_depth: u32) -> Option<&'static str> {
        let [eight, ten, twelve] = match self {
            Self::Gray => ["gray", "gray10le", "gray12le"],
            Self::Yuv420 => ["yuv420p", "yuv420p10le", "yuv420p12le"],
            Self::Yuv422 => ["yuv422p", "yuv422p10le", "yuv422p12le"],
            Self::Yuv440 => ["yuv440p", "yuv440p10le", "yuv440p12le"],
            Self::Yuv444 => ["yuv444p", "yuv444p10le", "yuv444p12le"],
            Self::Gbr => ["gbrp", "gbrp10le", "gbrp12le"],
        };
        match bit_depth {
            8 => Some(eight),
            10 => Some(ten),
            12 => Some(twelve),
            _ => None,
        }
    }
}

/// A positive fraction in lowest terms.
pub(crate) fn fraction(numerator: u64, denominator: u64) -> Option<(u32, u32)> {
    if numerator == 0 || denominator == 0 {
        return None;
    }
    let (mut divisor, mut remainder) = (numerator, denominator);
    while remainder != 0 {
        (divisor, remainder) = (remainder, divisor % remainder);
    }
    Some((
        (numerator / divisor).try_into().ok()?,
        (denominator / divisor).try_into().ok()?,
    ))
}
