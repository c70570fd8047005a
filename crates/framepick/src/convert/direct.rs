//! The route that reads a picture's own planes.

use framepick_ffmpeg::{Components, Picture, SampleModel};

use super::color::Color;
use super::deep::DeepYuv;
use super::failure::Failure;
use super::job::Job;
use super::kernels::vectorized;
use super::matrix::Matrix;
use super::places::Place;
use super::plane::{Plane, Scratch};
use super::render::{Image, Renderer};
use super::sample::{Sample, each_sample};
use super::tone::Signal;
use crate::request::Format;

#[derive(Default)]
pub(super) struct Direct {
    planes: [Scratch; 3],
}

impl Direct {
    /// Does nothing and returns `None` unless the planes are stored plainly.
    pub(super) fn render(
        &mut self,
        job: &Job,
        renderer: &mut Renderer,
        place: &mut Place,
    ) -> Option<Result<(), Failure>> {
        let recipe = job.recipe;
        if job.model.depth <= 8 {
            return Some(renderer.render(recipe, image::<u8>(job)?, place));
        }
        let deep = image::<u16>(job)?;
        let is_full_size = matches!(deep.color, Color::DeepYuv(..)) && !job.blends();
        Some(match (is_full_size, job.needs_words()) {
            (true, true) => self.as_swscale::<u16>(job, &deep, renderer, place),
            (true, false) => self.as_swscale::<u8>(job, &deep, renderer, place),
            (false, true) => renderer.render(recipe, deep, place),
            (false, false) => self
                .narrowed(job, &deep)
                .and_then(|bytes| renderer.render(recipe, bytes, place)),
        })
    }

    fn as_swscale<T: Sample>(
        &mut self,
        job: &Job,
        deep: &Image<u16>,
        renderer: &mut Renderer,
        place: &mut Place,
    ) -> Result<(), Failure> {
        let (recipe, width, height) = (job.recipe, deep.width, deep.height);
        let yuv = DeepYuv::new([0, 1, 2].map(|n| deep.planes[n]), height, &job.model);
        let mut image = Image::<T> {
            planes: Vec::new(),
            width,
            height,
            color: Color::Whole(&yuv),
        };
        // Chroma is interpolated down the stored columns, so colours come before turning or picking.
        if recipe.orientation.transposes() || recipe.resizes(width, height) {
            let [red, green, blue] = self
                .planes
                .each_mut()
                .map(|scratch| scratch.try_take(width * height));
            let mut rgb = [red?, green?, blue?];
            for y in 0..height {
                yuv.row(
                    y,
                    &(0..width),
                    rgb.each_mut().map(|plane| &mut plane[y * width..]),
                );
            }
            (image.planes, image.color) = (
                rgb.map(|plane| Plane::new(plane, width)).into(),
                Color::Ready,
            );
        }
        renderer.render(recipe, image, place)
    }

    /// Bytes resize several times faster, and their colours are nearer to libswscale's.
    fn narrowed(&mut self, job: &Job, deep: &Image<u16>) -> Result<Image<'_, u8>, Failure> {
        let (shift, mut planes) = (job.model.depth - 8, Vec::new());
        for (plane, scratch) in deep.planes.iter().zip(&mut self.planes) {
            let Plane {
                data: words,
                stride,
                shift_x,
                shift_y,
            } = *plane;
            let data = scratch.try_take(words.len())?;
            // A shift that is known when compiling stays in lanes of 16 bits.
            match shift {
                2 => vectorized!(each_sample(words, data, |word| narrow(word, 2))),
                _ => vectorized!(each_sample(words, data, |word| narrow(word, shift))),
            }
            planes.push(Plane {
                data,
                stride,
                shift_x,
                shift_y,
            });
        }
        Ok(Image {
            planes,
            width: deep.width,
            height: deep.height,
            color: yuv_color(
                job.picture,
                &SampleModel {
                    depth: 8,
                    ..job.model
                },
            ),
        })
    }
}

#[inline(always)]
fn narrow(word: u16, shift: u8) -> u8 {
    (word.saturating_add(1 << (shift - 1)) >> shift).min(255) as u8
}

/// The planes that the format needs. `T` must suit the depth.
fn image<'a, T: Sample>(job: &Job<'a>) -> Option<Image<'a, T>> {
    let (picture, model, format) = (job.picture, &job.model, job.recipe.format);
    let is_yuv = model.components == Components::Yuv;
    let (colors, color) = if let Some(map) = job.tone_map {
        (
            3,
            Color::ToneMapped(map, Signal::yuv(model), format == Format::Gray),
        )
    } else if is_yuv && format != Format::Gray {
        (3, yuv_color(picture, model))
    } else if !model.full_range {
        (1, Color::LimitedLuma(model.depth))
    } else if T::IS_BYTE {
        (1, Color::Ready)
    } else {
        (1, Color::DeepGray(model.depth))
    };
    let wants_alpha = job.wants_alpha();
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

fn yuv_color(picture: &Picture, model: &SampleModel) -> Color<'static> {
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
