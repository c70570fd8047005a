//! What decoding gives, and why it stops.

use framepick_ffmpeg::Picture;

use crate::error::Error;
use crate::fallback::Fallback;

/// A wanted frame's picture.
#[derive(Clone)]
pub(crate) struct Shown {
    pub frame: usize,
    pub picture: Picture,
    pub damaged: bool,
    /// Its true time, where the index only has an estimate.
    pub ticks: Option<i64>,
}

/// Why decoding stopped.
pub(crate) enum Stop {
    /// No other way would do better.
    Failed(Error),
    /// This way cannot be sure of its pictures. The ladder takes it from there.
    Doubt(Fallback),
    /// These frames turned out to have no picture.
    Lost(Vec<usize>),
    /// The tables' keyframes or parameter sets do not serve. [`read_headers`](crate::index::read_headers) mends that.
    NeedsHeaders(&'static str),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
