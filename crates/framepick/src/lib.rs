//! Exactly the frames you ask for, out of a video, fast.
//!
//! framepick indexes a video without decoding it, plans the fewest packets that yield the wanted
//! frames, and decodes them on all cores. Speed never changes output: every frame equals what a
//! serial decode gives. When a fast path cannot be sure it falls back, and says so in [`Stats`].
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("talk.mp4");
//! # let made = std::process::Command::new("ffmpeg")
//! #     .args(["-v", "error", "-f", "lavfi", "-i", "testsrc2=d=4"]).arg(&path).status()?;
//! # assert!(made.success());
//! use framepick::{Output, Sample, Size, Video};
//!
//! let video = Video::open(path)?;
//! let output = Output::new().size(Size::Exact { height: 252, width: 448 });
//! let frames = video.read(Sample::count(4), &output)?;
//! assert_eq!(frames.array.shape, [4, 252, 448, 3]);
//! assert_eq!(frames.info.indices, [0, 33, 66, 99]);
//! let pixels: &[u8] = frames.values()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]
#![cfg_attr(not(feature = "host"), allow(dead_code, unused_imports))]

mod cache;
mod codec;
mod container;
mod control;
mod convert;
mod decode;
mod error;
mod fallback;
mod file;
mod folder;
mod fork;
mod frames;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "host")]
pub mod host;
mod index;
mod loader;
mod pixels;
mod plan;
mod request;
mod select;
mod sound;
mod source;
mod threads;
mod video;

pub use cache::FrameCache;
pub use control::{Observer, Stage, Stats};
pub use error::{Error, ErrorKind, Result};
pub use fallback::Fallback;
pub use file::{IndexSource, Metadata, Plan, Run, Verification};
pub use folder::{VIDEO_EXTENSIONS, parts_in, videos_in};
pub use framepick_ffmpeg::{Plane, version as ffmpeg_version};
pub use frames::{ArrayType, Element, FrameInfo, Frames};
pub use half::{bf16, f16};
pub use index::{Index, IndexKind};
pub use loader::{Batches, ClipBatch, ClipLoader, ClipStart, LoaderOptions, RandomCrop};
pub use pixels::Pixels;
pub use request::{
    AudioOptions, Clips, Crop, Dtype, Fit, Format, GeometryMode, Interpolation, Layout, Limits,
    Normalize, OnDamage, Options, Output, Patches, Resampler, Rule, Sample, Seek, Selection, Short,
    Size, Slice, Spelled, Times,
};
pub use select::parse_time;
pub use sound::{Audio, Track};
pub use source::{Member, Source};
pub use video::{AudioStream, CacheFill, Filled, FrameIter, Opener, SampleMany, Video};

/// The examples of the manual's page run with the others.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
