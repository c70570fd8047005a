//! Sound: its streams, decoding, and conversion of rate and channels.

mod decoder;
mod resampler;
mod samples;
mod streams;

pub use decoder::SoundDecoder;
pub use resampler::{Mix, Resampler};
pub use samples::{Samples, SoundFormat};
