//! From planes to a finished frame: resize or transpose them, then colour and pack row by row.

use std::ops::Range;

use super::color::{Color, rows_of};
use super::exact::{Exact, Sink};
use super::failure::Failure;
use super::kernels::{self, RgbRow};
use super::pack::Packer;
use super::places::Place;
use super::plane::{Plane, Scratch, Window, covering};
use super::recipe::Recipe;
use super::resample::Resampler;
use super::sample::Sample;
use super::values;
use super::weights::Stretch;
use crate::request::{Dtype, Format, Layout};

/// A picture as planes: grey or three components, then alpha if it is wanted and there is any.
pub(super) struct Image<'a, T> {
    pub(super) planes: Vec<Plane<'a, T>>,
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) color: Color<'a>,
}

#[derive(Default)]
pub(super) struct Renderer {
    resampler: Resampler,
    planes: [Scratch; 4],
    rows: Scratch,
    exact: Exact,
    narrowed: Scratch,
    packed: Scratch,
}

impl Renderer {
    pub(super) fn render<T: Sample>(
        &mut self,
        recipe: &Recipe,
        image: Image<T>,
        place: &mut Place,
    ) -> Result<(), Failure> {
        let (x, y, transposes) = (recipe.x, recipe.y, recipe.orientation.transposes());
        let mut window = Window {
            columns: x.start..x.start + x.kept,
            rows: y.start..y.start + y.kept,
        };
        let mut planes = image.planes;
        if recipe.resizes(image.width, image.height) {
            let (height, width) = recipe.rendered_size();
            let stretch = |axis, length, shift| Stretch {
                axis,
                length,
                shift,
                interpolation: recipe.interpolation,
                spare_bits: image.color.spare_bits(),
            };
            for (plane, scratch) in planes.iter_mut().zip(&mut self.planes) {
                let (x, y) = (
                    stretch(x, image.width, plane.shift_x),
                    stretch(y, image.height, plane.shift_y),
                );
                let resized = scratch.try_take(height * width)?;
                self.resampler.resize(*plane, x, y, transposes, resized);
                *plane = Plane::new(resized, width);
            }
            window = Window {
                columns: 0..width,
                rows: 0..height,
            };
        } else if transposes {
            // Starting on an even pixel keeps luma and halved chroma in step.
            let (left, top) = (x.start & !1, y.start & !1);
            let even = Window {
                columns: left..window.columns.end,
                rows: top..window.rows.end,
            };
            for (plane, scratch) in planes.iter_mut().zip(&mut self.planes) {
                *plane = transposed(*plane, &even, scratch)?;
            }
            window = Window {
                columns: y.start - top..even.rows.len(),
                rows: x.start - left..even.columns.len(),
            };
        }
        if color_in_place(recipe, &planes, image.color, &window, place) {
            return Ok(());
        }
        let mut packer = Packer::new(recipe, place, &mut self.packed);
        let mut render = |sink: &mut dyn FnMut(&[&[T]])| {
            give_rows(recipe, &planes, image.color, &window, &mut self.rows, sink);
        };
        if recipe.keeps_depth {
            render(&mut |row| packer.push(row));
            return Ok(());
        }
        let bytes = |sink: Sink| render(&mut |row| give_bytes(row, &mut self.narrowed, sink));
        self.exact
            .resize(recipe, bytes, &mut |row| packer.push(row));
        Ok(())
    }
}

/// Grey and HDR are still deep when bytes are wanted, so that they are rounded only once.
fn give_bytes<T: Sample>(row: &[&[T]], scratch: &mut Scratch, sink: Sink) {
    let mut bytes: [&[u8]; 4] = [&[]; 4];
    let spares = scratch
        .take(row.len() * row[0].len())
        .chunks_exact_mut(row[0].len());
    for ((bytes, samples), spare) in bytes.iter_mut().zip(row).zip(spares) {
        *bytes = if T::IS_BYTE {
            bytemuck::cast_slice(samples)
        } else {
            values::cast(samples, Dtype::U8, spare);
            spare
        };
    }
    sink(&bytes[..row.len()]);
}

/// The rows of the window in the order in which they are shown.
fn shown_rows(recipe: &Recipe, window: &Window) -> impl Iterator<Item = usize> {
    let (Range { start, end }, reversed) = (window.rows.clone(), recipe.orientation.reverses().1);
    (start..end).map(move |row| {
        if reversed {
            end - 1 - (row - start)
        } else {
            row
        }
    })
}

