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
//! HDR is tone-mapped in the colour step. `raw` takes the first plane as it is.
//!
//! libswscale defines full-size RGB. The direct route gives such frames only for a kind of picture
//! on which it has matched the linked libswscale byte for byte, so the route never shows.

mod color;
mod deep;
mod direct;
mod exact;
mod geometry;
mod kernels;
mod pack;
mod places;
mod plane;
mod proof;
mod raw;
mod recipe;
mod render;
mod resample;
mod sample;
mod size;
mod swscale;
#[cfg(test)]
mod tests;
mod tone;
mod values;
mod weights;

use framepick_ffmpeg::{Components, Picture, SampleModel};
pub(crate) use geometry::{Geometry, Orientation};
pub(crate) use places::{Batch, Place, Places};
pub(crate) use recipe::Recipe;
use recipe::Route;
pub(crate) use tone::Hdr;
use tone::{Grade, ToneMap};

use crate::error::{Error, ErrorKind, Result};
use crate::request::{Dtype, Format, Interpolation, Output, Patches, Resampler};

/// Converts pictures on one thread. It keeps set-up and working memory, which never affect results.
#[derive(Default)]
pub(crate) struct Converter {
    proofs: proof::Proofs,
    direct: direct::Direct,
    swscale: swscale::Swscale,
    raw: plane::Scratch,
    renderer: render::Renderer,
    tone_map: Option<ToneMap>,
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
        self.try_convert(recipe, picture, into).map_err(|failure| {
            let (kind, cause) = match failure {
                Failure::NoMemory => (ErrorKind::Limit, "there is not enough memory".to_owned()),
                Failure::Library(cause) => (ErrorKind::Format, cause.to_string()),
                Failure::NotRaw => (
                    ErrorKind::InvalidArgument,
                    "format \"raw\" needs one value of the stream's depth for each pixel of the \
                     first plane; planes() gives any"
                        .to_owned(),
                ),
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
    ) -> Result<(), Failure> {
        let grade = Grade::of(picture.color(), recipe.peak_light).filter(|_| recipe.tone_maps);
        self.tone_map.take_if(|map| Some(map.grade) != grade);
        let tone_map =
            grade.map(|grade| &*self.tone_map.get_or_insert_with(|| ToneMap::new(grade)));
        let (job, renderer) = (&Job::new(recipe, picture, tone_map)?, &mut self.renderer);
        match (&recipe.route, recipe.dtype()) {
            (Route::Raw, Dtype::U8) => raw::render::<u8>(job, &mut self.raw, renderer, into),
            (Route::Raw, _) => raw::render::<u16>(job, &mut self.raw, renderer, into),
            (Route::Twice(first, bt709), Dtype::U8) => self
                .swscale
                .render_twice::<u8>(first, *bt709, job, renderer, into),
            (Route::Twice(first, bt709), _) => self
                .swscale
                .render_twice::<u16>(first, *bt709, job, renderer, into),
            (Route::Usual, _) => {
                let direct = job
                    .may_go_direct(&mut self.proofs)
                    .then(|| self.direct.render(job, renderer, into));
                direct.flatten().unwrap_or_else(|| match job.needs_words() {
                    true => self.swscale.render::<u16>(job, renderer, into),
                    false => self.swscale.render::<u8>(job, renderer, into),
                })
            }
        }
    }
}

enum Failure {
    NoMemory,
    NotRaw,
    Library(framepick_ffmpeg::Error),
}

impl From<framepick_ffmpeg::Error> for Failure {
    fn from(cause: framepick_ffmpeg::Error) -> Self {
        if cause.is_out_of_memory() {
            Self::NoMemory
        } else {
            Self::Library(cause)
        }
    }
}

/// One picture, and what to make of it.
#[derive(Clone, Copy)]
struct Job<'a> {
    recipe: &'a Recipe,
    picture: &'a Picture,
    model: SampleModel,
    tone_map: Option<&'a ToneMap>,
}

impl<'a> Job<'a> {
    fn new(
        recipe: &'a Recipe,
        picture: &'a Picture,
        tone_map: Option<&'a ToneMap>,
    ) -> Result<Self, Failure> {
        Ok(Self {
            recipe,
            picture,
            model: picture.sample_model()?,
            tone_map,
        })
    }

    fn may_go_direct(&self, proofs: &mut proof::Proofs) -> bool {
        let is_yuv = self.model.components == Components::Yuv;
        match self.model.components {
            Components::Other => false,
            _ if self.tone_map.is_some() => {
                is_yuv && matches!(self.model.chroma_shift, (0 | 1, 0 | 1))
            }
            _ if self.recipe.format == Format::Gray || self.keeps_gray_values() => true,
            Components::Yuv if self.blends() => true,
            _ => proofs.matches_swscale(self),
        }
    }

    /// The nearest pixel is no blend but one of the full-size frame's, so it has to be exact too.
    fn blends(&self) -> bool {
        self.recipe
            .resizes(self.picture.width(), self.picture.height())
            && self.recipe.interpolation != Interpolation::Nearest
    }

    /// Whether a grey stream's values are returned as they are, whatever its range tag says.
    fn keeps_gray_values(&self) -> bool {
        self.model.components == Components::Gray
            && self.tone_map.is_none()
            && (self.recipe.format == Format::Gray || self.recipe.keeps_depth)
    }

    /// Whether the work is done on 16-bit samples.
    fn needs_words(&self) -> bool {
        self.model.depth > 8
            && (self.recipe.keeps_depth
                || self.recipe.format == Format::Gray
                || self.tone_map.is_some())
    }
}
