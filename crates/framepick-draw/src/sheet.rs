//! Frames in a grid, each labelled with its number and time.

use std::io;

use framepick::{Dtype, Error, Frames, Layout, Result};

use crate::canvas::{Canvas, Font, Rgb};
use crate::text::{clock_time, shortened};

const BACKGROUND: Rgb = [24, 26, 30];
const BRIGHT: Rgb = [245, 245, 245];
const DIM: Rgb = [190, 197, 208];
const ALERT: Rgb = [255, 140, 120];

const GAP: usize = 8;
/// Room for the label of the millionth frame, ten hours in.
const MIN_CELL_WIDTH: usize = 160;
const LARGE_FONT_FROM_WIDTH: usize = 240;
const THUMBNAIL_SIDE: usize = 320;
/// Viewers give up on larger pictures.
const MAX_PIXELS: usize = 1 << 27;

/// Draws frames, which must be `u8` RGB in NHWC layout, at their own size. Returns a PNG file.
///
/// Without `columns`, the sheet is made somewhat wider than it is high.
pub fn contact_sheet(frames: &Frames, title: &str, columns: Option<usize>) -> Result<Vec<u8>> {
    let (count, array) = (frames.info.indices.len(), &frames.array);
    let (&[.., height, width, 3], Dtype::U8, Layout::Nhwc) =
        (&array.shape[..], array.dtype, array.layout)
    else {
        return Err(refusal(
            "a contact sheet needs uint8 RGB frames in NHWC layout",
        ));
    };
    let (mut sheet, info) = (
        Sheet::new(title, count, height, width, columns)?,
        &frames.info,
    );
    for n in 0..count {
        sheet.add(
            frames.frame(n),
            info.indices[n],
            info.timestamps[n],
            info.damaged[n],
        )?;
    }
    sheet.png()
}

/// A contact sheet that is filled one frame at a time.
///
/// ```
/// let mut sheet = framepick_draw::Sheet::new("grey", 1, 90, 160, None)?;
/// sheet.add(&[128; 90 * 160 * 3], 0, 0.0, false)?;
/// assert!(sheet.png()?.starts_with(b"\x89PNG"));
/// # Ok::<(), framepick::Error>(())
/// ```
pub struct Sheet {
    canvas: Canvas,
    grid: Grid,
    frame_height: usize,
    frame_width: usize,
    /// The side of the square of frame pixels that makes one pixel of a tile.
    shrink: usize,
    added: usize,
}

impl Sheet {
    /// An empty sheet for `count` frames of the given size, which they keep.
    pub fn new(
        title: &str,
        count: usize,
        height: usize,
        width: usize,
        columns: Option<usize>,
    ) -> Result<Self> {
        Self::shrunk(title, count, (height, width), columns, 1)
    }

    /// Like [`new`](Self::new), but large frames are shrunk to at most 320 pixels a side.
    pub fn thumbnails(title: &str, count: usize, height: usize, width: usize) -> Result<Self> {
        let shrink = height.max(width).div_ceil(THUMBNAIL_SIDE).max(1);
        Self::shrunk(title, count, (height, width), None, shrink)
    }

    fn shrunk(
        title: &str,
        count: usize,
        size: (usize, usize),
        columns: Option<usize>,
        shrink: usize,
    ) -> Result<Self> {
        let (frame_height, frame_width) = size;
        if frame_height == 0 || frame_width == 0 || columns == Some(0) {
            return Err(refusal("a contact sheet needs a frame size and a column"));
        }
        let (tile_height, tile_width) =
            (frame_height.div_ceil(shrink), frame_width.div_ceil(shrink));
        let grid = Grid::new(count, tile_height, tile_width, columns).ok_or_else(|| {
            refusal(&format!("{count} tiles of {tile_width}x{tile_height} are too much for one sheet; take fewer or smaller ones"))
        })?;
        let (width, height) = grid.corner(grid.columns, grid.rows());
        let mut canvas = Canvas::new(width, height, BACKGROUND);
        let title = shortened(title, (width - 2 * GAP) / Font::LARGE.advance());
        canvas.write(GAP, GAP, &title, Font::LARGE, BRIGHT);
        Ok(Self {
            canvas,
            grid,
            frame_height,
            frame_width,
            shrink,
            added: 0,
        })
    }

    /// Draws the next tile from RGB bytes. A damaged frame's label is red and ends in `!`.
    pub fn add(&mut self, rgb: &[u8], number: usize, seconds: f64, damaged: bool) -> Result<()> {
        let grid = self.grid;
        if self.added == grid.count || rgb.len() != self.frame_height * self.frame_width * 3 {
            return Err(refusal("the frame does not fit the contact sheet"));
        }
        let (left, top) = grid.corner(self.added % grid.columns, self.added / grid.columns);
        self.added += 1;
        let tile_left = left + (grid.cell_width - self.frame_width.div_ceil(self.shrink)) / 2;
        let bands = rgb.as_chunks().0.chunks(self.shrink * self.frame_width);
        for (y, band) in (top..).zip(bands) {
            shrink_band(
                band,
                self.frame_width,
                self.shrink,
                self.canvas.row(tile_left, y),
            );
        }

        let (number_ink, time_ink, mark) = if damaged {
            (ALERT, ALERT, "!")
        } else {
            (BRIGHT, DIM, "")
        };
        let (number, time) = (format!("#{number}{mark}  "), clock_time(seconds));
        let [number_width, time_width] =
            [&number, &time].map(|text| text.len() * grid.font.advance());
        let x = left + grid.cell_width.saturating_sub(number_width + time_width) / 2;
        let y = top + grid.tile_height + GAP / 4;
        self.canvas.write(x, y, &number, grid.font, number_ink);
        self.canvas
            .write(x + number_width, y, &time, grid.font, time_ink);
        Ok(())
    }