/// Converts colours straight into the frame, where nothing has to follow that step.
fn color_in_place<T: Sample>(
    recipe: &Recipe,
    planes: &[Plane<T>],
    color: Color,
    window: &Window,
    place: &mut Place,
) -> bool {
    let is_last_step = recipe.format == Format::Rgb
        && color.arity().1 == 3
        && recipe.filters == [None; 2]
        && recipe.values[0].keeps::<T>()
        && !recipe.orientation.reverses().0
        && !recipe.flips
        && window.columns.start.is_multiple_of(2);
    if !is_last_step {
        return false;
    }
    let (columns, width, rows) = (
        &window.columns,
        window.columns.len(),
        shown_rows(recipe, window),
    );
    match (recipe.layout, color) {
        (Layout::Nchw | Layout::Cnhw, _) => {
            let mut channels = place.planes(recipe).map(bytemuck::cast_slice_mut);
            let [red, green, blue] = [(); 3].map(|()| channels.next().unwrap_or_default());
            for (y, at) in rows.zip((0..).step_by(width)) {
                color.apply(
                    planes,
                    y,
                    columns,
                    [&mut red[at..], &mut green[at..], &mut blue[at..]],
                );
            }
        }
        (Layout::Nhwc, Color::TruncatedYuv(matrix)) => {
            for (y, pixels) in rows.zip(place.whole().chunks_exact_mut(3 * width)) {
                let yuv = rows_of(planes, y, columns).map(bytemuck::cast_slice);
                kernels::truncated_yuv(matrix, yuv, RgbRow::Pixels(pixels));
            }
        }
        (Layout::Nhwc, Color::Whole(picture)) if T::IS_BYTE && width.is_multiple_of(2) => {
            for (y, pixels) in rows.zip(place.whole().chunks_exact_mut(3 * width)) {
                picture.pixels(y, columns, pixels);
            }
        }
        _ => return false,
    }
    true
}

fn transposed<'a, T: Sample>(
    plane: Plane<T>,
    window: &Window,
    scratch: &'a mut Scratch,
) -> Result<Plane<'a, T>, Failure> {
    let (columns, rows) = (
        covering(&window.columns, plane.shift_x),
        covering(&window.rows, plane.shift_y),
    );
    let stride = rows.len().next_multiple_of(kernels::BLOCK);
    let data = scratch.try_take(stride * columns.len())?;
    kernels::transpose(
        plane.skip(columns.start, rows.start),
        columns.len(),
        rows.len(),
        data,
        stride,
    );
    Ok(Plane {
        data,
        stride,
        shift_x: plane.shift_y,
        shift_y: plane.shift_x,
    })
}

/// Gives the output channels of each row of the window, as it is shown.
fn give_rows<T: Sample>(
    recipe: &Recipe,
    planes: &[Plane<T>],
    color: Color,
    window: &Window,
    scratch: &mut Scratch,
    sink: &mut dyn FnMut(&[&[T]]),
) {
    let (width, reverses_x) = (window.columns.len(), recipe.orientation.reverses().0);
    // As for transposing, the start must be even.
    let read = window.columns.start & !1..window.columns.end;
    let (consumed, made) = color.arity();
    let order: &[usize] = match (recipe.format, planes.len() - consumed + made) {
        (Format::Gray | Format::Raw, _) => &[0],
        (Format::Rgb | Format::Bgr, 1) => &[0, 0, 0],
        (Format::Rgba, 1 | 2) => &[0, 0, 0, 1],
        (Format::Rgb, _) => &[0, 1, 2],
        (Format::Bgr, _) => &[2, 1, 0],
        (Format::Rgba, _) => &[0, 1, 2, 3],
    };

    let stride = read.len().next_multiple_of(kernels::BLOCK);
    let (colored, rest) = scratch.take::<T>(8 * stride).split_at_mut(3 * stride);
    let (reversed, opaque) = rest.split_at_mut(4 * stride);
    opaque.fill(T::MAX);

    for row in shown_rows(recipe, window) {
        let source = |plane: usize| {
            planes
                .get(plane)
                .map_or(&opaque[..read.len()], |plane| plane.row(row, &read))
        };
        let (first, rest) = colored.split_at_mut(stride);
        let (second, third) = rest.split_at_mut(stride);
        color.apply(planes, row, &read, [first, second, third]);

        let mut channels: [&[T]; 4] = [&[]; 4];
        for ((channel, &number), spare) in channels
            .iter_mut()
            .zip(order)
            .zip(reversed.chunks_exact_mut(stride))
        {
            let samples = if number < made {
                &colored[number * stride..]
            } else {
                source(number - made + consumed)
            };
            *channel = &samples[read.len() - width..read.len()];
            if reverses_x {
                kernels::reverse(channel, spare);
                *channel = &spare[..width];
            }
        }
        sink(&channels[..order.len()]);
    }
}
