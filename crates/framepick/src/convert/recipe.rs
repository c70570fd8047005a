//! Output options checked against a stream, and restated in its stored coordinates.

use super::axis::Axis;
use super::filter::Filter;
use super::geometry::{Geometry, Orientation};
use super::size;
use super::values::Values;
use crate::error::{Error, ErrorKind, Result};
use crate::request::{
    Crop, Dtype, Format, Interpolation, Layout, Normalize, Output, Patches, Resampler, Size,
};

/// Bounds the working memory of a resize, which grows with the sides and not with the area.
const MAX_SIDE: usize = 1 << 20;
/// Bounds the rows that are held between another library's two passes.
const MOST_HELD_PIXELS: usize = 1 << 26;

/// The ways from a picture to rows of channels that options ask for by name.
#[derive(Clone, Debug)]
pub(super) enum Route {
    Usual,
    Raw,
    /// Through the frame of this recipe, resized by libswscale; if true, by way of BT.709.
    Twice(Box<Recipe>, bool),
}

/// How each picture of one stream becomes a returned frame.
#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    /// What is rendered from the picture's planes.
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) orientation: Orientation,
    pub(super) interpolation: Interpolation,
    pub(super) format: Format,
    /// Whether more than 8 bits of a deep stream reach the result.
    pub(super) keeps_depth: bool,
    /// Another library's resize of what is rendered: across and down, as it is shown.
    pub(super) filters: [Option<Filter>; 2],
    /// The height and width of returned frames.
    pub(super) size: (usize, usize),
    /// For each channel.
    pub(super) values: Vec<Values>,
    pub(crate) layout: Layout,
    pub(super) flips: bool,
    /// Width over height of a returned pixel.
    pub(crate) pixel_aspect: (u32, u32),
    pub(super) route: Route,
    pub(crate) tone_maps: bool,
    /// In cd/m², if the stream states it.
    pub(crate) peak_light: Option<u32>,
    /// Whether the caller asked for a crop.
    pub(crate) crops: bool,
    pub(super) dtype: Dtype,
}

