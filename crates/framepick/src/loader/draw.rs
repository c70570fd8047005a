//! All that is random. Each draw depends only on the seed, the epoch and the item. Pure.

use std::ops::RangeInclusive;

use xxhash_rust::xxh3::xxh3_64;

use super::options::{ClipStart, LoaderOptions, RandomCrop};
use crate::request::{Clips, Crop};

/// As many as torchvision tries, before it takes the middle of the frame.
const CROP_ATTEMPTS: usize = 10;

/// What numbers are drawn for. Each has its own sequence, so no option changes another's draws.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Order,
    Start,
    Crop,
    Flip,
    Replacement,
}

/// Hashes a counter, since a library's generator may change its sequence between versions.
pub(super) struct Random([u64; 5]);

impl Random {
    pub(super) fn new(seed: u64, epoch: u64, item: usize, purpose: Purpose) -> Self {
        Self([seed, epoch, item as u64, purpose as u64, 0])
    }

    fn next(&mut self) -> u64 {
        self.0[4] += 1;
        xxh3_64(self.0.map(u64::to_le_bytes).as_flattened())
    }

    pub(super) fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.next()) * count as u128) >> 64) as usize
    }

    fn within(&mut self, range: RangeInclusive<f64>) -> f64 {
        let share = (self.next() >> 11) as f64 / (1_u64 << 53) as f64;
        range.start() + share * (range.end() - range.start())
    }
}

/// A video, as far as drawing its clips needs to know it.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// The frames, from frame 0 on, at which a clip fits.
    pub starts: usize,
    pub height: usize,
    pub width: usize,
    /// Width over height of a pixel.
    pub pixel_aspect: f64,
}

pub(super) fn clips(options: &LoaderOptions, epoch: u64, item: usize, video: Extent) -> Clips {
    let random = |purpose| Random::new(options.seed, epoch, item, purpose);
    let (mut starts, mut crops, mut flips) = (
        random(Purpose::Start),
        random(Purpose::Crop),
        random(Purpose::Flip),
    );
    let count = options.clips_per_video;
    let start = |clip: usize| match options.start {
        ClipStart::Random => starts.below(video.starts),
        ClipStart::Center => video.starts.saturating_sub(1) * (2 * clip + 1) / (2 * count),
    };
    let crops = (options.crop.as_ref())
        .map(|rule| (0..count).map(|_| crop(rule, video, &mut crops)).collect());
    Clips {
        starts: (0..count).map(start).collect(),
        crops,
        flips: Some(
            (0..count)
                .map(|_| flips.within(0.0..=1.0) < options.flip)
                .collect(),
        ),
        ..options.clip.clone()
    }
}

fn crop(rule: &RandomCrop, video: Extent, random: &mut Random) -> Crop {
    let (whole_height, whole_width) = (video.height as f64, video.width as f64);
    let [least, most] =
        [rule.ratio.start(), rule.ratio.end()].map(|ratio| ratio / video.pixel_aspect);
    for _ in 0..CROP_ATTEMPTS {
        let area = whole_height * whole_width * random.within(rule.scale.clone());
        let ratio = random.within(least.ln()..=most.ln()).exp();
        let [height, width] =
            [area / ratio, area * ratio].map(|square| square.sqrt().round() as usize);
        if (1..=video.height).contains(&height) && (1..=video.width).contains(&width) {
            let (top, left) = (
                random.below(video.height - height + 1),
                random.below(video.width - width + 1),
            );
            return Crop {
                top,
                left,
                height,
                width,
            };
        }
    }
    let height = ((whole_width / least).round() as usize).clamp(1, video.height);
    let width = ((whole_height * most).round() as usize).clamp(1, video.width);
    Crop {
        top: (video.height - height) / 2,
        left: (video.width - width) / 2,
        height,
        width,
    }
}
