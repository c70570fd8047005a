//! The safe face of FFmpeg's libraries, versions 5.1 to 9. An internal part of framepick.

mod allocator;
mod canary;
mod color;
mod decoder;
mod demuxer;
mod error;
mod format;
mod input;
mod log;
mod packet;
mod picture;
mod retouch;
mod samples;
mod scaler;
mod sound;
mod stream;

use std::ffi::{CStr, c_char};

pub use allocator::Allocator;
pub use color::ColorTags;
pub use decoder::{Decoder, DecoderSettings};
pub use demuxer::{Demuxer, TableEntry};
pub use error::Error;
use ffmpeg_sys_the_third as sys;
pub use format::InputFormat;
pub use input::Input;
pub use log::demuxer_errors;
pub use packet::{Packet, SideData, SideDataKind};
pub use picture::{Picture, Plane, bit_depth_of};
pub use samples::{Components, Rows, SampleModel};
pub use scaler::{Packing, Scaler};
pub use sound::{Mix, Resampler, Samples, SoundDecoder, SoundFormat};
pub use stream::Stream;

/// The version of the FFmpeg in use.
pub fn version() -> String {
    // SAFETY: the function returns a static string.
    unsafe { static_name(sys::av_version_info()) }
        .unwrap_or("unknown")
        .to_owned()
}

/// # Safety
/// `name` is null or a string that lives as long as the program.
unsafe fn static_name(name: *const c_char) -> Option<&'static str> {
    // SAFETY: not null, and static by the caller's promise.
    (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_str().ok())?
}

/// # Safety
/// `data` is null or points to `len` elements that stay unchanged for `'a`.
unsafe fn slice_or_empty<'a, T>(data: *const T, len: usize) -> &'a [T] {
    if data.is_null() {
        return &[];
    }
    // SAFETY: not null, and valid by the caller's promise.
    unsafe { std::slice::from_raw_parts(data, len) }
}

fn fraction(value: sys::AVRational) -> Option<(u32, u32)> {
    (value.num > 0 && value.den > 0).then_some((value.num as u32, value.den as u32))
}
