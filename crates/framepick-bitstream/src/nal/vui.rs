//! The start of the video usability information, which H.264 and HEVC spell alike.

use crate::PictureFormat;
use crate::bits::Bits;
use crate::pixel_format::fraction;

/// The pixel aspects for `aspect_ratio_idc` 1 to 16.
#[rustfmt::skip]
const ASPECTS: [(u32, u32); 16] = [
    (1, 1), (12, 11), (10, 11), (16, 11), (40, 33), (24, 11), (20, 11), (32, 11),
    (80, 33), (18, 11), (15, 11), (64, 33), (160, 99), (4, 3), (3, 2), (2, 1),
];

/// How samples are to be interpreted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Signal {
    pub pixel_aspect: Option<(u32, u32)>,
    pub full_range: Option<bool>,
    pub primaries: Option<u8>,
    pub transfer: Option<u8>,
    pub matrix: Option<u8>,
    pub frame_rate: Option<(u32, u32)>,
}

impl Signal {
    /// Reads up to and including the chroma location. The frame rate comes later.
    pub fn parse(bits: &mut Bits) -> Option<Self> {
        let mut signal = Self::default();
        if bits.flag()? {
            signal.pixel_aspect = match bits.read(8)? as usize {
                0 => None,
                255 => fraction(bits.read(16)?.into(), bits.read(16)?.into()),
                code => ASPECTS.get(code - 1).copied(),
            };
        }
        bits.skip_optional(1)?; // overscan
        if bits.flag()? {
            bits.skip(3)?; // video_format
            signal.full_range = Some(bits.flag()?);
            if bits.flag()? {
                signal.primaries = Some(bits.byte()?);
                signal.transfer = Some(bits.byte()?);
                signal.matrix = Some(bits.byte()?);
            }
        }
        if bits.flag()? {
            bits.skip_codes(2)?; // chroma location
        }
        Some(signal)
    }

    pub fn is_rgb(&self) -> bool {
        self.matrix == Some(0)
    }

    pub fn format(&self, (width, height): (u32, u32), pixel_format: &'static str) -> PictureFormat {
        let Self {
            pixel_aspect,
            full_range,
            primaries,
            transfer,
            matrix,
            frame_rate,
        } = *self;
        PictureFormat {
            width,
            height,
            pixel_format,
            full_range,
            matrix,
            primaries,
            transfer,
            pixel_aspect,
            frame_rate,
        }
    }

    /// Reads a cropping window, counted in `units` of pixels, and applies it to `size`.
    pub fn crop(bits: &mut Bits, size: (u32, u32), units: (u32, u32)) -> Option<(u32, u32)> {
        if !bits.flag()? {
            return Some(size);
        }
        let mut side = |length: u32, unit: u32| {
            let margins = bits.ue()?.checked_add(bits.ue()?)?.checked_mul(unit)?;
            length.checked_sub(margins).filter(|&left| left > 0)
        };
        Some((side(size.0, units.0)?, side(size.1, units.1)?))
    }
}
