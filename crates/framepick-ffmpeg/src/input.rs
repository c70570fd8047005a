//! Feeds a demuxer from Rust.

use std::any::Any;
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;

use crate::{Error, fork, sys};

const BUFFER_BYTES: usize = 32 * 1024;
/// A piece is cleared before it is filled, which costs little while it stays in the cache.
const LARGEST_PIECE: c_int = 128 * 1024;

/// The bytes behind a [`Demuxer`](crate::Demuxer).
pub trait Input: Send {
    /// The size in bytes.
    fn size(&self) -> u64;

    /// Fills a non-empty prefix of `into`, which lies within `size()`, and returns its length.
    /// `None` is a failure, whose cause the implementation keeps for its owner.
    fn read_at(&mut self, offset: u64, into: &mut [u8]) -> Option<usize>;
}

impl<I: Input> Input for &mut I {
    fn size(&self) -> u64 {
        (**self).size()
    }

    fn read_at(&mut self, offset: u64, into: &mut [u8]) -> Option<usize> {
        (**self).read_at(offset, into)
    }
}

struct Cursor<I> {
    input: I,
    position: u64,
    /// The input's panic, held until FFmpeg has returned.
    panic: Option<Box<dyn Any + Send>>,
}

impl<I> Cursor<I> {
    /// Runs a callback's work. A panic cannot unwind through C, so FFmpeg gets an error instead.
    fn shielded<T: From<c_int>>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let _guard = fork::allow();
        if self.panic.is_none() {
            match catch_unwind(AssertUnwindSafe(|| work(self))) {
                Ok(outcome) => return outcome,
                Err(panic) => self.panic = Some(panic),
            }
        }
        sys::AVERROR_EXIT.into()
    }
}

/// An `AVIOContext` and the input that it reads.
pub(crate) struct IoContext<I> {
    raw: NonNull<sys::AVIOContext>,
    cursor: NonNull<Cursor<I>>,
}

impl<I: Input> IoContext<I> {
    pub(crate) fn new(input: I) -> Result<Self, Error> {
        let cursor = NonNull::from(Box::leak(Box::new(Cursor {
            input,
            position: 0,
            panic: None,
        })));
        // SAFETY: the context owns the buffer, and the cursor lives until the context is freed.
        unsafe {
            let buffer = sys::av_mallocz(BUFFER_BYTES);
            let mut raw = std::ptr::null_mut();
            if !buffer.is_null() {
                raw = sys::avio_alloc_context(
                    buffer.cast(),
                    BUFFER_BYTES as c_int,
                    0,
                    cursor.as_ptr().cast(),
                    Some(read::<I>),
                    None,
                    Some(seek::<I>),
                );
            }
            let Some(raw) = NonNull::new(raw) else {
                sys::av_free(buffer);
                drop(Box::from_raw(cursor.as_ptr()));
                return Err(Error::OUT_OF_MEMORY);
            };
            Ok(Self { raw, cursor })
        }
    }

    pub(crate) fn as_ptr(&self) -> *mut sys::AVIOContext {
        self.raw.as_ptr()
    }

    pub(crate) fn input(&mut self) -> &mut I {
        // SAFETY: FFmpeg touches the cursor only during calls that also borrow `self` mutably.
        unsafe { &mut self.cursor.as_mut().input }
    }

    /// Goes on with a panic of the input's. Follows every call into FFmpeg that may read.
    pub(crate) fn resume_panic(&mut self) {
        // SAFETY: as in `input`.
        if let Some(panic) = unsafe { self.cursor.as_mut() }.panic.take() {
            resume_unwind(panic);
        }
    }
}

impl<I> Drop for IoContext<I> {
    fn drop(&mut self) {
        // SAFETY: both are owned here. FFmpeg may have replaced the buffer, so it is read back.
        unsafe {
            let mut raw = self.raw.as_ptr();
            sys::av_free((*raw).buffer.cast());
            sys::avio_context_free(&mut raw);
            drop(Box::from_raw(self.cursor.as_ptr()));
        }
    }
}

unsafe extern "C" fn read<I: Input>(opaque: *mut c_void, buffer: *mut u8, size: c_int) -> c_int {
    // SAFETY: `opaque` is the cursor given to avio_alloc_context.
    let cursor = unsafe { &mut *opaque.cast::<Cursor<I>>() };
    cursor.shielded(|cursor| {
        let left = cursor.input.size().saturating_sub(cursor.position);
        let len = left.min(size.clamp(0, LARGEST_PIECE) as u64) as usize;
        if len == 0 {
            return sys::AVERROR_EOF;
        }
        // SAFETY: FFmpeg offers `size` writable bytes, which clearing makes fit for a slice.
        let into = unsafe {
            buffer.write_bytes(0, len);
            std::slice::from_raw_parts_mut(buffer, len)
        };
        match cursor.input.read_at(cursor.position, into) {
            Some(filled) if (1..=len).contains(&filled) => {
                cursor.position += filled as u64;
                filled as c_int
            }
            _ => sys::AVERROR_EXIT,
        }
    })
}

unsafe extern "C" fn seek<I: Input>(opaque: *mut c_void, offset: i64, whence: c_int) -> i64 {
    // SAFETY: `opaque` is the cursor given to avio_alloc_context.
    let cursor = unsafe { &mut *opaque.cast::<Cursor<I>>() };
    cursor.shielded(|cursor| {
        let base = match whence & !sys::AVSEEK_FORCE {
            sys::AVSEEK_SIZE => return cursor.input.size() as i64,
            0 => 0,
            1 => cursor.position,
            _ => cursor.input.size(),
        };
        match (base as i64).checked_add(offset) {
            Some(position) if position >= 0 => {
                cursor.position = position as u64;
                position
            }
            _ => sys::AVERROR_INVALIDDATA.into(),
        }
    })
}
