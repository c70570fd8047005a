//! From a decoded picture to a returned frame: colour, crop, resize, rotation, layout and type.
//!
//! ```text
//! picture --(direct: its own planes)-------------+
//!    |                                           +--> resize or transpose --> colour --> rows
//!    +-----(libswscale: RGB, split into planes)--+
//!
//! rows --> exact: torch's or Pillow's resize --> pack: values, and their place in the result
//! ```
//!
//! libswscale defines full-size RGB. The direct route gives such frames only for a kind of picture
//! on which it has matched the linked libswscale byte for byte, so the route never shows.

mod color;
mod direct;
mod exact;
mod geometry;
mod kernels;
mod output;
mod pack;
mod places;
mod plane;
mod proof;
mod recipe;
mod render;
mod resample;
mod sample;
mod size;
mod spelling;
mod swscale;
#[cfg(test)]
mod tests;
mod values;
mod weights;

use framepick_ffmpeg::{Components, Picture, SampleModel};
pub(crate) use geometry::{Geometry, Orientation};
pub use output::{
    Crop, Dtype, Fit, Format, Half, Interpolation, Layout, Output, Patches, Resampler, Size,
};
pub(crate) use places::{Batch, Place, Places};
pub(crate) use recipe::Recipe;
pub use spelling::Choice;
pub use values::Normalize;

use crate::error::{Error, ErrorKind, Result};

/// Converts pictures on one thread. It keeps set-up and working memory, which never affect results.
#[derive(Default)]
pub(crate) struct Converter {
    proofs: proof::Proofs,
    direct: direct::Direct,
    swscale: swscale::Swscale,
    renderer: render::Renderer,
}

impl Converter {
    /// Fills `into`, which must have the recipe's size and be aligned for its type.
    pub(crate) fn convert(
        &mut self,
        recipe: &Recipe,
        picture: &Picture,
        into: &mut Place,
    ) -> Result<()> {
        if !into.suits(recipe) {
            return Err(Error::invalid(
                "the output array has the wrong size, or is not aligned for its type",
            ));
        }
        self.try_convert(recipe, picture, into).map_err(|cause| {
            let kind = if cause.is_out_of_memory() {
                ErrorKind::Limit
            } else {
                ErrorKind::Format
            };
            let (format, width, height) =
                (picture.pixel_format(), picture.width(), picture.height());
            Error::new(
                kind,
                format!("cannot convert a {width}x{height} {format} picture: {cause}"),
            )
        })
    }

    fn try_convert(
        &mut self,
        recipe: &Recipe,
        picture: &Picture,
        into: &mut Place,
    ) -> Result<(), framepick_ffmpeg::Error> {
        let model = picture.sample_model()?;
        if self.may_go_direct(recipe, picture, &model)
            && self
                .direct
                .render(recipe, picture, &model, &mut self.renderer, into)
                .is_some()
        {
            Ok(())
        } else if needs_words(recipe, &model) {
            self.swscale
                .render::<u16>(recipe, picture, &model, &mut self.renderer, into)
        } else {
            self.swscale
                .render::<u8>(recipe, picture, &model, &mut self.renderer, into)
        }
    }

    fn may_go_direct(&mut self, recipe: &Recipe, picture: &Picture, model: &SampleModel) -> bool {
        // The nearest pixel is one of the full-size frame's, so it has to be exact too.
        let blends = recipe.resizes(picture.width(), picture.height())
            && recipe.interpolation != Interpolation::Nearest;
        match model.components {
            Components::Other => false,
            _ if recipe.format == Format::Gray || keeps_gray_values(recipe, model) => true,
            Components::Yuv if blends => true,
            _ => self.proofs.matches_swscale(picture, model),
        }
    }
}

/// Whether a grey stream's values are returned as they are, whatever its range tag says.
fn keeps_gray_values(recipe: &Recipe, model: &SampleModel) -> bool {
    model.components == Components::Gray && (recipe.format == Format::Gray || recipe.keeps_depth)
}

/// Whether the work is done on 16-bit samples. Grey stays deep so that it is rounded only once.
fn needs_words(recipe: &Recipe, model: &SampleModel) -> bool {
    model.depth > 8 && (recipe.keeps_depth || recipe.format == Format::Gray)
}
