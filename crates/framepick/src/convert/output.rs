//! The options that describe returned frames.

use std::str::FromStr;

use crate::error::{Error, Result, choose};

/// The form in which frames are returned. The default is full-size RGB bytes, pixel by pixel.
///
/// The stream's rotation and mirroring are applied first, then `crop`, then `size`.
///
/// ```
/// use framepick::{Layout, Output, Size};
///
/// let mut output = Output::default();
/// output.size = Some(Size::ShortSide(224));
/// output.layout = Layout::Nchw;
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The size to resize to.
    pub size: Option<Size>,
    /// How to resize.
    pub interpolation: Interpolation,
    /// The part of the frame to keep.
    pub crop: Option<Crop>,
    /// The channels and their order.
    pub format: Format,
    /// The type of each value.
    pub dtype: Dtype,
    /// The order of the axes.
    pub layout: Layout,
}

/// The size of returned frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// This size, whatever the proportions of the frame.
    Exact {
        /// Height in pixels.
        height: usize,
        /// Width in pixels.
        width: usize,
    },
    /// The shorter side gets this length. The longer keeps the proportions, to the nearest pixel.
    ShortSide(usize),
}

/// A rectangle of the frame as it is shown, so after rotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crop {
    /// The first row kept.
    pub top: usize,
    /// The first column kept.
    pub left: usize,
    /// The number of rows kept.
    pub height: usize,
    /// The number of columns kept.
    pub width: usize,
}

/// A resizing filter. All but `Nearest` are antialiased, as Pillow's are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Interpolation {
    /// A triangle filter.
    #[default]
    Bilinear,
    /// A Catmull-Rom filter: sharper and slower.
    Bicubic,
    /// The mean of the pixels covered.
    Area,
    /// The pixel under the centre.
    Nearest,
}

/// The channels of a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Red, green, blue.
    #[default]
    Rgb,
    /// Blue, green, red.
    Bgr,
    /// Red, green, blue and straight alpha, which is opaque where the stream has none.
    Rgba,
    /// One channel: a grey stream's own values, or else luma over the full range.
    Gray,
}

impl Format {
    /// The number of channels.
    pub fn channels(self) -> usize {
        match self {
            Self::Gray => 1,
            Self::Rgb | Self::Bgr => 3,
            Self::Rgba => 4,
        }
    }
}

/// The type of a value, in this machine's byte order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dtype {
    /// 0 to 255.
    #[default]
    U8,
    /// 0 to 65535, whatever the depth of the stream, all of which is kept.
    U16,
    /// 0.0 to 1.0, keeping up to 16 bits of depth.
    F32,
}

impl Dtype {
    /// The bytes in one value.
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::F32 => 4,
        }
    }
}

/// The order of the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// Frame, row, column, channel.
    #[default]
    Nhwc,
    /// Frame, channel, row, column.
    Nchw,
}

impl FromStr for Interpolation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("bilinear", Self::Bilinear),
            ("bicubic", Self::Bicubic),
            ("area", Self::Area),
            ("nearest", Self::Nearest),
        ];
        choose("interpolation", text, &choices)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("rgb", Self::Rgb),
            ("bgr", Self::Bgr),
            ("rgba", Self::Rgba),
            ("gray", Self::Gray),
        ];
        choose("format", text, &choices)
    }
}

impl FromStr for Dtype {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("uint8", Self::U8),
            ("uint16", Self::U16),
            ("float32", Self::F32),
        ];
        choose("dtype", text, &choices)
    }
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose(
            "layout",
            text,
            &[("NHWC", Self::Nhwc), ("NCHW", Self::Nchw)],
        )
    }
}
