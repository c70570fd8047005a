//! Only a build script, which stops a build with advice when FFmpeg or libclang is missing.
//!
//! It is a crate of its own so that it runs before the FFmpeg bindings' script, which panics.
//! Cargo starts first whatever has the most work waiting for it, and as a build dependency of
//! `framepick-ffmpeg` this has more than the bindings have.
#![forbid(unsafe_code)]
