//! The options that describe returned frames.

use super::Normalize;
use crate::error::{Error, Result};

/// The form in which frames are returned. The default is full-size RGB bytes, pixel by pixel.
///
/// The stream's rotation and mirroring are applied first, then `tone_map`, `crop`, `size` or `fit`,
/// `center_crop`, `normalize`, the type, and the layout or `patches`.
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
    /// A budget of pixels to resize to, in place of `size`.
    pub fit: Option<Fit>,
    /// Whose arithmetic to resize with.
    pub resampler: Resampler,
    /// The height and width to keep from the middle of the resized frame.
    pub center_crop: Option<(usize, usize)>,
    /// For adapters: any part of the resized frame to keep, in place of `center_crop`.
    #[doc(hidden)]
    pub window: Option<Crop>,
    /// A mean to subtract and a deviation to divide by. It needs [`Dtype::F32`] or `half`.
    pub normalize: Option<Normalize>,
    /// With [`Dtype::U16`]: each value is the bits of this kind of float.
    pub half: Option<Half>,
    /// With [`Layout::Nchw`]: the axes are channel, frame, row, column, within each clip.
    pub channels_first: bool,
    /// One row for each patch, in place of a layout.
    pub patches: Option<Patches>,
    /// Turns PQ and HLG into SDR BT.709, by ITU-R BT.2390. Other video is left as it is.
    pub tone_map: bool,
    /// With [`Format::Gray`]: the first plane's stored values, unscaled. The type is
    /// [`Dtype::U16`] if the stream has more than 8 bits.
    pub raw: bool,
}

impl Output {
    /// Refuses options that contradict each other. Every read does this before it decodes.
    pub fn check(&self) -> Result<()> {
        let is_float = self.dtype == Dtype::F32 || self.half.is_some();
        let channels = self.format.channels();
        let normalized = self.normalize.as_ref().map(Normalize::channels);
        let is_torch_filter = matches!(
            self.interpolation,
            Interpolation::Bilinear | Interpolation::Bicubic
        );
        let problem = if self.size.is_some() && self.fit.is_some() {
            "size and fit cannot both be given"
        } else if self.center_crop.is_some() && self.window.is_some() {
            "center_crop and window cannot both be given"
        } else if self.resampler == Resampler::Torch && !is_torch_filter {
            "resampler \"torch\" has only the interpolations \"bilinear\" and \"bicubic\""
        } else if self.resampler == Resampler::Pillow && self.format == Format::Rgba {
            "resampler \"pillow\" does not take format \"rgba\""
        } else if self.half.is_some() && self.dtype != Dtype::U16 {
            "a 16-bit float is held in Dtype::U16"
        } else if self.channels_first && self.layout != Layout::Nchw {
            "channels_first needs Layout::Nchw"
        } else if self.patches.is_some() && self.layout != Layout::default() {
            "patches and layout cannot both be given"
        } else if self.raw && self.format != Format::Gray {
            "raw needs Format::Gray"
        } else if self.raw && (is_float || self.tone_map || self.resampler != Resampler::Fast) {
            "format \"raw\" gives stored values, so it takes no floats, tone_map or resampler"
        } else if normalized.is_some() && !is_float {
            "normalize needs a dtype of floats"
        } else if normalized.is_some_and(|count| count != 1 && count != channels) {
            "normalize needs one mean and one deviation for each of the format's channels"
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }
}

/// A size that keeps the frame's proportions within a budget of pixels, by Qwen-VL's rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fit {
    pub(super) max_pixels: usize,
    pub(super) min_pixels: usize,
    pub(super) multiple_of: usize,
}

impl Fit {
    /// Each side is a multiple of `multiple_of`. Where both bounds cannot hold, the upper one does.
    pub fn new(max_pixels: usize, min_pixels: usize, multiple_of: usize) -> Result<Self> {
        if multiple_of == 0 || max_pixels < min_pixels.max(multiple_of.saturating_mul(multiple_of))
        {
            return Err(Error::invalid(format!(
                "no size has from {min_pixels} to {max_pixels} pixels, with sides that are \
                 multiples of {multiple_of}"
            )));
        }
        Ok(Self {
            max_pixels,
            min_pixels,
            multiple_of,
        })
    }
}

/// Square patches, one to a row, as Qwen-VL models take them.
///
/// A row's axes are channel, frame, row and column. The last frame is repeated to fill its patches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Patches {
    pub(super) size: usize,
    pub(super) frames: usize,
    pub(super) merge: usize,
}

impl Patches {
    /// Patches of `size` pixels a side and `frames` frames. Those in a square of `merge` patches a
    /// side follow each other.
    pub fn new(size: usize, frames: usize, merge: usize) -> Result<Self> {
        if [size, frames, merge].contains(&0) {
            return Err(Error::invalid(
                "the size, frames and merge of patches must be positive",
            ));
        }
        Ok(Self {
            size,
            frames,
            merge,
        })
    }
}

/// The arithmetic of a resize. With all but `Fast`, [`Size::ShortSide`] rounds down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resampler {
    /// Resizes the stream's own planes, and converts colours afterwards.
    #[default]
    Fast,
    /// The bytes of torch's antialiased `interpolate` on the full-size 8-bit frame.
    Torch,
    /// The bytes of Pillow's `Image.resize` on the full-size 8-bit frame.
    Pillow,
    /// For the TorchCodec stand-in: libswscale's bilinear filter, on its own RGB of 8 or 16 bits.
    #[doc(hidden)]
    Swscale {
        /// Whether it filters by way of BT.709's YUV, not its default BT.601's, which rounds apart.
        bt709: bool,
    },
}

/// A kind of 16-bit float. Values are those of [`Dtype::F32`], rounded to the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Half {
    /// IEEE 754's binary16.
    Float16,
    /// The upper half of a 32-bit float.
    Bfloat16,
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
