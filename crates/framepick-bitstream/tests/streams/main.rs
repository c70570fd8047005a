//! Checks the header readers against FFmpeg, on streams that the tests make.

mod av1_written;
mod awkward;
mod formats;
mod h264_written;
mod hevc_written;
mod invariants;
mod mutated;
mod ordinary;
mod support;
