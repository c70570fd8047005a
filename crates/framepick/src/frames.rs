//! What a read returns.

use crate::control::Stats;
use crate::convert::{Batch, Dtype, Half, Recipe};
use crate::error::Result;
use crate::pixels::Pixels;

/// Frames in the order asked for, with their pixels.
#[derive(Debug)]
#[non_exhaustive]
pub struct Frames {
    /// The samples, in the machine's byte order and without padding.
    pub data: Pixels,
    /// The number of frames, then a frame's three sizes in the order of the layout.
    ///
    /// With [`channels_first`](crate::Output::channels_first): channels, frames, height and width.
    /// With [`patches`](crate::Output::patches): the grid, then the values in a patch. In both
    /// cases, clips follow each other along the first axis.
    pub shape: [usize; 4],
    /// The type of a sample.
    pub dtype: Dtype,
    /// Which frames these are.
    pub info: FrameInfo,
    /// The kind of 16-bit float that the samples are, if they are.
    pub half: Option<Half>,
    /// With patches: how many each clip has along time, height and width.
    pub grid: Option<[usize; 3]>,
    are_apart: bool,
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
    /// Whether the decoder concealed damage in the frame, as it also does in a serial decode, or
    /// the frame stands in for one that has no picture.
    pub damaged: Vec<bool>,
    /// The work done.
    pub stats: Stats,
}

impl Frames {
    pub(crate) fn new(data: Pixels, recipe: &Recipe, info: FrameInfo) -> Self {
        Self::of_batch(data, recipe, Batch::of(info.indices.len()), info)
    }

    pub(crate) fn of_batch(data: Pixels, recipe: &Recipe, batch: Batch, info: FrameInfo) -> Self {
        Self {
            data,
            shape: recipe.shape_of(batch),
            dtype: recipe.dtype(),
            info,
            half: recipe.half(),
            grid: recipe.grid(batch),
            are_apart: recipe.keeps_frames_apart(),
        }
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let mut data = Pixels::new(self.data.len())?;
        data.copy_from_slice(&self.data);
        Ok(Self {
            data,
            info: self.info.clone(),
            ..*self
        })
    }

    /// The bytes of the `at`-th frame here.
    ///
    /// # Panics
    /// If there are not that many, or if patches or channels come first.
    pub fn frame(&self, at: usize) -> &[u8] {
        assert!(self.are_apart, "in this layout a frame is not one span");
        assert!(at < self.shape[0], "frame {at} of {}", self.shape[0]);
        let frame_bytes = self.data.len() / self.shape[0];
        &self.data[at * frame_bytes..][..frame_bytes]
    }
}
