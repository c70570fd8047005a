//! The crop and the size that the options mean for frames of a given size.

use super::geometry::Geometry;
use crate::error::{Error, Result};
use crate::request::{Crop, Fit, Output, Resampler, Size, Window};

/// The named rectangle if it lies within a frame, or all of the frame.
pub(super) fn checked_crop(name: &str, crop: Option<Crop>, frame: (usize, usize)) -> Result<Crop> {
    let (frame_height, frame_width) = frame;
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
        "{name} (top {top}, left {left}, height {height}, width {width}) {problem}"
    )))
}

/// The height and width that the crop is resized to.
pub(super) fn resized(output: &Output, crop: Crop, geometry: &Geometry) -> Result<(usize, usize)> {
    let displayed = geometry.displayed_size((crop.height, crop.width));
    let (height, width) = match output.size {
        None => (crop.height, crop.width),
        Some(Size::Fit(fit)) => fitted(fit, displayed),
        Some(Size::Exact { height, width }) => (height, width),
        Some(Size::ShortSide(side)) => {
            let short = displayed.0.min(displayed.1) as u128;
            let rounding = if output.resampler == Resampler::Fast && output.swscale.is_none() {
                short / 2
            } else {
                0
            };
            let scale = |length: usize| {
                let scaled = (length as u128 * side as u128 + rounding) / short;
                usize::try_from(scaled).unwrap_or(usize::MAX)
            };
            (scale(displayed.0), scale(displayed.1))
        }
    };
    if height == 0 || width == 0 {
        return Err(Error::invalid(format!(
            "size must be positive, not ({height}, {width})"
        )));
    }
    Ok((height, width))
}

/// The steps are in Qwen-VL's order, so that floats round as they do there.
fn fitted(fit: Fit, (height, width): (usize, usize)) -> (usize, usize) {
    let [most, least, step] = [fit.max_pixels, fit.min_pixels, fit.multiple_of].map(|n| n as f64);
    let sides = [height, width].map(|side| side as f64);
    let pixels = |steps: [f64; 2]| steps[0] * steps[1] * step * step;
    let area = sides[0] * sides[1];
    let mut steps = sides.map(|side| (side / step).round_ties_even());
    if pixels(steps) < least {
        steps = sides.map(|side| (side * (least / area).sqrt() / step).ceil());
    }
    steps = steps.map(|count| count.max(1.0));
    if pixels(steps) > most {
        // A side that is raised to one step leaves less of the budget to the other.
        let longest = (most / (step * step)).floor();
        steps = sides.map(|side| {
            (side / (area / most).sqrt() / step)
                .floor()
                .clamp(1.0, longest)
        });
    }
    steps.map(|count| (count * step) as usize).into()
}

/// The part of the resized frame that is returned.
pub(super) fn window(output: &Output, resized: (usize, usize)) -> Result<Crop> {
    // An odd margin is split as torchvision splits it.
    let margin = |whole: usize, kept| (whole.saturating_sub(kept) as f64 / 2.0).round_ties_even();
    let window = output.window.map(|window| match window {
        Window::At(part) => part,
        Window::Center { height, width } => Crop {
            top: margin(resized.0, height) as usize,
            left: margin(resized.1, width) as usize,
            height,
            width,
        },
    });
    checked_crop("center_crop", window, resized)
}
