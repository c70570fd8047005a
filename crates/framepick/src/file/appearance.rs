//! What a file says about how its pictures should look.

use std::sync::Arc;

use framepick_ffmpeg::{ColorTags, bit_depth_of};

use super::state::{Call, File};
use crate::convert::{Geometry, Hdr, Orientation, Recipe, dolby_vision_refusal};
use crate::decode::{Engine, Stepper};
use crate::error::Result;
use crate::request::{Format, GeometryMode, Output};

pub(super) fn color(engine: &Engine) -> ColorTags {
    (engine.table.description.color).or(engine.container.stream.color)
}

impl File {
    pub(super) fn geometry(&self, engine: &Engine) -> Geometry {
        let (description, stream) = (&engine.table.description, &engine.container.stream);
        let aperture = engine.container.aperture;
        let matrix = stream.display_matrix.or(description.display_matrix);
        let stored = Geometry {
            width: description.width as usize,
            height: description.height as usize,
            orientation: matrix
                .as_ref()
                .map(Orientation::from_display_matrix)
                .unwrap_or_default(),
            pixel_aspect: (aperture.pixel_aspect)
                .or(stream.pixel_aspect)
                .or(description.pixel_aspect),
            depth: bit_depth_of(&description.pixel_format),
            mode: self.options.geometry,
            ..Geometry::default()
        };
        match stored.mode {
            GeometryMode::Stored => stored,
            _ => stored.with_margins(aperture.margins_of(stored.width, stored.height)),
        }
    }

    /// Enough to tell a result's shape and type. It decodes nothing.
    pub(crate) fn outline(&self, output: &Output) -> Result<Recipe> {
        Recipe::new(output, self.geometry(&self.engine()))
    }

    /// What converting this file's pictures needs.
    pub(crate) fn recipe(&self, output: &Output, call: Call) -> Result<Recipe> {
        let (mut recipe, engine) = (self.outline(output)?, self.engine());
        if let Some(profile) = engine.container.stream.dolby_vision_only
            && output.format != Format::Raw
        {
            return Err(dolby_vision_refusal(profile));
        }
        if recipe.tone_maps && Hdr::of(color(&engine)) == Some(Hdr::Pq) {
            recipe.peak_light = self
                .peak_light(call)?
                .or(engine.container.stream.peak_light);
        }
        Ok(recipe)
    }

    /// Frame 0's, since the light levels on any other depend on where its decoding began.
    fn peak_light(&self, call: Call) -> Result<Option<u32>> {
        if let Some(peak) = self.peak_light.load().as_deref() {
            return Ok(*peak);
        }
        let decode = || {
            self.retrying(call, |engine| {
                if engine.is_lost(0) {
                    return Ok(0);
                }
                let shown = Stepper::new(engine, 0).get_alone(0, call.threads, call.control)?;
                Ok(shown.picture.peak_light().unwrap_or(0))
            })
        };
        let peak = match self.cached(&self.engine(), &[], call.control)? {
            Some(cached) => cached.fact("peak light", decode)?,
            None => decode()?,
        };
        let peak = (peak > 0).then_some(peak);
        self.peak_light.store(Some(Arc::new(peak)));
        Ok(peak)
    }
}
