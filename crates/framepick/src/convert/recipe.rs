//! Output options checked against a stream, and restated in its stored coordinates.

use super::{Crop, Dtype, Format, Geometry, Interpolation, Layout, Orientation, Output, Size};
use crate::error::{Error, ErrorKind, Result};

/// Bounds the working memory of a resize, which grows with the sides and not with the area.
const MAX_SIDE: usize = 1 << 20;

/// What happens along one axis of the stored picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    /// The length of the axis in the stream's own size.
    pub(super) whole: usize,
    /// The crop: `kept` pixels from `start`.
    pub(super) start: usize,
    pub(super) kept: usize,
    /// The length that the crop is resized to.
    pub(super) output: usize,
}

impl Axis {
    fn new(whole: usize, start: usize, kept: usize, output: usize, reversed: bool) -> Self {
        let start = if reversed {
            whole - start - kept
        } else {
            start
        };
        Self {
            whole,
            start,
            kept,
            output,
        }
    }
}

/// How each picture of one stream becomes a returned frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Recipe {
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) orientation: Orientation,
    pub(super) interpolation: Interpolation,
    pub(super) format: Format,
    pub(super) layout: Layout,
    dtype: Dtype,
}

impl Recipe {
    pub(crate) fn new(output: &Output, geometry: Geometry) -> Result<Self> {
        let (shown_height, shown_width) = geometry.shown_size();
        if shown_height == 0 || shown_width == 0 {
            return Err(Error::format("the stream has no picture size"));
        }
        let crop = checked_crop(output.crop, shown_height, shown_width)?;
        let (height, width) = checked_size(output.size, crop)?;
        let pixel_bytes = output.format.channels() * output.dtype.bytes();
        let bytes = height
            .checked_mul(width)
            .and_then(|pixels| pixels.checked_mul(pixel_bytes));
        if height.max(width) > MAX_SIDE || bytes.is_none() {
            let message = format!(
                "size ({height}, {width}) is too large: a side can have at most {MAX_SIDE} pixels"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let orientation = geometry.orientation;
        let (reverses_x, reverses_y) = orientation.reverses();
        let across = Axis::new(shown_width, crop.left, crop.width, width, reverses_x);
        let down = Axis::new(shown_height, crop.top, crop.height, height, reverses_y);
        let (x, y) = if orientation.transposes() {
            (down, across)
        } else {
            (across, down)
        };
        Ok(Self {
            x,
            y,
            orientation,
            interpolation: output.interpolation,
            format: output.format,
            layout: output.layout,
            dtype: output.dtype,
        })
    }

    /// The shape of one frame, in layout order.
    pub(crate) fn shape(&self) -> [usize; 3] {
        let (height, width) = self.size();
        match self.layout {
            Layout::Nhwc => [height, width, self.format.channels()],
            Layout::Nchw => [self.format.channels(), height, width],
        }
    }

    pub(crate) fn frame_bytes(&self) -> usize {
        self.shape().iter().product::<usize>() * self.dtype.bytes()
    }

    pub(crate) fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// The height and width of returned frames.
    pub(super) fn size(&self) -> (usize, usize) {
        let (width, height) = (self.x.output, self.y.output);
        Geometry {
            width,
            height,
            orientation: self.orientation,
        }
        .shown_size()
    }

    /// Whether a picture of this size needs resizing.
    pub(super) fn resizes(&self, width: usize, height: usize) -> bool {
        [(self.x, width), (self.y, height)]
            .iter()
            .any(|&(axis, length)| axis.whole != length || axis.kept != axis.output)
    }
}

fn checked_crop(crop: Option<Crop>, frame_height: usize, frame_width: usize) -> Result<Crop> {
    let crop = crop.unwrap_or(Crop {
        top: 0,
        left: 0,
        height: frame_height,
        width: frame_width,
    });
    let Crop {
        top,
        left,
        height,
        width,
    } = crop;
    let problem = if height == 0 || width == 0 {
        "is empty".to_owned()
    } else if top.saturating_add(height) > frame_height || left.saturating_add(width) > frame_width
    {
        format!("reaches outside the frame, which is {frame_height} high and {frame_width} wide")
    } else {
        return Ok(crop);
    };
    Err(Error::invalid(format!(
        "crop (top {top}, left {left}, height {height}, width {width}) {problem}"
    )))
}

fn checked_size(size: Option<Size>, crop: Crop) -> Result<(usize, usize)> {
    let (height, width) = match size {
        None => (crop.height, crop.width),
        Some(Size::Exact { height, width }) => (height, width),
        Some(Size::ShortSide(side)) => {
            let short = crop.height.min(crop.width) as u128;
            let scale = |length: usize| {
                let scaled = (length as u128 * side as u128 + short / 2) / short;
                usize::try_from(scaled).unwrap_or(usize::MAX)
            };
            (scale(crop.height), scale(crop.width))
        }
    };
    if height == 0 || width == 0 {
        return Err(Error::invalid(format!(
            "size must be positive, not ({height}, {width})"
        )));
    }
    Ok((height, width))
}
