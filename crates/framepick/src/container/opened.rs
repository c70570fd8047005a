//! What is known of a container once its header has been read.

use std::sync::{Arc, Weak};

use framepick_bitstream::Codec;
use framepick_ffmpeg::{InputFormat, Stream};

use super::aperture::Aperture;
use super::mp4::Movie;
use crate::request::Limits;
use crate::source::Bytes;

/// An opened source and the header of its chosen stream.
pub(crate) struct Container {
    pub bytes: Arc<dyn Bytes>,
    pub input_format: InputFormat,
    pub format: &'static str,
    pub stream: Stream,
    pub codec: Codec,
    pub aperture: Aperture,
    /// The length of the whole file in seconds, by its header.
    pub duration: Option<f64>,
    /// How many ticks the last frame lasts, where only the container's tables tell.
    pub last_duration: Option<i64>,
    /// Whether it is an MP4 whose header describes few of its samples, or none.
    pub is_fragmented: bool,
    /// Whether it is an AVI whose packets are those that its index lists.
    pub follows_index: bool,
    /// An MP4's outline, for as long as someone holds it.
    pub(super) movie: Weak<Movie>,
    /// Sound is read by the tables, so they stay where there is any.
    pub(super) _movie_for_sound: Option<Arc<Movie>>,
    pub limits: Limits,
}

impl Container {
    /// Whether the format cuts packets into pieces, and can be entered at any byte.
    pub(crate) fn scatters_packets(&self) -> bool {
        matches!(self.format, "mpegts" | "mpeg" | "ogg")
    }
}
