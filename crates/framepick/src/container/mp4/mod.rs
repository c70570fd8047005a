//! The layout of an MP4 or QuickTime file. FFmpeg stays the authority on the frames' edits.

pub(crate) mod boxes;
mod claims;
mod edits;
pub(crate) mod fragments;
mod hiding;
mod moof;
mod movie;
mod nested;
mod outline;
mod timing;
mod track;

pub(crate) use movie::{Extent, Movie};
pub(crate) use outline::is_fragment;
pub(crate) use track::Sample;
