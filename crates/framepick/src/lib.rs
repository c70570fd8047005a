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
//! let mut output = Output::default();
//! output.size = Some(Size::Exact { height: 252, width: 448 });
//! let frames = video.read(&Sample::count(4).into(), &output)?;
//! assert_eq!(frames.shape, [4, 252, 448, 3]);
//! assert_eq!(frames.info.indices, [0, 33, 66, 99]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

mod codec;
mod container;
mod control;
mod convert;
mod decode;
mod error;
mod fallback;
mod folder;
mod fork;
mod frames;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod host;
mod index;
mod options;
mod pixels;
mod plan;
mod request;
mod select;
mod sound;
mod source;
mod spelling;
mod threads;
mod video;

pub use control::{Observer, Stage, Stats};
pub use convert::{
    Choice, Crop, Dtype, Fit, Format, GeometryMode, Half, Interpolation, Layout, Normalize, Output,
    Patches, Resampler, Size,
};
pub use error::{Error, ErrorKind, Result};
pub use folder::{VIDEO_EXTENSIONS, videos_in};
pub use framepick_ffmpeg::{Plane, version as ffmpeg_version};
pub use frames::{FrameInfo, Frames};
#[doc(hidden)]
pub use host::{SoundFacts, SoundFile};
pub use index::{Index, IndexKind};
pub use options::{IndexSource, OnDamage, Options};
pub use pixels::Pixels;
pub use request::{Limits, Seek};
pub use select::{Clips, Rule, Sample, Selection, Short, Slice, Times, parse_time};
pub use sound::{Audio, AudioOptions, Track};
pub use source::Source;
pub use spelling::Spelled;
pub use video::{
    Concat, ConcatIter, FrameIter, Metadata, Plan, Run, SampleMany, Verification, Video, concat,
    sample_many,
};
