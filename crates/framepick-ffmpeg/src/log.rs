//! FFmpeg's process-wide log: kept quiet, and watched for damage.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};

use crate::{callbacks, sys};

/// How the messages begin that can be the only sign of damage. With frame threads, FFmpeg before
/// 6.1 loses a picture's concealment flag, H.264's decoder conceals no fields, and the JPEG and
/// FFV1 decoders never set a flag.
const DAMAGE_MESSAGES: [&[u8]; 6] = [
    b"concealing",
    b"error while decoding MB",
    b"decode_slice_header error",
    b"error y=",
    b"slice CRC mismatch",
    b"bytestream end mismatching",
];
/// Microsoft's MPEG-4 then keeps the rounding rule of an earlier keyframe.
const INHERITANCE_MESSAGE: &[u8] = b"I-frame too long";

thread_local! {
    static DEMUXER_ERRORS: Cell<u32> = const { Cell::new(0) };
}

/// A count that changes whenever a demuxer on this thread logs an error. That is the only sign
/// that one has skipped damage.
pub fn demuxer_errors() -> u32 {
    DEMUXER_ERRORS.get()
}

/// Called before each use of FFmpeg, since another library may have replaced the callback.
pub(crate) fn install() {
    // SAFETY: stores a pointer to a function that is safe to call from any thread.
    unsafe { sys::av_log_set_callback(Some(listen)) }
}

/// Generic in the argument list because C's `va_list` has a different type on each platform.
unsafe extern "C" fn listen<Arguments>(
    context: *mut c_void,
    level: c_int,
    format: *const c_char,
    _: Arguments,
) {
    if level > sys::AV_LOG_INFO || context.is_null() || format.is_null() {
        return;
    }
    // SAFETY: FFmpeg passes a terminated format, and a context that begins with its class.
    unsafe {
        let class = *context.cast::<*const sys::AVClass>();
        if level <= sys::AV_LOG_ERROR && class == sys::avformat_get_class() {
            DEMUXER_ERRORS.set(DEMUXER_ERRORS.get().wrapping_add(1));
        }
        let message = CStr::from_ptr(format).to_bytes();
        let is_damage = DAMAGE_MESSAGES
            .iter()
            .any(|start| message.starts_with(start));
        if (is_damage || message.starts_with(INHERITANCE_MESSAGE))
            && class == sys::avcodec_get_class()
        {
            callbacks::note_message(context.cast(), is_damage);
        }
    }
}
