//! What a video says about how its pictures should look.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use framepick_ffmpeg::{ColorTags, bit_depth_of};

use super::Video;
use crate::container::Aperture;
use crate::control::Control;
use crate::convert::{Geometry, GeometryMode, Hdr, Orientation, Output, Recipe};
use crate::decode::Engine;
use crate::error::{ErrorKind, Result};

pub(super) struct Appearance {
    /// Set when frames are to be as a player shows them.
    aperture: Option<Aperture>,
    /// Set by the first read that needs it.
    peak_light: ArcSwapOption<Option<u32>>,
}

impl Appearance {
    pub(super) fn read(engine: &Engine, mode: GeometryMode, control: &Control) -> Result<Self> {
        let aperture = (mode == GeometryMode::Display).then(|| engine.container.aperture(control));
        Ok(Self {
            aperture: aperture.transpose()?,
            peak_light: ArcSwapOption::empty(),
        })
    }
}

pub(super) fn color(engine: &Engine) -> ColorTags {
    engine
        .table
        .description
        .color
        .or(engine.container.stream.color)
}

impl Video {
    pub(super) fn geometry(&self, engine: &Engine) -> Geometry {
        let (description, stream) = (&engine.table.description, &engine.container.stream);
        let (matrix, aperture) = (
            stream.display_matrix.or(description.display_matrix),
            self.shared.appearance.aperture,
        );
        let stored = Geometry {
            width: description.width as usize,
            height: description.height as usize,
            orientation: matrix
                .as_ref()
                .map(Orientation::from_display_matrix)
                .unwrap_or_default(),
            pixel_aspect: aperture
                .and_then(|aperture| aperture.pixel_aspect)
                .or(stream.pixel_aspect)
                .or(description.pixel_aspect),
            depth: bit_depth_of(&description.pixel_format),
            ..Geometry::default()
        };
        aperture.map_or(stored, |aperture| stored.displayed(aperture.margins))
    }

    pub(super) fn recipe(&self, engine: &Engine, output: &Output) -> Result<Recipe> {
        let mut recipe = Recipe::new(output, self.geometry(engine))?;
        if output.tone_map && Hdr::of(color(engine)) == Some(Hdr::Pq) {
            recipe.peak_light = self.peak_light()?.or(engine.container.stream.peak_light);
        }
        Ok(recipe)
    }

    /// Frame 0's, since the light levels on any other depend on where its decoding began.
    fn peak_light(&self) -> Result<Option<u32>> {
        let known = &self.shared.appearance.peak_light;
        if let Some(peak) = known.load().as_deref() {
            return Ok(*peak);
        }
        let peak = match self.call(|engine, control| self.step(engine, 0, control)) {
            Ok((shown, _)) => shown.picture.peak_light(),
            Err(error) if error.kind() == ErrorKind::DamagedFrame => None,
            Err(error) => return Err(error),
        };
        known.store(Some(Arc::new(peak)));
        Ok(peak)
    }
}
