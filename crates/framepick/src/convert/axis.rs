//! The crop and the resize along one axis.

use std::ops::Range;

/// What happens along one axis of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    /// The length of the axis in the stream's own size.
    pub(super) whole: usize,
    /// The crop: `kept` pixels from `start`.
    pub(super) start: usize,
    pub(super) kept: usize,
    /// The length that the crop is resized to.
    pub(super) resized: usize,
    /// What is made of that: `output` pixels after `skipped` ones.
    pub(super) skipped: usize,
    pub(super) output: usize,
}

impl Axis {
    pub(super) fn cropped(whole: usize, kept: Range<usize>) -> Self {
        Self {
            whole,
            start: kept.start,
            kept: kept.len(),
            resized: kept.len(),
            skipped: 0,
            output: kept.len(),
        }
    }

    /// Resizes the crop and keeps a part of the result.
    pub(super) fn resized(self, resized: usize, part: Range<usize>) -> Self {
        if resized == self.kept {
            return self.part(part);
        }
        Self {
            resized,
            skipped: part.start,
            output: part.len(),
            ..self
        }
    }

    /// A part of the crop.
    pub(super) fn part(self, part: Range<usize>) -> Self {
        Self::cropped(self.whole, self.start + part.start..self.start + part.end)
    }

    pub(super) fn reversed_if(self, reverses: bool) -> Self {
        if !reverses {
            return self;
        }
        Self {
            start: self.whole - self.start - self.kept,
            skipped: self.resized - self.skipped - self.output,
            ..self
        }
    }
}
