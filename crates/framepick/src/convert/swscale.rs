//! The route through libswscale, which takes every pixel format.

use framepick_ffmpeg::{Packing, Picture, Scaler};

use super::color::Color;
use super::failure::Failure;
use super::geometry::Orientation;
use super::job::Job;
use super::kernels;
use super::places::Place;
use super::plane::{Plane, Scratch};
use super::render::{Image, Renderer};
use super::sample::Sample;
use super::tone::Signal;
use super::values::Values;
use crate::request::{Format, Layout};

#[derive(Default)]
pub(super) struct Swscale {
    colors: Scaler,
    /// A conversion of its own, because libswscale's RGBA has slightly other colours than its RGB.
    alpha: Scaler,
    planes: [Scratch; 4],
}

impl Swscale {
    pub(super) fn render<T: Sample>(
        &mut self,
        job: &Job,
        renderer: &mut Renderer,
        place: &mut Place,
    ) -> Result<(), Failure> {
        let (recipe, picture) = (job.recipe, job.picture);
        let (width, height) = (picture.width(), picture.height());
        let [gray, rgb, rgba] = if T::IS_BYTE {
            [Packing::Gray8, Packing::Rgb8, Packing::Rgba8]
        } else {
            [Packing::Gray16, Packing::Rgb16, Packing::Rgba16]
        };
        let is_gray = job.stays_gray();
        let packed = self
            .colors
            .convert(picture, if is_gray { gray } else { rgb })?;
        let packed = Plane::<T>::from_rows(packed, (0, 0));
        let is_finished = !is_gray
            && job.tone_map.is_none()
            && (recipe.format, recipe.layout) == (Format::Rgb, Layout::Nhwc)
            && recipe.filters == [None; 2]
            && matches!(recipe.values[0], Values::Scaled(_))
            && recipe.orientation == Orientation::default()
            && !recipe.flips
            && !recipe.resizes(width, height);
        if is_finished {
            let columns = 3 * recipe.x.start..3 * (recipe.x.start + recipe.x.kept);
            let rows = place
                .whole()
                .chunks_exact_mut(columns.len() * recipe.dtype().bytes());
            for (y, row) in (recipe.y.start..).zip(rows) {
                recipe.values[0].write(packed.row(y, &columns), row);
            }
            return Ok(());
        }

        let [colors @ .., alpha] = &mut self.planes;
        let mut planes = if is_gray {
            vec![packed]
        } else {
            let split = |(channel, scratch)| channel_of::<T, 3>(packed, channel, picture, scratch);
            colors
                .iter_mut()
                .enumerate()
                .map(split)
                .collect::<Result<_, _>>()?
        };
        if job.wants_alpha() {
            let packed = Plane::from_rows(self.alpha.convert(picture, rgba)?, (0, 0));
            planes.push(channel_of::<T, 4>(packed, 3, picture, alpha)?);
        }
        let color = if let Some(map) = job.tone_map {
            Color::ToneMapped(map, Signal::Rgb, recipe.format == Format::Gray)
        } else if recipe.format == Format::Gray && !is_gray {
            Color::GrayOfRgb
        } else {
            Color::Ready
        };
        renderer.render(
            recipe,
            Image {
                planes,
                width,
                height,
                color,
            },
            place,
        )
    }
}

fn channel_of<'a, T: Sample, const N: usize>(
    packed: Plane<T>,
    channel: usize,
    picture: &Picture,
    scratch: &'a mut Scratch,
) -> Result<Plane<'a, T>, Failure> {
    let width = picture.width();
    let data = scratch.try_take(width * picture.height())?;
    for (y, row) in data.chunks_exact_mut(width).enumerate() {
        kernels::extract::<T, N>(packed.row(y, &(0..N * width)), channel, row);
    }
    Ok(Plane::new(data, width))
}
