//! Sound on the frames' clock.
//!
//! ```text
//! request -> clock (pieces) -> packets (seek) -> player (decode) -> placing (when) -> canvas
//! ```
//!
//! Each window is decoded afresh, from a packet that its time alone decides. So the same call gives
//! the same bytes, although several codecs carry state from wherever they started.

mod audio;
mod canvas;
mod clock;
mod edits;
mod facts;
mod frames;
mod matroska;
mod packets;
mod placing;
mod player;
mod read;
mod soundtrack;
mod tracks;

use std::ops::RangeInclusive;

pub use audio::{Audio, AudioOptions};
pub use facts::SoundFacts;
pub(crate) use read::{Sound, Windows};
pub use tracks::Track;

/// The sample rates that are read and given. They bound the resampler's filter.
const RATES: RangeInclusive<u32> = 100..=768_000;
