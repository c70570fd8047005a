//! What a request for sound gives.

use std::ops::Range;

use crate::control::Stats;

/// Decoded sound: one clip, or several of one length.
#[derive(Clone)]
#[non_exhaustive]
pub struct Audio {
    /// The samples, in the order of `shape`. Full scale is 1.
    pub data: Vec<f32>,
    /// Clips, channels and samples.
    pub shape: [usize; 3],
    /// Samples a second.
    pub sample_rate: u32,
    /// When each clip starts, in seconds from frame 0.
    pub starts: Vec<f64>,
    /// The ascending spans, in seconds from frame 0, where silence stands in for damaged sound.
    pub damaged: Vec<Range<f64>>,
    /// The work done.
    pub stats: Stats,
}

impl Audio {
    /// The samples of one channel of one clip.
    ///
    /// # Panics
    /// If there is no such clip or channel.
    pub fn channel(&self, clip: usize, channel: usize) -> &[f32] {
        let [clips, channels, samples] = self.shape;
        assert!(clip < clips && channel < channels, "no such channel");
        &self.data[(clip * channels + channel) * samples..][..samples]
    }
}

impl std::fmt::Debug for Audio {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Audio")
            .field("shape", &self.shape)
            .field("sample_rate", &self.sample_rate)
            .finish_non_exhaustive()
    }
}
