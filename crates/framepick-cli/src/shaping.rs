//! The options that shape frames.

use std::num::NonZeroUsize;

use clap::Args;
use framepick::{
    Crop, Dtype, Fit, Format, Interpolation, Layout, Normalize, Output, Resampler, Size,
};

use crate::failure::Failure;
use crate::opening::spelled;

#[derive(Args)]
#[command(next_help_heading = "Pictures")]
pub(crate) struct Shaping {
    /// Resize to WIDTHxHEIGHT, or to this length of the short side
    #[arg(long, value_parser = size)]
    size: Option<Size>,
    /// Keep only WIDTHxHEIGHT+LEFT+TOP, before resizing
    #[arg(long, value_parser = crop)]
    crop: Option<Crop>,
    /// How to resize
    #[arg(long, value_name = "FILTER", default_value = "bilinear")]
    #[arg(value_parser = spelled::<Interpolation>())]
    interpolation: Interpolation,
    /// Resize to at most MOST pixels, keeping the proportions
    #[arg(long, value_name = "MOST[,LEAST[,MULTIPLE]]", value_parser = fit, conflicts_with = "size")]
    fit: Option<Fit>,
    /// Whose bytes a resize gives
    #[arg(long, default_value = "fast", value_parser = spelled::<Resampler>())]
    resampler: Resampler,
    /// Keep only the middle WIDTHxHEIGHT, or a square of this side, after resizing
    #[arg(long, value_name = "SIZE", value_parser = center_crop)]
    center_crop: Option<(usize, usize)>,
    /// Mirror left to right, after cropping and resizing
    #[arg(long)]
    flip: bool,
    /// Convert HDR for an ordinary screen; this is the default
    #[arg(long, overrides_with = "no_tone_map")]
    tone_map: bool,
    /// Keep the HDR signal, which looks washed out
    #[arg(long)]
    no_tone_map: bool,
}

/// The options for what a frame's values are, which a picture for looking at does not have.
#[derive(Args)]
pub(crate) struct Values {
    /// The channels; raw is the first plane's stored values
    #[arg(long, default_value = "rgb", value_parser = spelled::<Format>())]
    format: Format,
    /// The type of each value; uint16 makes 16-bit PNG files [default: uint8]
    #[arg(long, value_parser = spelled::<Dtype>())]
    dtype: Option<Dtype>,
    /// The order of a .npy file's axes
    #[arg(long, default_value = "NHWC", value_parser = spelled::<Layout>())]
    layout: Layout,
    /// Subtract MEAN and divide by STD, each one number or R,G,B from 0 to 1; makes floats
    #[arg(long, value_name = "MEAN/STD", value_parser = normalize)]
    normalize: Option<Normalize>,
}

impl Shaping {
    pub(crate) fn output(&self) -> Result<Output, Failure> {
        let output = Output::new()
            .tone_map(self.tone_map || !self.no_tone_map)
            .flip(self.flip)
            .crop(self.crop)
            .size(self.size.or(self.fit.map(Size::Fit)))
            .interpolation(self.interpolation)
            .resampler(self.resampler)
            .center_crop(self.center_crop);
        checked(output)
    }

    pub(crate) fn resizes(&self) -> bool {
        self.size.is_some() || self.fit.is_some()
    }

    pub(crate) fn crops_center(&self) -> bool {
        self.center_crop.is_some()
    }
}

impl Values {
    pub(crate) fn added_to(&self, output: Output) -> Result<Output, Failure> {
        let output = output.format(self.format).layout(self.layout);
        checked(output.normalize(self.normalize.clone()).dtype(self.dtype))
    }
}

fn checked(output: Output) -> Result<Output, Failure> {
    output
        .check()
        .map_err(|error| Failure::Usage(error.to_string()))?;
    Ok(output)
}

fn length(text: &str) -> Option<usize> {
    text.parse().ok().map(NonZeroUsize::get)
}

fn width_and_height(text: &str) -> Option<(usize, usize)> {
    let (width, height) = text.split_once(['x', 'X'])?;
    length(width).zip(length(height))
}

fn size(text: &str) -> Result<Size, &'static str> {
    let exact = width_and_height(text).map(|(width, height)| Size::Exact { height, width });
    exact
        .or(length(text).map(Size::ShortSide))
        .ok_or("expected WIDTHxHEIGHT such as 448x252, or one length for the short side")
}

fn crop(text: &str) -> Result<Crop, &'static str> {
    let parse = || {
        let (size, corner) = text.split_once('+')?;
        let ((width, height), (left, top)) = (width_and_height(size)?, corner.split_once('+')?);
        Some(Crop {
            top: top.parse().ok()?,
            left: left.parse().ok()?,
            height,
            width,
        })
    };
    parse().ok_or("expected WIDTHxHEIGHT+LEFT+TOP such as 640x360+100+50")
}

fn center_crop(text: &str) -> Result<(usize, usize), &'static str> {
    let (width, height) = width_and_height(text)
        .or(length(text).map(|side| (side, side)))
        .ok_or("expected WIDTHxHEIGHT such as 224x224, or one length for a square")?;
    Ok((height, width))
}

fn numbers<T: std::str::FromStr>(text: &str) -> Option<Vec<T>> {
    text.split(',')
        .map(|number| number.trim().parse().ok())
        .collect()
}

fn fit(text: &str) -> Result<Fit, String> {
    let fit = match numbers(text).as_deref() {
        Some(&[most]) => Fit::new(most, 0, 1),
        Some(&[most, least]) => Fit::new(most, least, 1),
        Some(&[most, least, multiple]) => Fit::new(most, least, multiple),
        _ => return Err("expected a number of pixels, or three such as 200704,0,28".into()),
    };
    fit.map_err(|error| error.to_string())
}

fn normalize(text: &str) -> Result<Normalize, String> {
    let parts = text
        .split_once('/')
        .and_then(|(mean, std)| numbers(mean).zip(numbers(std)));
    let (mean, std) =
        parts.ok_or("expected MEAN/STD such as 0.5/0.5 or 0.48,0.46,0.41/0.23,0.22,0.23")?;
    Normalize::new(&mean, &std).map_err(|error| error.to_string())
}
