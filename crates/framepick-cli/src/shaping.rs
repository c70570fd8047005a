//! The options that crop and resize frames.

use std::num::NonZeroUsize;

use clap::Args;
use framepick::{Crop, Interpolation, Output, Size};

use crate::opening::one_of;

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
    #[arg(value_parser = one_of::<Interpolation>(&["bilinear", "bicubic", "area", "nearest"]))]
    interpolation: Interpolation,
}

impl Shaping {
    pub(crate) fn output(&self) -> Output {
        let mut output = Output::default();
        (output.size, output.crop, output.interpolation) =
            (self.size, self.crop, self.interpolation);
        output
    }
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
