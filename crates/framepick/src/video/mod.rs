//! The one public reader, over one file or many.

mod audio;
mod fill;
mod handle;
mod inspect;
mod iter;
mod joined;
mod many;
mod members;
mod opener;
mod parts;
mod read;
mod totals;
mod watch;

pub use audio::AudioStream;
pub use fill::{CacheFill, Filled};
pub use handle::Video;
pub use iter::FrameIter;
pub use many::SampleMany;
pub use opener::Opener;
