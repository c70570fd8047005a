//! Facts about video packets, read from their headers. An internal part of framepick.
//!
//! An [`Inspector`] says what each packet shows, in which order, and where decoding can start.
//! A [`Pruner`] says which packets the wanted frames depend on, and a [`Lineage`] which frames
//! depend on damage. All describe what FFmpeg's
//! decoders do with a stream, and call a packet irregular where its headers cannot tell.
#![forbid(unsafe_code)]

mod animation;
mod av1;
mod bits;
mod codec;
mod facts;
mod ffv1;
mod graph;
mod h263;
mod h264;
mod hevc;
mod inspector;
mod intra;
mod lineage;
mod mjpeg;
mod mpeg;
mod nal;
mod pixel_format;
mod pruner;
mod reader;
mod start_code;
mod theora;
mod unproved;
mod vp8;
mod vp9;

pub use animation::animation_facts;
pub use codec::{Codec, Gaps, Traits};
pub use facts::{Colors, Entry, Facts, Keep, PictureFormat, Shows, Verdict};
pub use inspector::Inspector;
pub use lineage::Lineage;
pub use mpeg::Workarounds;
pub use pruner::Pruner;
