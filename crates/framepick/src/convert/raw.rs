//! The route that returns the first plane's stored values.

use framepick_ffmpeg::Components;

use super::color::Color;
use super::failure::Failure;
use super::job::Job;
use super::places::Place;
use super::plane::{Plane, Scratch};
use super::render::{Image, Renderer};
use super::sample::{Sample, each_sample};

pub(super) fn render<T: Sample>(
    job: &Job,
    scratch: &mut Scratch,
    renderer: &mut Renderer,
    place: &mut Place,
) -> Result<(), Failure> {
    let (width, height) = (job.picture.width(), job.picture.height());
    let is_first =
        job.model.components != Components::Other && (job.model.depth <= 8) == T::IS_BYTE;
    let plane = match job.picture.rows(0).filter(|_| is_first) {
        Some(rows) => Plane::from_rows(rows, (0, 0)),
        None => Plane::new(copied::<T>(job, scratch)?, width),
    };
    let image = Image {
        planes: vec![plane],
        width,
        height,
        color: Color::Ready,
    };
    renderer.render(job.recipe, image, place)
}

/// For mosaics, palettes' indices, the other byte order, rows from the bottom up, and widening.
fn copied<'a, T: Sample>(job: &Job, scratch: &'a mut Scratch) -> Result<&'a [T], Failure> {
    let planes = job.picture.copy_planes()?;
    let fits = |plane: &&framepick_ffmpeg::Plane| {
        plane.width == job.picture.width() && plane.bytes_per_sample <= size_of::<T>()
    };
    let plane = planes.first().filter(fits).ok_or(Failure::NotRaw)?;
    let samples = scratch.try_take::<T>(plane.width * plane.height)?;
    if plane.bytes_per_sample == size_of::<T>() {
        bytemuck::cast_slice_mut(samples).copy_from_slice(&plane.data);
    } else {
        each_sample(&plane.data, samples, |byte| T::wrap(byte.into()));
    }
    Ok(samples)
}
