//! libswscale's full-size RGB for 4:2:0 and 4:2:2 of more than 8 bits, in vector code.
//!
//! libswscale has only plain code for these. It interpolates chroma down the columns, repeats it
//! along the rows, and makes bytes from a table and words by integer products. The same arithmetic
//! is done here, and is used only where `proof` finds the same result.

use std::ops::Range;

use framepick_ffmpeg::{Components, Picture, SampleModel};

use super::kernels::{self, DeepRow, RgbRow};
use super::matrix::{ByteTable, Matrix};
use super::plane::Plane;
use super::sample::Sample;

/// What the weights of chroma rows add up to.
const UNIT: f64 = 4096.0;
/// Below this, libswscale shortens its filter.
const LEAST_HEIGHT: usize = 16;

/// A picture whose rows of RGB can be asked for.
pub(super) struct DeepYuv<'a> {
    planes: [Plane<'a, u16>; 3],
    height: usize,
    depth: u8,
    matrix: Matrix,
    table: ByteTable,
}

impl<'a> DeepYuv<'a> {
    pub(super) fn takes(picture: &Picture, model: &SampleModel) -> bool {
        model.components == Components::Yuv
            && (9..=14).contains(&model.depth)
            && matches!(model.chroma_shift, (1, 0 | 1))
            && (picture.width() | picture.height()).is_multiple_of(2)
            && picture.height() >= LEAST_HEIGHT
    }

    pub(super) fn new(planes: [Plane<'a, u16>; 3], height: usize, model: &SampleModel) -> Self {
        Self {
            planes,
            height,
            depth: model.depth,
            matrix: Matrix::new(model),
            table: ByteTable::new(model),
        }
    }

    /// Converts some columns of row `y`. They start on an even one.
    pub(super) fn row<T: Sample>(&self, y: usize, columns: &Range<usize>, mut into: [&mut [T]; 3]) {
        let even = columns.start..columns.end & !1;
        if even.end < columns.end {
            let mut pair = [[T::MAX; 2]; 3];
            self.row(
                y,
                &(even.end..even.end + 2),
                pair.each_mut().map(|pair| &mut pair[..]),
            );
            into.iter_mut()
                .zip(pair)
                .for_each(|(row, pair)| row[even.len()] = pair[0]);
        }
        let row = self.sources(y, &even);
        if T::IS_BYTE {
            kernels::deep_bytes(
                &self.table,
                row,
                RgbRow::Planes(into.map(bytemuck::cast_slice_mut)),
            );
        } else {
            kernels::deep_words(self.matrix, row, into.map(bytemuck::cast_slice_mut));
        }
    }

    /// As `row`, to pixels of bytes. The columns end on an even one too.
    pub(super) fn pixels(&self, y: usize, columns: &Range<usize>, into: &mut [u8]) {
        kernels::deep_bytes(&self.table, self.sources(y, columns), RgbRow::Pixels(into));
    }

    fn sources(&self, y: usize, columns: &Range<usize>) -> DeepRow<'a> {
        let ([luma, u, v], taps) = (&self.planes, self.chroma_weights(y));
        DeepRow {
            luma: luma.row(y, columns),
            chroma: [u, v].map(|plane| taps.map(|(y, _)| plane.row(y, columns))),
            weights: taps.map(|(_, weight)| weight),
            depth: self.depth,
        }
    }

    /// Four rows of the picture, whose chroma makes that of row `y`, and their weights.
    fn chroma_weights(&self, y: usize) -> [(usize, i16); 4] {
        if self.planes[1].shift_y == 0 {
            return [UNIT as i16, 0, 0, 0].map(|weight| (y, weight));
        }
        // A cubic with a = -0.6, a quarter of a sample before the third.
        let mut weights = [-0.028125, 0.240625, 0.871875, -0.084375];
        if y % 2 == 1 {
            weights.reverse();
        } else if y <= 2 {
            // libswscale rounds a negative start towards zero, and so loses a sample.
            weights[0] = 0.0;
        }
        let (total, mut exact, mut given) = (weights.iter().sum::<f64>(), 0.0, 0);
        std::array::from_fn(|n| {
            exact += weights[n] / total * UNIT;
            let share = (exact + UNIT + 0.5) as i16 - UNIT as i16 - given;
            given += share;
            (
                (y + 1 + 2 * n).saturating_sub(4).min(self.height - 1),
                share,
            )
        })
    }
}