    /// The sheet as a PNG file.
    pub fn png(&self) -> Result<Vec<u8>> {
        Ok(self.canvas.png()?)
    }
}

#[derive(Clone, Copy)]
struct Grid {
    count: usize,
    columns: usize,
    cell_width: usize,
    tile_height: usize,
    font: Font,
}

impl Grid {
    /// `None` if the sheet would be too large.
    fn new(
        count: usize,
        tile_height: usize,
        tile_width: usize,
        columns: Option<usize>,
    ) -> Option<Self> {
        let cell_width = tile_width.max(MIN_CELL_WIDTH);
        let font = if cell_width >= LARGE_FONT_FROM_WIDTH {
            Font::LARGE
        } else {
            Font::SMALL
        };
        let mut grid = Self {
            count,
            columns: 1,
            cell_width,
            tile_height,
            font,
        };
        // Checked first, so that nothing below overflows.
        if count.max(cell_width).max(tile_height) > 1 << 16 {
            return None;
        }
        grid.columns = columns
            .unwrap_or_else(|| grid.pleasing_columns())
            .clamp(1, count.max(1));
        let (width, height) = grid.corner(grid.columns, grid.rows());
        (width.checked_mul(height)? <= MAX_PIXELS).then_some(grid)
    }

    /// Near the proportions of a screen, with few empty cells.
    fn pleasing_columns(self) -> usize {
        let fault = |columns: usize| {
            let rows = self.count.div_ceil(columns);
            let (width, height) = self.corner(columns, rows);
            let empty = (columns * rows - self.count) as f64 / self.count as f64;
            (width as f64 / height as f64 / 1.6).ln().abs() + 8.0 * empty
        };
        (1..=self.count)
            .min_by(|&a, &b| fault(a).total_cmp(&fault(b)))
            .unwrap_or(1)
    }

    fn rows(self) -> usize {
        self.count.div_ceil(self.columns)
    }

    /// The top left of a cell.
    fn corner(self, column: usize, row: usize) -> (usize, usize) {
        let cell_height = self.tile_height + self.font.height();
        (
            GAP + column * (self.cell_width + GAP),
            Font::LARGE.height() + 2 * GAP + row * (cell_height + GAP),
        )
    }
}

/// Averages each `shrink` columns of some rows into one pixel.
fn shrink_band(band: &[Rgb], width: usize, shrink: usize, into: &mut [Rgb]) {
    for (left, pixel) in (0..width).step_by(shrink).zip(into) {
        let square = band
            .chunks(width)
            .flat_map(|row| &row[left..width.min(left + shrink)]);
        let (mut sums, mut count) = ([0; 3], 0);
        for source in square {
            sums = [0, 1, 2].map(|channel| sums[channel] + usize::from(source[channel]));
            count += 1;
        }
        *pixel = sums.map(|sum| ((sum + count / 2) / count) as u8);
    }
}

fn refusal(message: &str) -> Error {
    io::Error::new(io::ErrorKind::InvalidInput, message).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_counts_fill_their_grid() {
        for count in [1, 4, 6, 8, 12, 16, 20, 24, 32] {
            for (height, width) in [(180, 320), (320, 180)] {
                let grid = Grid::new(count, height, width, None).unwrap();
                assert_eq!(grid.columns * grid.rows(), count, "{width}x{height}");
            }
        }
    }

    #[test]
    fn thumbnails_average_their_frames() {
        let stripes: Vec<Rgb> = (0..641 * 6).map(|n| [n as u8 % 2 * 200, 10, 20]).collect();
        let mut sheet = Sheet::thumbnails("", 1, 6, 641).unwrap();
        sheet.add(stripes.as_flattened(), 0, 0.0, false).unwrap();
        let (left, top) = sheet.grid.corner(0, 0);
        assert_eq!(
            sheet.canvas.row(left, top)[..2],
            [[89, 10, 20], [111, 10, 20]]
        );
        assert!(sheet.add(stripes.as_flattened(), 1, 0.0, false).is_err());
    }

    #[test]
    fn absurd_sheets_are_refused_and_empty_ones_are_not() {
        assert!(Sheet::new("", usize::MAX, 9, 9, None).is_err());
        assert!(Sheet::new("", 5000, 1080, 1920, None).is_err());
        assert!(
            Sheet::new(&"\u{65e5}\n".repeat(99), 0, 9, 9, None)
                .unwrap()
                .png()
                .is_ok()
        );
    }
}
