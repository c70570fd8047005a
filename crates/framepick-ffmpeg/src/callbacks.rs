//! What a decoder does when FFmpeg calls back: for a picture's memory, or with a message.

use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::allocator::Allocator;
use crate::canary::Canaries;
use crate::sys;

/// What the callbacks, which may run on the codec's threads, share with the decoder.
pub(crate) struct Shared {
    pub(crate) allocator: Option<Arc<Allocator>>,
    pub(crate) canaries: Option<Canaries>,
    pub(crate) clear_buffers: bool,
    pub(crate) concealed: AtomicBool,
    pub(crate) inherited: AtomicBool,
}

impl Shared {
    pub(crate) fn note_concealment(&self) {
        self.concealed.store(true, Ordering::Release);
    }
}

pub(crate) unsafe extern "C" fn get_buffer(
    context: *mut sys::AVCodecContext,
    frame: *mut sys::AVFrame,
    flags: c_int,
) -> c_int {
    // SAFETY: FFmpeg passes one of our contexts, whose `opaque` is its `Shared`. The buffers have
    // just been handed to this frame, so nothing else uses them.
    unsafe {
        let shared = &*(*context).opaque.cast::<Shared>();
        // HEVC decodes alpha as a second picture, whose luma it swaps for a plane of the first.
        // That needs a buffer for each plane, and would leave marks that nothing overwrites.
        let descriptor = sys::av_pix_fmt_desc_get(sys::AVPixelFormat((*frame).format)).as_ref();
        let is_opaque =
            descriptor.is_some_and(|format| format.flags & sys::AV_PIX_FMT_FLAG_ALPHA as u64 == 0);
        if shared
            .allocator
            .as_ref()
            .filter(|_| is_opaque)
            .and_then(|own| own.allocate(context, &mut *frame))
            .is_none()
        {
            let code = sys::avcodec_default_get_buffer2(context, frame, flags);
            if code < 0 {
                return code;
            }
        }
        if shared.clear_buffers || (shared.canaries.is_some() && !is_opaque) {
            for buffer in (*frame).buf.iter().filter_map(|buffer| buffer.as_ref()) {
                buffer.data.write_bytes(0, buffer.size);
            }
        }
        if let Some(canaries) = shared.canaries.as_ref().filter(|_| is_opaque) {
            canaries.mark(&*frame);
        }
        0
    }
}

/// # Safety
/// `context` is a live codec context, of this crate or of any other library in the process.
pub(crate) unsafe fn note_message(context: *const sys::AVCodecContext, is_damage: bool) {
    let ours: unsafe extern "C" fn(_, _, _) -> _ = get_buffer;
    // SAFETY: only our contexts have our callback, and their `opaque` is their `Shared`.
    unsafe {
        if (*context)
            .get_buffer2
            .is_some_and(|theirs| ptr::fn_addr_eq(theirs, ours))
        {
            let shared = &*(*context).opaque.cast::<Shared>();
            let flag = if is_damage {
                &shared.concealed
            } else {
                &shared.inherited
            };
            flag.store(true, Ordering::Release);
        }
    }
}
