//! From a source's bytes to the packets of its video stream.

mod alpha;
mod aperture;
pub(crate) mod avi;
mod bisect;
mod block;
mod choice;
mod clock;
mod demux;
mod ending;
mod fetch;
mod media;
pub(crate) mod mp4;
mod open;
mod opened;
mod packets;
mod reader;
mod refusal;
mod relocate;
mod resume;
mod vc1;

pub(crate) use aperture::{Aperture, Margins};
pub(crate) use bisect::{seek_by_bisection, seek_to_boundary};
pub(crate) use clock::{is_false_wrap, is_raw_stream};
pub(crate) use demux::Demux;
pub(crate) use ending::{BLANK_BYTES, Ending};
pub(crate) use fetch::Fetcher;
pub(crate) use media::Media;
pub(crate) use open::Opening;
pub(crate) use opened::Container;
pub(crate) use packets::{Access, DecoderInput, PacketList, PacketNo, PacketRecord};
pub(crate) use reader::Reader;
pub(crate) use resume::LONGEST_HEADER;
