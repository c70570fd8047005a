//! The safe face of FFmpeg's libraries, versions 5.1 to 9. An internal part of framepick.

mod allocator;
mod callbacks;
mod canary;
mod color;
mod decoder;
mod demuxer;
mod error;
mod ffi;
mod fork;
mod format;
mod input;
mod log;
mod packet;
mod picture;
mod samples;
mod scaler;
mod shallow_copy;
mod sound;
mod stream;

pub use allocator::Allocator;
pub use color::ColorTags;
pub use decoder::{Decoder, DecoderSettings};
pub use demuxer::{Demuxer, TableEntry};
pub use error::Error;
pub use ffi::version;
use ffi::{fraction, slice_or_empty, static_name};
use ffmpeg_sys_the_third as sys;
pub use format::InputFormat;
pub use input::Input;
pub use log::demuxer_errors;
pub use packet::{Packet, SideData, SideDataKind};
pub use picture::{Picture, Plane, bit_depth_of};
pub use samples::{Components, Rows, SampleModel};
pub use scaler::{Packing, Scaler};
pub use sound::*;
pub use stream::Stream;
