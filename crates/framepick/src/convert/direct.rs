//! The route that reads a picture's own planes.

use framepick_ffmpeg::{Components, Picture, SampleModel};

use super::color::{Color, Matrix, each_sample};
use super::kernels::vectorized;
use super::places::Place;
use super::plane::{Plane, Scratch};
use super::render::{Image, Renderer};
use super::sample::Sample;
use super::{Format, Recipe, needs_words};

#[derive(Default)]
pub(super) struct Direct {
    narrowed: [Scratch; 3],
}

impl Direct {
    /// Does nothing and returns `None` unless the planes are stored plainly.
    pub(super) fn render(
        &mut self,
        recipe: &Recipe,
        picture: &Picture,
        model: &SampleModel,
        renderer: &mut Renderer,
        place: &mut Place,
    ) -> Option<()> {
        if model.depth <= 8 {
            renderer.render(recipe, image::<u8>(picture, model, recipe.format)?, place);
            return Some(());
        }
        let deep = image::<u16>(picture, model, recipe.format)?;
        if needs_words(recipe, model) {
            renderer.render(recipe, deep, place);
            return Some(());
        }
        // Bytes resize several times faster, and their colours are nearer to libswscale's.
        let planes = deep.planes.iter().zip(&mut self.narrowed);
        let planes = planes
            .map(|(plane, scratch)| narrowed(plane, model.depth, scratch))
            .collect();
        let color = yuv_color(picture, &SampleModel { depth: 8, ..*model });
        renderer.render(
            recipe,
            Image {
                planes,
                width: deep.width,
                height: deep.height,
                color,
            },
            place,
        );
        Some(())
    }
}

fn narrowed<'a>(plane: &Plane<u16>, depth: u8, scratch: &'a mut Scratch) -> Plane<'a, u8> {
    let Plane {
        data: words,
        stride,
        shift_x,
        shift_y,
    } = *plane;
    let (data, shift) = (scratch.take(words.len()), depth - 8);
    let half = 1 << (shift - 1);
    vectorized!(each_sample(
        words,
        data,
        |word| (word.saturating_add(half) >> shift).min(255) as u8
    ));
    Plane {
        data,
        stride,
        shift_x,
        shift_y,
    }
}

/// The planes that `format` needs. `T` must suit the depth.
fn image<'a, T: Sample>(
    picture: &'a Picture,
    model: &SampleModel,
    format: Format,
) -> Option<Image<'a, T>> {
    let is_yuv = model.components == Components::Yuv;
    let (colors, color) = if is_yuv && format != Format::Gray {
        (3, yuv_color(picture, model))
    } else if is_yuv && !model.full_range {
        (1, Color::LimitedLuma(model.depth))
    } else if T::IS_BYTE {
        (1, Color::Ready)
    } else {
        (1, Color::DeepGray(model.depth))
    };
    let wants_alpha = format == Format::Rgba && model.has_alpha;
    // Alpha passes through untouched, so it must fill its type already.
    if wants_alpha && !T::IS_BYTE {
        return None;
    }
    let plane = |component| {
        let is_chroma = is_yuv && matches!(component, 1 | 2);
        let shift = if is_chroma {
            model.chroma_shift
        } else {
            (0, 0)
        };
        Some(Plane::from_rows(picture.rows(component)?, shift))
    };
    Some(Image {
        planes: (0..colors + usize::from(wants_alpha))
            .map(plane)
            .collect::<Option<_>>()?,
        width: picture.width(),
        height: picture.height(),
        color,
    })
}

fn yuv_color(picture: &Picture, model: &SampleModel) -> Color {
    let matrix = Matrix::new(model);
    if model.depth > 8 {
        Color::DeepYuv(matrix, model.depth)
    } else if takes_shortcut(picture, model) {
        Color::TruncatedYuv(matrix)
    } else {
        Color::RoundedYuv(matrix)
    }
}

/// Whether libswscale would repeat chroma samples. Elsewhere it interpolates them.
pub(super) fn takes_shortcut(picture: &Picture, model: &SampleModel) -> bool {
    matches!(model.chroma_shift, (1, 0 | 1)) && picture.height().is_multiple_of(2)
}
