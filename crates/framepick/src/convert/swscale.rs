//! The route through libswscale, which takes every pixel format.

use framepick_ffmpeg::{Components, Packing, Picture, SampleModel, Scaler};

use super::color::Color;
use super::places::Place;
use super::plane::{Plane, Scratch};
use super::render::{Image, Renderer};
use super::sample::Sample;
use super::tone::Signal;
use super::values::Values;
use super::{Failure, Format, Job, Orientation, Recipe, kernels};
use crate::request::Layout;

#[derive(Default)]
pub(super) struct Swscale {
    colors: Scaler,
    /// A conversion of its own, because libswscale's RGBA has slightly other colours than its RGB.
    alpha: Scaler,
    planes: [Scratch; 4],
    full_size: Scratch,
}

impl Swscale {
    /// As TorchCodec works: libswscale makes the frame of the first recipe, and resizes its RGB.
    /// The job's own recipe does the rest.
    pub(super) fn render_twice<T: Sample>(
        &mut self,
        first: &Recipe,
        bt709: bool,
        job: &Job,
        renderer: &mut Renderer,
        place: &mut Place,
    ) -> Result<(), Failure> {
        let mut scratch = std::mem::take(&mut self.full_size);
        let full_size = scratch.try_take::<u8>(first.frame_bytes())?;
        let model = SampleModel {
            components: Components::Other,
            ..job.model
        };
        self.render::<T>(
            &Job {
                recipe: first,
                model,
                ..*job
            },
            renderer,
            &mut (&mut *full_size).into(),
        )?;
        let packing = if T::IS_BYTE {
            Packing::Rgb8
        } else {
            Packing::Rgb16
        };
        let size = (job.recipe.y.whole, job.recipe.x.whole);
        let picture = &Picture::resized(full_size, packing, first.size, size, bt709)?;
        self.full_size = scratch;
        self.render::<T>(&Job::new(job.recipe, picture, None)?, renderer, place)
    }

    pub(super) fn render<T: Sample>(
        &mut self,
        job: &Job,
        renderer: &mut Renderer,
        place: &mut Place,
    ) -> Result<(), Failure> {
        let (recipe, picture, model) = (job.recipe, job.picture, &job.model);
        let (width, height) = (picture.width(), picture.height());
        let [gray, rgb, rgba] = if T::IS_BYTE {
            [Packing::Gray8, Packing::Rgb8, Packing::Rgba8]
        } else {
            [Packing::Gray16, Packing::Rgb16, Packing::Rgba16]
        };
        let is_gray = job.keeps_gray_values();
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
        if recipe.format == Format::Rgba && model.has_alpha {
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
