//! Exactly the frames you ask for, out of a video, fast.
#![forbid(unsafe_code)]

mod control;
mod convert;
mod error;
mod source;

pub use control::{Observer, Stage};
pub use convert::{Crop, Dtype, Format, Interpolation, Layout, Output, Size};
pub use error::{Error, ErrorKind, Result};
pub use source::Source;
