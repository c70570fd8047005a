//! Colour tags and their names.

use crate::{static_name, sys};

/// How a stream or a picture describes its colours. The numbers are ITU-T H.273 code points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ColorTags {
    /// Whether samples use the full range.
    pub full_range: Option<bool>,
    /// Matrix coefficients.
    pub matrix: Option<u8>,
    /// Colour primaries.
    pub primaries: Option<u8>,
    /// Transfer characteristics.
    pub transfer: Option<u8>,
}

impl ColorTags {
    pub(crate) fn new(
        range: sys::AVColorRange,
        matrix: sys::AVColorSpace,
        primaries: sys::AVColorPrimaries,
        transfer: sys::AVColorTransferCharacteristic,
    ) -> Self {
        let stated = range != sys::AVColorRange::UNSPECIFIED;
        let tags = Self {
            full_range: stated.then_some(range == sys::AVColorRange::JPEG),
            matrix: matrix.0.try_into().ok(),
            primaries: primaries.0.try_into().ok(),
            transfer: transfer.0.try_into().ok(),
        };
        tags.or(Self::default())
    }

    /// These tags, with `other`'s where they are unspecified.
    pub fn or(self, other: Self) -> Self {
        const UNSPECIFIED: u8 = 2;
        let pick = |own: Option<u8>, other| own.filter(|&code| code != UNSPECIFIED).or(other);
        Self {
            full_range: self.full_range.or(other.full_range),
            matrix: pick(self.matrix, other.matrix),
            primaries: pick(self.primaries, other.primaries),
            transfer: pick(self.transfer, other.transfer),
        }
    }

    /// The matrix to read YUV with. HDR that names none has BT.2100's, unless its primaries are
    /// BT.709's, and other video has BT.601's.
    pub(crate) fn yuv_matrix(self, is_subsampled: bool) -> u8 {
        match (self.matrix, self.transfer, self.primaries) {
            // GBR cannot be subsampled: an encoder has copied that tag from its RGB input.
            (Some(0), ..) if !is_subsampled => 0,
            (Some(code @ (1 | 4..=17)), ..) => code,
            (_, Some(16 | 18), Some(1)) => 1,
            (_, Some(16 | 18), _) => 9,
            _ => 6,
        }
    }

    /// FFmpeg's names for the range, the matrix, the primaries and the transfer, in that order.
    pub fn names(self) -> [Option<&'static str>; 4] {
        // SAFETY: each function checks its argument and returns null or a static string.
        unsafe {
            [
                self.full_range.map(|full| if full { "pc" } else { "tv" }),
                self.matrix.and_then(|code| {
                    static_name(sys::av_color_space_name(sys::AVColorSpace(code.into())))
                }),
                self.primaries.and_then(|code| {
                    static_name(sys::av_color_primaries_name(sys::AVColorPrimaries(
                        code.into(),
                    )))
                }),
                self.transfer.and_then(|code| {
                    let code = sys::AVColorTransferCharacteristic(code.into());
                    static_name(sys::av_color_transfer_name(code))
                }),
            ]
        }
    }
}

/// The peak in cd/m² by the bytes of an `AVContentLightMetadata`, or else by those of an
/// `AVMasteringDisplayMetadata`. Either may be empty, and may hold zero for unknown.
pub(crate) fn peak_light(content: &[u8], display: &[u8]) -> Option<u32> {
    let word = |bytes: &[u8], at: usize| {
        Some(u32::from_ne_bytes(*bytes.as_chunks().0.get(at)?)).filter(|&word| word > 0)
    };
    // The greatest luminance is a fraction after nine others, and a flag says whether it is set.
    let mastered = || word(display, 21).and(word(display, 18)?.checked_div(word(display, 19)?));
    word(content, 0).or_else(mastered).filter(|&peak| peak > 0)
}
