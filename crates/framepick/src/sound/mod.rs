//! Sound on the frames' clock.
//!
//! ```text
//! once:    choice -> from_tables or scan -> builder (lengths) -> placing -> index
//! a read:  windows -> clock -> packets -> player (decodes) -> mixer (resamples) -> output
//! ```
//!
//! The index alone says where each packet's samples lie, so every window is that part of the whole.
//! A window is decoded afresh, from a packet that its time alone decides. So the same call gives
//! the same bytes, although several codecs carry state from wherever they started.

mod audio;
mod builder;
mod choice;
mod clock;
mod codecs;
mod demuxers;
mod edits;
mod facts;
mod from_tables;
mod index;
mod lengths;
mod matroska;
mod mixer;
mod output;
mod packets;
mod placing;
mod player;
mod read;
mod restarts;
mod scan;
mod soundtrack;
mod speakers;
mod tracks;
mod verify;
mod windows;

pub use audio::Audio;
pub use facts::SoundFacts;
pub(crate) use mixer::{Span, Target};
pub(crate) use read::Sound;
pub use tracks::Track;
pub(crate) use windows::{Damage, Windows};
