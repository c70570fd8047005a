//! Which sound to read, and in what form.

use super::setters::setters;

/// Which sound to read, and in what form. The default is the main track as it is stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AudioOptions {
    pub(crate) sample_rate: Option<u32>,
    pub(crate) channels: Option<usize>,
    pub(crate) stream: Option<usize>,
    /// Mixes as loudly as TorchCodec and decord do, for their stand-ins.
    pub(crate) unscaled_mix: bool,
}

impl AudioOptions {
    /// The main track as it is stored.
    pub fn new() -> Self {
        Self::default()
    }
}

setters!(AudioOptions {
    /// Samples a second, from 100 to 768,000.
    sample_rate: impl Into<Option<u32>>,
    /// The number of channels. A mix into fewer cannot clip: stereo becomes its channels' mean.
    channels: impl Into<Option<usize>>,
    /// The [`Track::index`](crate::Track::index) of a sound track.
    stream: impl Into<Option<usize>>,
});
