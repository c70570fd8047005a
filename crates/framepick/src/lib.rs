//! Exactly the frames you ask for, out of a video, fast.
#![forbid(unsafe_code)]

mod control;
mod error;
mod source;

pub use control::{Observer, Stage};
pub use error::{Error, ErrorKind, Result};
pub use source::Source;
