//! Sound: its streams, decoding, and conversion of rate and channels.

mod decoder;
mod resampler;
mod samples;
mod streams;
mod vorbis;

pub use decoder::SoundDecoder;
pub use resampler::{Mix, Resampler};
pub use samples::{Samples, SoundFormat};
pub use vorbis::VorbisParser;
