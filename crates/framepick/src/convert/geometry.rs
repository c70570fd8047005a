//! A stream's size, and how it is turned for display.

/// A stored picture is shown by flipping it top to bottom if `mirrored`, and then turning it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Orientation {
    pub(crate) quarter_turns_ccw: u8,
    pub(crate) mirrored: bool,
}

impl Orientation {
    /// The right-angle orientation nearest to an ISO 14496-12 display matrix.
    pub(crate) fn from_display_matrix(matrix: &[i32; 9]) -> Self {
        // The stored point (x, y) is shown at (ax + cy, bx + dy), with y pointing down.
        let [a, b, c, d] = [0, 1, 3, 4].map(|at| f64::from(matrix[at]));
        let determinant = a * d - b * c;
        if determinant == 0.0 {
            return Self::default();
        }
        let degrees = -(b / b.hypot(d)).atan2(a / a.hypot(c)).to_degrees();
        Self {
            quarter_turns_ccw: (degrees / 90.0).round().rem_euclid(4.0) as u8,
            mirrored: determinant < 0.0,
        }
    }

    /// Degrees counter-clockwise: 0, 90, 180 or -90.
    pub(crate) fn degrees(self) -> i32 {
        [0, 90, 180, -90][usize::from(self.quarter_turns_ccw % 4)]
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

/// The stream's own size, before rotation, and its orientation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) orientation: Orientation,
}

impl Geometry {
    /// Height and width after rotation.
    pub(crate) fn shown_size(&self) -> (usize, usize) {
        if self.orientation.transposes() {
            (self.width, self.height)
        } else {
            (self.height, self.width)
        }
    }
}
