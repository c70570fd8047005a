//! One picture, and what to make of it.

use framepick_ffmpeg::{Components, Picture, SampleModel};

use super::failure::Failure;
use super::recipe::Recipe;
use super::tone::ToneMap;
use crate::request::{Format, Interpolation};

#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) recipe: &'a Recipe,
    pub(super) picture: &'a Picture,
    pub(super) model: SampleModel,
    pub(super) tone_map: Option<&'a ToneMap>,
}

impl<'a> Job<'a> {
    pub(super) fn new(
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

    /// The nearest pixel is no blend but one of the full-size frame's, so it has to be exact too.
    pub(super) fn blends(&self) -> bool {
        self.recipe
            .resizes(self.picture.width(), self.picture.height())
            && self.recipe.interpolation != Interpolation::Nearest
    }

    /// Whether a grey stream is worked on as one plane, and not as libswscale's RGB.
    pub(super) fn stays_gray(&self) -> bool {
        self.model.components == Components::Gray
            && self.tone_map.is_none()
            && (self.recipe.format == Format::Gray
                || self.recipe.keeps_depth
                || self.is_limited_gray())
    }

    /// libswscale heeds the range of grey for some pairs of formats only.
    pub(super) fn is_limited_gray(&self) -> bool {
        self.model.components == Components::Gray && !self.model.full_range
    }

    /// Whether the work is done on 16-bit samples.
    pub(super) fn needs_words(&self) -> bool {
        self.model.depth > 8
            && (self.recipe.keeps_depth
                || self.recipe.format == Format::Gray
                || self.tone_map.is_some()
                || self.is_limited_gray())
    }

    pub(super) fn wants_alpha(&self) -> bool {
        self.recipe.format == Format::Rgba && self.model.has_alpha
    }
}
