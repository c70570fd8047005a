//! Facts about video packets, read from their headers. An internal part of framepick.
//!
//! An [`Inspector`] says what each packet shows, in which order, and where decoding can start.
//! A [`Pruner`] says which packets the wanted frames depend on. Both describe what FFmpeg's
//! decoders do with a stream, and call a packet irregular where its headers cannot tell.
#![forbid(unsafe_code)]

mod av1;
mod bits;
mod codec;
mod facts;
mod ffv1;
mod graph;
mod h264;
mod hevc;
mod inspector;
mod intra;
mod mjpeg;
mod mpeg;
mod nal;
mod pixel_format;
mod pruner;
mod reader;
mod start_code;
mod theora;
mod vp8;
mod vp9;

pub use codec::Codec;
pub use facts::{Entry, Facts, Keep, PictureFormat, Shows, Verdict};
pub use inspector::Inspector;
pub use pruner::Pruner;
