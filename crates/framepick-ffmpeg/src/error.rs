//! FFmpeg's error codes.

use std::ffi::{CStr, c_char, c_int};
use std::fmt;

use framepick_platform::EAGAIN;

use crate::sys;

// The same on every system that FFmpeg supports.
const ENOMEM: c_int = 12;

/// An error code from FFmpeg.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) c_int);

impl Error {
    pub(crate) const OUT_OF_MEMORY: Self = Self(sys::AVERROR(ENOMEM));
    pub(crate) const END: Self = Self(sys::AVERROR_EOF);
    pub(crate) const INVALID_DATA: Self = Self(sys::AVERROR_INVALIDDATA);

    pub(crate) fn check(code: c_int) -> Result<c_int, Self> {
        if code < 0 { Err(Self(code)) } else { Ok(code) }
    }

    /// Whether an allocation failed, which says nothing about the input.
    pub fn is_out_of_memory(self) -> bool {
        self == Self::OUT_OF_MEMORY
    }

    pub(crate) fn is_try_again(self) -> bool {
        self.0 == sys::AVERROR(EAGAIN)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = [0 as c_char; 128];
        // SAFETY: av_strerror writes a terminated string within the given size.
        let text = unsafe {
            sys::av_strerror(self.0, text.as_mut_ptr(), text.len());
            CStr::from_ptr(text.as_ptr())
        };
        f.write_str(&text.to_string_lossy())
    }
}

impl std::error::Error for Error {}
