//! What a read returns.

use crate::control::Stats;
use crate::convert::{Dtype, Recipe};
use crate::pixels::Pixels;

/// Frames in the order asked for, with their pixels.
#[derive(Debug)]
#[non_exhaustive]
pub struct Frames {
    /// The samples, in the machine's byte order and without padding.
    pub data: Pixels,
    /// The number of frames, then a frame's three sizes in the order of the layout.
    pub shape: [usize; 4],
    /// The type of a sample.
    pub dtype: Dtype,
    /// Which frames these are.
    pub info: FrameInfo,
}

/// Which frames a read gave, one item for each, and what it took.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameInfo {
    /// The frame numbers.
    pub indices: Vec<usize>,
    /// Seconds from frame 0.
    pub timestamps: Vec<f64>,
    /// Seconds on screen.
    pub durations: Vec<f64>,
    /// Whether the decoder concealed damage in the frame, as it also does in a serial decode.
    pub damaged: Vec<bool>,
    /// The work done.
    pub stats: Stats,
}

impl Frames {
    pub(crate) fn new(data: Pixels, recipe: &Recipe, info: FrameInfo) -> Self {
        let [a, b, c] = recipe.shape();
        Self {
            data,
            shape: [info.indices.len(), a, b, c],
            dtype: recipe.dtype(),
            info,
        }
    }

    /// The bytes of the `at`-th frame here.
    ///
    /// # Panics
    /// If there are not that many.
    pub fn frame(&self, at: usize) -> &[u8] {
        assert!(at < self.shape[0], "frame {at} of {}", self.shape[0]);
        let frame_bytes = self.data.len() / self.shape[0];
        &self.data[at * frame_bytes..][..frame_bytes]
    }
}
