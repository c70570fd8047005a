//! The options that describe returned frames.

use super::normalize::Normalize;
use super::setters::setters;
use super::spelling::spelled;
use crate::error::{Error, Result};

/// The form in which frames are returned. The default is full-size RGB bytes, pixel by pixel.
///
/// The stream's rotation and mirroring are applied first, and then the options in the order of
/// their setters here.
///
/// ```
/// use framepick::{Dtype, Layout, Output, Size};
///
/// let output = Output::new().size(Size::ShortSide(256)).center_crop((224, 224));
/// let for_a_model = output.dtype(Dtype::F16).layout(Layout::Cnhw);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub(crate) tone_map: bool,
    pub(crate) crop: Option<Crop>,
    pub(crate) size: Option<Size>,
    pub(crate) interpolation: Interpolation,
    pub(crate) resampler: Resampler,
    /// For the TorchCodec stand-in: libswscale resizes its own RGB, in place of the resampler. If
    /// true, it filters by way of BT.709's YUV and not BT.601's, which rounds apart.
    pub(crate) swscale: Option<bool>,
    pub(crate) window: Option<Window>,
    pub(crate) flip: bool,
    pub(crate) format: Format,
    pub(crate) normalize: Option<Normalize>,
    pub(crate) dtype: Option<Dtype>,
    pub(crate) layout: Layout,
}

/// The part of the resized frame that is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Window {
    Center { height: usize, width: usize },
    At(Crop),
}

impl Default for Output {
    fn default() -> Self {
        Self {
            tone_map: true,
            crop: None,
            size: None,
            interpolation: Interpolation::Bilinear,
            resampler: Resampler::Fast,
            swscale: None,
            window: None,
            flip: false,
            format: Format::Rgb,
            normalize: None,
            dtype: None,
            layout: Layout::Nhwc,
        }
    }
}

setters!(Output {
    /// Whether PQ and HLG are turned into SDR BT.709, by ITU-R BT.2390. By default they are.
    /// Other video is left as it is, and so is [`Format::Raw`].
    tone_map: bool,
    /// The part of the frame to keep.
    crop: impl Into<Option<Crop>>,
    /// The size to resize to.
    size: impl Into<Option<Size>>,
    /// How to resize.
    interpolation: Interpolation,
    /// Whose arithmetic to resize with.
    resampler: Resampler,
    /// Mirrors the frame left to right, after all cropping and resizing.
    flip: bool,
    /// The channels and their order.
    format: Format,
    /// A mean to subtract and a deviation to divide by.
    normalize: impl Into<Option<Normalize>>,
    /// The type of each value. The default is [`Dtype::U8`], but [`Dtype::F32`] with `normalize`,
    /// and [`Dtype::U16`] for the raw values of a stream that has more than 8 bits.
    dtype: impl Into<Option<Dtype>>,
    /// The order of the values.
    layout: Layout,
});

impl Output {
    /// Full-size RGB bytes, pixel by pixel.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps this height and width from the middle of the resized frame.
    #[must_use]
    pub fn center_crop(self, size: impl Into<Option<(usize, usize)>>) -> Self {
        let window = size
            .into()
            .map(|(height, width)| Window::Center { height, width });
        Self { window, ..self }
    }

    /// Refuses options that contradict each other. Every read does this before it decodes.
    pub fn check(&self) -> Result<()> {
        let (is_raw, is_float) = (self.format == Format::Raw, self.dtype_for(8).is_float());
        let normalized = self.normalize.as_ref().map(|normalize| normalize.0.len());
        let is_torch_filter = matches!(
            self.interpolation,
            Interpolation::Bilinear | Interpolation::Bicubic
        );
        let problem = if self.resampler == Resampler::Torch && !is_torch_filter {
            "resampler \"torch\" has only the interpolations \"bilinear\" and \"bicubic\""
        } else if self.resampler == Resampler::Pillow && self.format == Format::Rgba {
            "resampler \"pillow\" does not take format \"rgba\""
        } else if is_raw && self.dtype == Some(Dtype::U8) {
            "format \"raw\" follows the stream: leave dtype out, or make it \"uint16\""
        } else if is_raw && (is_float || self.resampler != Resampler::Fast) {
            "format \"raw\" gives stored values, so it takes no floats or resampler"
        } else if normalized.is_some() && !is_float {
            "normalize needs a dtype of floats"
        } else if normalized.is_some_and(|count| count != 1 && count != self.format.channels()) {
            "normalize needs one mean and one deviation for each of the format's channels"
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }

    /// Refuses the layouts in which a frame is no array of its own, as an iterator does.
    pub fn check_frames_apart(&self) -> Result<()> {
        match self.layout.keeps_frames_apart() {
            true => Ok(()),
            false => Err(Error::invalid(
                "patches and layout \"CNHW\" join frames, so they cannot come one by one",
            )),
        }
    }

    /// The type of the values that come from a stream with this many bits in a sample.
    pub(crate) fn dtype_for(&self, bit_depth: u8) -> Dtype {
        self.dtype.unwrap_or(match self.format {
            _ if self.normalize.is_some() => Dtype::F32,
            Format::Raw if bit_depth > 8 => Dtype::U16,
            _ => Dtype::U8,
        })
    }

    pub(crate) fn tone_maps(&self) -> bool {
        self.tone_map && self.format != Format::Raw
    }
}

/// A size that keeps the frame's proportions within a budget of pixels, by Qwen-VL's rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fit {
    pub(crate) max_pixels: usize,
    pub(crate) min_pixels: usize,
    pub(crate) multiple_of: usize,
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
    pub(crate) size: usize,
    pub(crate) frames: usize,
    pub(crate) merge: usize,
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
}

/// The size of returned frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    /// The largest that fits a budget of pixels.
    Fit(Fit),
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
    /// One channel: brightness over the full range.
    Gray,
    /// One channel: the first plane's stored values, unscaled.
    Raw,
}

impl Format {
    /// The number of channels.
    pub fn channels(self) -> usize {
        match self {
            Self::Gray | Self::Raw => 1,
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
    /// The values of `F32`, rounded to IEEE 754's binary16.
    F16,
    /// The values of `F32`, rounded to their upper half.
    Bf16,
}

impl Dtype {
    /// The bytes in one value.
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
        }
    }

    /// Whether it is a kind of float.
    pub fn is_float(self) -> bool {
        !matches!(self, Self::U8 | Self::U16)
    }
}

/// The order of the values in a result, or in each of its clips.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// Frame, row, column, channel.
    #[default]
    Nhwc,
    /// Frame, channel, row, column.
    Nchw,
    /// Channel, frame, row, column.
    Cnhw,
    /// One row for each patch.
    Patches(Patches),
}

impl Layout {
    /// Whether a result is simply one frame after another.
    pub(crate) fn keeps_frames_apart(self) -> bool {
        matches!(self, Self::Nhwc | Self::Nchw)
    }
}

spelled!(Interpolation, "interpolation",
    "bilinear" => Bilinear, "bicubic" => Bicubic, "area" => Area, "nearest" => Nearest);
spelled!(Resampler, "resampler", "fast" => Fast, "torch" => Torch, "pillow" => Pillow);
spelled!(Format, "format", "rgb" => Rgb, "bgr" => Bgr, "rgba" => Rgba, "gray" => Gray, "raw" => Raw);
spelled!(Dtype, "dtype",
    "uint8" => U8, "uint16" => U16, "float32" => F32, "float16" => F16, "bfloat16" => Bf16);
spelled!(Layout, "layout", "NHWC" => Nhwc, "NCHW" => Nchw, "CNHW" => Cnhw);
