//! What a clip loader is asked for.

use std::ops::RangeInclusive;

use crate::error::{Error, Result};
use crate::request::{Clips, setters, spelled};

/// The settings of a [`ClipLoader`](crate::ClipLoader).
#[derive(Clone, Debug, PartialEq)]
pub struct LoaderOptions {
    pub(super) clip: Clips,
    pub(super) batch_size: usize,
    pub(super) clips_per_video: usize,
    pub(super) start: ClipStart,
    pub(super) crop: Option<RandomCrop>,
    pub(super) flip: f64,
    pub(super) shuffle: bool,
    pub(super) seed: u64,
    pub(super) drop_last: bool,
    pub(super) rank: usize,
    pub(super) world_size: usize,
    pub(super) processes: usize,
    pub(super) prefetch: usize,
}

impl LoaderOptions {
    /// Shuffled batches of `batch_size` clips. `clip` gives their length, their stride or rate,
    /// their slack and what to do about a short video; its starts are not used.
    pub fn new(batch_size: usize, clip: Clips) -> Self {
        Self {
            clip,
            batch_size,
            clips_per_video: 1,
            start: ClipStart::Random,
            crop: None,
            flip: 0.0,
            shuffle: true,
            seed: 0,
            drop_last: false,
            rank: 0,
            world_size: 1,
            processes: 1,
            prefetch: 2,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        self.clip.check()?;
        let problem = if self.batch_size == 0 || self.clips_per_video == 0 {
            "batch_size and clips_per_video must be at least 1"
        } else if !self.batch_size.is_multiple_of(self.clips_per_video) {
            "batch_size counts clips, so it must be a multiple of clips_per_video"
        } else if !(0.0..=1.0).contains(&self.flip) {
            "flip is a probability, from 0 to 1"
        } else if self.rank >= self.world_size {
            "rank must be less than world_size"
        } else if !(1..=64).contains(&self.prefetch) {
            "prefetch must be from 1 to 64"
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }
}

setters!(LoaderOptions {
    /// The clips taken from each video in an epoch. They are read together, and share a batch.
    clips_per_video: usize,
    /// Where in a video its clips start.
    start: ClipStart,
    /// Draws a crop for each clip. The output must then have an exact size.
    crop: impl Into<Option<RandomCrop>>,
    /// The probability that a clip is mirrored left to right.
    flip: f64,
    /// Whether each epoch has an order of its own.
    shuffle: bool,
    /// With the epoch and the item, this decides all that is random.
    seed: u64,
    /// Whether a last batch that is not full is left out.
    drop_last: bool,
    /// Which of the `world_size` shares of each epoch this loader takes.
    rank: usize,
    /// The number of loaders that share each epoch.
    world_size: usize,
    /// The loaders on this machine. By default each takes its share of the cores.
    processes: usize,
    /// The batches that are read ahead; 2 by default.
    prefetch: usize,
});

/// Where in a video its clips start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClipStart {
    /// Anywhere that lets the clip fit, with equal chances.
    #[default]
    Random,
    /// In the middle. Several clips are each in the middle of an equal part.
    Center,
}

spelled!(ClipStart, "start", "random" => Random, "center" => Center);

/// A crop of random area, proportions and place, drawn as by torchvision's `RandomResizedCrop`.
#[derive(Clone, Debug, PartialEq)]
pub struct RandomCrop {
    pub(super) scale: RangeInclusive<f64>,
    pub(super) ratio: RangeInclusive<f64>,
}

impl RandomCrop {
    /// `scale` bounds its share of the frame's area, and `ratio` its displayed width over height.
    pub fn new(scale: RangeInclusive<f64>, ratio: RangeInclusive<f64>) -> Result<Self> {
        let is_usable = |range: &RangeInclusive<f64>| {
            *range.start() > 0.0 && !range.is_empty() && range.end().is_finite()
        };
        if !is_usable(&scale) || !is_usable(&ratio) || *scale.end() > 1.0 {
            return Err(Error::invalid(
                "scale and ratio must each be (least, most) and above 0, and scale at most 1",
            ));
        }
        Ok(Self { scale, ratio })
    }
}
