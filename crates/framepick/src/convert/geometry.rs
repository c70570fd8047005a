//! A stream's size, and how it is turned for display.

use crate::container::Margins;
use crate::request::GeometryMode;

/// Pixels that are more oblong than this are taken for a fault of the file, and left as they are.
const MOST_OBLONG: f64 = 16.0;

/// A stored picture is shown by flipping it top to bottom if `mirrored`, and then turning it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Orientation {
    pub(crate) quarter_turns_ccw: u8,
    pub(crate) mirrored: bool,
    /// The degrees of a turn that is no right angle, and is not applied.
    pub(crate) oblique: i16,
}

impl Orientation {
    /// From an ISO 14496-12 display matrix. As in FFmpeg, a degree from a right angle is near enough.
    pub(crate) fn from_display_matrix(matrix: &[i32; 9]) -> Self {
        // The stored point (x, y) is shown at (ax + cy, bx + dy), with y pointing down.
        let [a, b, c, d] = [0, 1, 3, 4].map(|at| f64::from(matrix[at]));
        let determinant = a * d - b * c;
        if determinant == 0.0 {
            return Self::default();
        }
        let degrees = -(b / b.hypot(d)).atan2(a / a.hypot(c)).to_degrees();
        let quarters = (degrees / 90.0).round();
        let is_oblique = (degrees - 90.0 * quarters).abs() >= 1.0;
        Self {
            quarter_turns_ccw: if is_oblique {
                0
            } else {
                quarters.rem_euclid(4.0) as u8
            },
            mirrored: determinant < 0.0,
            oblique: if is_oblique {
                degrees.round() as i16
            } else {
                0
            },
        }
    }

    /// Degrees counter-clockwise: 0, 90, 180 or -90, unless the turn is oblique.
    pub(crate) fn degrees(self) -> i32 {
        [0, 90, 180, -90][usize::from(self.quarter_turns_ccw % 4)] + i32::from(self.oblique)
    }

    /// Whether stored rows are shown as columns.
    pub(super) fn transposes(self) -> bool {
        self.quarter_turns_ccw % 2 == 1
    }

    /// Whether the shown x and y axes run against the stored axes that they come from.
    pub(super) fn reverses(self) -> (bool, bool) {
        match self.quarter_turns_ccw % 4 {
            0 => (false, self.mirrored),
            1 => (self.mirrored, true),
            2 => (true, !self.mirrored),
            _ => (!self.mirrored, false),
        }
    }
}

/// What a recipe needs to know of a stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Geometry {
    /// The size that pictures are taken to have, before rotation and with the margins.
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) margins: Margins,
    pub(crate) orientation: Orientation,
    /// Width over height of a pixel, before rotation.
    pub(crate) pixel_aspect: Option<(u32, u32)>,
    pub(crate) depth: u8,
    pub(crate) mode: GeometryMode,
}

impl Geometry {
    /// Applies the mode. Margins that would leave nothing are ignored.
    pub(crate) fn with_margins(mut self, margins: Margins) -> Self {
        let fits = |(before, after): (usize, usize), side| before.saturating_add(after) < side;
        if fits(margins[0], self.width) && fits(margins[1], self.height) {
            self.margins = margins;
        }
        if let (GeometryMode::Display, Some(stretch)) = (self.mode, self.stretch()) {
            let (left, right) = self.margins[0];
            let [left, shown, right] = [left, self.width - left - right, right]
                .map(|pixels| (pixels as f64 * stretch).round() as usize);
            (self.width, self.margins[0]) = (left + shown.max(1) + right, (left, right));
            self.pixel_aspect = None;
        }
        self
    }

    /// The factor by which a player scales the stored width, if that counts.
    fn stretch(&self) -> Option<f64> {
        let (across, down) = self
            .pixel_aspect
            .filter(|_| self.mode != GeometryMode::Stored)?;
        Some(f64::from(across) / f64::from(down))
            .filter(|ratio| (1.0 / MOST_OBLONG..=MOST_OBLONG).contains(ratio))
    }

    /// The height and width at which a player shows a part of the frame that has this size.
    pub(super) fn displayed_size(&self, size: (usize, usize)) -> (usize, usize) {
        let (height, width) = self.turned(size);
        let width = (width as f64 * self.stretch().unwrap_or(1.0)).round() as usize;
        self.turned((height, width.max(1)))
    }

    /// Width over height of a pixel after a resize that keeps the proportions.
    pub(super) fn resized_aspect(&self) -> (u32, u32) {
        self.stretch().map_or(self.shown_aspect(), |_| (1, 1))
    }

    /// Height and width after rotation, without the margins.
    pub(crate) fn shown_size(&self) -> (usize, usize) {
        let [(left, right), (top, bottom)] = self.margins;
        self.turned((self.height - top - bottom, self.width - left - right))
    }

    /// Width over height of a returned pixel.
    pub(crate) fn shown_aspect(&self) -> (u32, u32) {
        self.turned(self.pixel_aspect.unwrap_or((1, 1)))
    }

    /// The margins along the shown x and y axes.
    pub(super) fn hidden(&self) -> Margins {
        let (across, down) = self.turned(self.margins.into());
        let (reverses_x, reverses_y) = self.orientation.reverses();
        [(across, reverses_x), (down, reverses_y)].map(|((before, after), reverses)| {
            if reverses {
                (after, before)
            } else {
                (before, after)
            }
        })
    }

    fn turned<T>(&self, (a, b): (T, T)) -> (T, T) {
        if self.orientation.transposes() {
            (b, a)
        } else {
            (a, b)
        }
    }
}
