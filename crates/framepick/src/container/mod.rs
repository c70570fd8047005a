//! From a source's bytes to the packets of its video stream.

mod alpha;
mod aperture;
pub(crate) mod avi;
mod bisect;
mod choice;
mod clock;
mod demux;
mod ending;
mod fetch;
mod media;
pub(crate) mod mp4;
mod open;
mod packets;
mod reader;
mod refusal;
mod relocate;
mod resume;
mod vc1;

use std::sync::{Arc, Weak};

pub(crate) use aperture::{Aperture, Margins};
pub(crate) use bisect::{seek_by_bisection, seek_to_boundary};
pub(crate) use clock::{invents_rate, is_false_wrap};
pub(crate) use demux::Demux;
pub(crate) use ending::Ending;
pub(crate) use fetch::Fetcher;
use framepick_bitstream::Codec;
use framepick_ffmpeg::{InputFormat, Stream};
pub(crate) use media::Media;
pub(crate) use open::Opening;
pub(crate) use packets::{Access, DecoderInput, PacketList, PacketNo, PacketRecord};
pub(crate) use reader::Reader;
pub(crate) use resume::LONGEST_HEADER;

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
    movie: Weak<mp4::Movie>,
    /// Sound is read by the tables, so they stay where there is any.
    _movie_for_sound: Option<Arc<mp4::Movie>>,
    pub limits: Limits,
}

impl Container {
    /// Whether the format cuts packets into pieces, and can be entered at any byte.
    pub(crate) fn scatters_packets(&self) -> bool {
        matches!(self.format, "mpegts" | "mpeg" | "ogg")
    }
}
