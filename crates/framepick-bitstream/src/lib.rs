//! Facts about video packets, read from their headers. An internal part of framepick.
#![forbid(unsafe_code)]

mod facts;

pub use facts::{Entry, Facts, Keep, PictureFormat, Shows, Verdict};
