//! Notices pictures that the decoder left unfinished.
//!
//! The HEVC and VP8 decoders stop without a word where damaged data ends early, and the rest of the
//! picture keeps what its recycled buffer held. So marks are written down the right edge of each
//! new picture, where every finished row of blocks overwrites one.

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Picture, sys};

/// Also valid as 10-bit samples, since a later picture may be predicted from it.
const MARK: [u8; 8] = [0x5a, 0x01, 0xc3, 0x02, 0x17, 0x03, 0xe9, 0x00];
const ROWS_APART: usize = 16;

/// The marked pictures that have not been checked, in the order of decoding.
#[derive(Default)]
pub(crate) struct Canaries(Mutex<VecDeque<Marked>>);

struct Marked {
    /// Keeps the luma plane alive, and out of the decoder's pool.
    buffer: NonNull<sys::AVBufferRef>,
    first_mark: *mut u8,
    stride: usize,
    height: usize,
}

// SAFETY: the buffer is counted atomically, and the plane is read only once it is decoded.
unsafe impl Send for Marked {}

impl Marked {
    fn marks(&self) -> impl Iterator<Item = *mut [u8; 8]> {
        let rows = (0..self.height).rev().step_by(ROWS_APART);
        rows.map(|row| self.first_mark.wrapping_add(row * self.stride).cast())
    }

    fn is_unfinished(&self) -> bool {
        // SAFETY: the marks lie in the plane, which the decoder has stopped writing.
        self.marks().any(|mark| unsafe { mark.read() } == MARK)
    }
}

impl Drop for Marked {
    fn drop(&mut self) {
        // SAFETY: this reference is owned here.
        unsafe { sys::av_buffer_unref(&mut self.buffer.as_ptr()) }
    }
}

impl Canaries {
    fn marked(&self) -> MutexGuard<'_, VecDeque<Marked>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// # Safety
    /// `frame` has just been given its buffers, with the luma plane in the first.
    pub(crate) unsafe fn mark(&self, frame: &sys::AVFrame) {
        // SAFETY: the plane has `height` rows of `row_bytes`, and nothing else uses it yet.
        unsafe {
            let row_bytes =
                sys::av_image_get_linesize(sys::AVPixelFormat(frame.format), frame.width, 0);
            let Ok(offset) = usize::try_from(row_bytes - MARK.len() as i32) else {
                return;
            };
            let Some(buffer) = NonNull::new(sys::av_buffer_ref(frame.buf[0])) else {
                return;
            };
            let (stride, height) = (frame.linesize[0] as usize, frame.height as usize);
            let marked = Marked {
                buffer,
                first_mark: frame.data[0].add(offset),
                stride,
                height,
            };
            marked.marks().for_each(|mark| mark.write(MARK));
            self.marked().push_back(marked);
        }
    }

    /// Checks `picture` and those decoded before it. Later ones may still be in the codec's threads.
    pub(crate) fn any_unfinished_up_to(&self, picture: &Picture) -> bool {
        // SAFETY: both are live references.
        let is_it = |marked: &Marked| unsafe {
            picture.raw().buf[0]
                .as_ref()
                .is_some_and(|own| own.buffer == marked.buffer.as_ref().buffer)
        };
        let mut marked = self.marked();
        let count = marked.iter().position(is_it).map_or(0, |at| at + 1);
        marked.drain(..count).any(|marked| marked.is_unfinished())
    }

    /// Checks them all.
    ///
    /// # Safety
    /// No thread is decoding.
    pub(crate) unsafe fn any_unfinished(&self) -> bool {
        self.marked().drain(..).any(|marked| marked.is_unfinished())
    }
}