impl Recipe {
    pub(crate) fn new(output: &Output, geometry: Geometry) -> Result<Self> {
        output.check()?;
        let shown @ (shown_height, shown_width) = geometry.shown_size();
        if shown_height == 0 || shown_width == 0 {
            return Err(Error::format("the stream has no picture size"));
        }
        let crop = size::checked_crop("crop", output.crop, shown)?;
        let resized = size::resized(output, crop, &geometry)?;
        check_size(output, resized)?;
        let window = size::window(output, resized)?;
        check_patches(output.layout, window)?;

        if let Some(bt709) = output.swscale {
            return Self::twice(output, bt709, geometry, resized, window);
        }

        let [hidden_across, hidden_down] = geometry.hidden();
        let axis = |shown: usize, (before, after): (usize, usize)| {
            Axis::cropped(before + shown + after, before..before + shown)
        };
        let shown_axes = [
            axis(shown_width, hidden_across)
                .part(crop.left..crop.left + crop.width)
                .resized(resized.1, window.left..window.left + window.width),
            axis(shown_height, hidden_down)
                .part(crop.top..crop.top + crop.height)
                .resized(resized.0, window.top..window.top + window.height),
        ];
        let filters = shown_axes.map(|axis| Filter::new(axis, output));
        let held_rows = filters[1].map_or(0, |down| down.reach());
        if held_rows.saturating_mul(window.width) > MOST_HELD_PIXELS {
            let message = format!("size {resized:?} is too flat for this resampler");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        // A filter is given just the pixels that it reads, at full size.
        let [across, down] = [0, 1].map(|at| {
            filters[at].map_or(shown_axes[at], |filter| {
                shown_axes[at].part(filter.inputs())
            })
        });
        let orientation = geometry.orientation;
        let (reverses_x, reverses_y) = orientation.reverses();
        let (across, down) = (across.reversed_if(reverses_x), down.reversed_if(reverses_y));
        let (x, y) = if orientation.transposes() {
            (down, across)
        } else {
            (across, down)
        };
        let needs_bytes = output.resampler != Resampler::Fast
            || output
                .normalize
                .as_ref()
                .is_some_and(Normalize::needs_bytes);
        let (dtype, is_raw) = (
            output.dtype_for(geometry.depth),
            output.format == Format::Raw,
        );
        Ok(Self {
            x,
            y,
            orientation,
            // A picture of another size than the stream's is first made the full-size frame.
            interpolation: match output.resampler {
                Resampler::Fast => output.interpolation,
                _ => Interpolation::default(),
            },
            format: if is_raw { Format::Gray } else { output.format },
            keeps_depth: dtype != Dtype::U8 && !needs_bytes,
            filters,
            size: (window.height, window.width),
            values: (0..output.format.channels())
                .map(|channel| Values::new(output, dtype, channel))
                .collect(),
            layout: output.layout,
            flips: output.flip,
            pixel_aspect: match output.size {
                None => geometry.shown_aspect(),
                Some(Size::Exact { .. }) => (1, 1),
                Some(_) => geometry.resized_aspect(),
            },
            route: if is_raw { Route::Raw } else { Route::Usual },
            tone_maps: output.tone_maps(),
            peak_light: None,
            crops: output.crop.is_some(),
            dtype,
        })
    }

    /// The recipe for what libswscale has resized, which holds the one for the frame before that.
    fn twice(
        output: &Output,
        bt709: bool,
        geometry: Geometry,
        (height, width): (usize, usize),
        window: Crop,
    ) -> Result<Self> {
        let first = Output {
            crop: output.crop,
            dtype: (output.dtype_for(8) != Dtype::U8).then_some(Dtype::U16),
            ..Output::default()
        };
        let second = Output {
            crop: Some(window),
            size: None,
            swscale: None,
            window: None,
            resampler: Resampler::Fast,
            ..output.clone()
        };
        Ok(Self {
            route: Route::Twice(Box::new(Self::new(&first, geometry)?), bt709),
            ..Self::new(
                &second,
                Geometry {
                    width,
                    height,
                    ..Geometry::default()
                },
            )?
        })
    }

    /// The shape of one frame in layout order; or the patches down and across, and a patch's values.
    pub(crate) fn shape(&self) -> [usize; 3] {
        let ((height, width), channels) = (self.size, self.format.channels());
        match self.layout {
            Layout::Nhwc => [height, width, channels],
            Layout::Nchw | Layout::Cnhw => [channels, height, width],
            Layout::Patches(Patches { size, frames, .. }) => {
                [height / size, width / size, channels * frames * size * size]
            }
        }
    }

    pub(crate) fn returned_format(&self) -> Format {
        match self.route {
            Route::Raw => Format::Raw,
            _ => self.format,
        }
    }

    pub(crate) fn frame_bytes(&self) -> usize {
        self.size.0 * self.size.1 * self.format.channels() * self.dtype.bytes()
    }

    pub(crate) fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// The frames that share patches.
    pub(crate) fn group(&self) -> usize {
        group(self.layout)
    }

    /// The height and width of what is rendered from the planes.
    pub(super) fn rendered_size(&self) -> (usize, usize) {
        if self.orientation.transposes() {
            (self.x.output, self.y.output)
        } else {
            (self.y.output, self.x.output)
        }
    }

    /// Whether rendering a picture of this size resizes it.
    pub(super) fn resizes(&self, width: usize, height: usize) -> bool {
        [(self.x, width), (self.y, height)]
            .iter()
            .any(|&(axis, length)| axis.whole != length || axis.kept != axis.resized)
    }
}

fn check_size(output: &Output, (height, width): (usize, usize)) -> Result<()> {
    let frames = group(output.layout);
    let bytes = [height, width, frames, output.format.channels()]
        .into_iter()
        .try_fold(Dtype::F32.bytes(), usize::checked_mul);
    let message = if height.max(width) > MAX_SIDE {
        format!("size ({height}, {width}) is too large: a side can have at most {MAX_SIDE} pixels")
    } else if bytes.is_none() {
        format!("{frames} frames of size ({height}, {width}) are too large")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Limit, message))
}

fn check_patches(layout: Layout, Crop { height, width, .. }: Crop) -> Result<()> {
    let Layout::Patches(patches) = layout else {
        return Ok(());
    };
    let side = patches.size.saturating_mul(patches.merge);
    if !(height.is_multiple_of(side) && width.is_multiple_of(side)) {
        return Err(Error::invalid(format!(
            "these patches need a height and a width that are multiples of {side}, \
             not ({height}, {width})"
        )));
    }
    Ok(())
}

/// The frames that share patches.
fn group(layout: Layout) -> usize {
    match layout {
        Layout::Patches(patches) => patches.frames,
        _ => 1,
    }
}
