//! What only the adapters for other libraries need. It is not a stable interface.

mod sound;

pub use sound::SoundFile;

pub use crate::sound::SoundFacts;
