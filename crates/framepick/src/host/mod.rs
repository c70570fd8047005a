//! What only the adapters for other libraries need. It is not a stable interface.

mod sound;

pub use framepick_ffmpeg::delay_fork;
pub use sound::SoundFile;

use crate::error::Result;
pub use crate::fork::{Counter, Process};
use crate::request::{AudioOptions, Crop, Formula, Normalize, Output, Selection, Window};
pub use crate::sound::SoundFacts;
use crate::video::Video;

/// Keeps any part of the resized frame, in place of a centre crop.
pub fn with_window(output: Output, part: Crop) -> Output {
    let window = Some(Window::At(part));
    Output { window, ..output }
}

/// Resizes as TorchCodec does, with libswscale's bilinear filter on its own RGB of 8 or 16 bits.
/// With `bt709` it filters by way of BT.709's YUV and not BT.601's, which rounds apart.
pub fn with_swscale(output: Output, bt709: bool) -> Output {
    let swscale = Some(bt709);
    Output { swscale, ..output }
}

/// Each channel's value for every byte, as a host's own formula gives it.
pub fn normalize_by_tables(tables: &[[f32; 256]]) -> Normalize {
    let formulas = tables.iter().map(|&table| Formula::Table(Box::new(table)));
    Normalize(formulas.collect())
}

/// Mixes channels as loudly as TorchCodec and decord do.
pub fn with_unscaled_mix(options: AudioOptions, unscaled_mix: bool) -> AudioOptions {
    AudioOptions {
        unscaled_mix,
        ..options
    }
}

/// The places where a request can be cut without decoding a picture twice: the first wanted frame
/// of each run, ascending, with the run's cost in rough nanoseconds.
pub fn run_costs(video: &Video, selection: &Selection) -> Result<Vec<(usize, f64)>> {
    video.run_costs(selection)
}
