//! The options that shape frames.

use std::num::NonZeroUsize;

use clap::Args;
use clap::builder::PossibleValuesParser;
use framepick::{Choice, Crop, Fit, Normalize, Output, Size};

use crate::failure::Failure;

/// Frames are written one by one, and NumPy's files have no bfloat16.
const NOT_OFFERED: [&str; 2] = ["CNHW", "bfloat16"];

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
    #[arg(value_parser = names(Choice::Interpolation))]
    interpolation: String,
    /// Resize to at most MOST pixels, keeping the proportions
    #[arg(long, value_name = "MOST[,LEAST[,MULTIPLE]]", value_parser = fit, conflicts_with = "size")]
    fit: Option<Fit>,
    /// Whose bytes a resize gives
    #[arg(long, default_value = "fast", value_parser = names(Choice::Resampler))]
    resampler: String,
    /// Keep only the middle WIDTHxHEIGHT, or a square of this side, after resizing
    #[arg(long, value_name = "SIZE", value_parser = center_crop)]
    center_crop: Option<(usize, usize)>,
}

/// The options for what a frame's values are, which a picture for looking at does not have.
#[derive(Args)]
pub(crate) struct Values {
    /// The channels; raw is the first plane's stored values
    #[arg(long, default_value = "rgb", value_parser = names(Choice::Format))]
    format: String,
    /// The type of each value; uint16 makes 16-bit PNG files [default: uint8]
    #[arg(long, value_parser = names(Choice::Dtype))]
    dtype: Option<String>,
    /// The order of a .npy file's axes
    #[arg(long, default_value = "NHWC", value_parser = names(Choice::Layout))]
    layout: String,
    /// Subtract MEAN and divide by STD, each one number or R,G,B from 0 to 1; makes floats
    #[arg(long, value_name = "MEAN/STD", value_parser = normalize)]
    normalize: Option<Normalize>,
    /// Turn HDR into SDR
    #[arg(long)]
    tone_map: bool,
}

impl Shaping {
    pub(crate) fn output(&self) -> Result<Output, Failure> {
        let mut output = Output::default();
        (output.size, output.fit) = (self.size, self.fit);
        (output.crop, output.center_crop) = (self.crop, self.center_crop);
        with_choices(
            output,
            [
                (Choice::Interpolation, &self.interpolation),
                (Choice::Resampler, &self.resampler),
            ],
        )
    }
}

impl Values {
    pub(crate) fn added_to(&self, mut output: Output) -> Result<Output, Failure> {
        (output.normalize, output.tone_map) = (self.normalize.clone(), self.tone_map);
        let usual = if self.normalize.is_some() {
            "float32"
        } else {
            "uint8"
        };
        let dtype = self.dtype.as_deref().unwrap_or(usual);
        with_choices(
            output,
            [
                (Choice::Format, &self.format),
                (Choice::Dtype, dtype),
                (Choice::Layout, &self.layout),
            ],
        )
    }
}

fn with_choices<const N: usize>(
    mut output: Output,
    choices: [(Choice, &str); N],
) -> Result<Output, Failure> {
    let chosen = choices
        .into_iter()
        .try_for_each(|(choice, name)| output.choose(choice, name));
    chosen
        .and_then(|()| output.check())
        .map_err(|error| Failure::Usage(error.to_string()))?;
    Ok(output)
}

fn names(choice: Choice) -> PossibleValuesParser {
    PossibleValuesParser::new(
        choice
            .names()
            .into_iter()
            .filter(|name| !NOT_OFFERED.contains(name)),
    )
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
