//! From C's strings, arrays and fractions to Rust's.

use std::ffi::{CStr, c_char};

use crate::sys;

/// The version of the FFmpeg in use.
pub fn version() -> String {
    // SAFETY: the function returns a static string.
    unsafe { static_name(sys::av_version_info()) }
        .unwrap_or("unknown")
        .to_owned()
}

/// # Safety
/// `name` is null or a string that lives as long as the program.
pub(crate) unsafe fn static_name(name: *const c_char) -> Option<&'static str> {
    // SAFETY: not null, and static by the caller's promise.
    (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_str().ok())?
}

/// # Safety
/// `data` is null or points to `len` elements that stay unchanged for `'a`.
pub(crate) unsafe fn slice_or_empty<'a, T>(data: *const T, len: usize) -> &'a [T] {
    if data.is_null() {
        return &[];
    }
    // SAFETY: not null, and valid by the caller's promise.
    unsafe { std::slice::from_raw_parts(data, len) }
}

pub(crate) fn fraction(value: sys::AVRational) -> Option<(u32, u32)> {
    (value.num > 0 && value.den > 0).then_some((value.num as u32, value.den as u32))
}
