//! Picture memory in huge pages.
//!
//! A short request starts with fresh decoders, and faulting their pictures in page by page costs
//! about a tenth of its time.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use framepick_platform::HugePages;
use memmap2::MmapRaw;

use crate::sys;

/// Several pictures share a slab, so that little of its last page is wasted.
const SLAB_BYTES: usize = 6 << 20;
/// Smaller pictures would not fill a huge page between them.
const SMALLEST_PICTURE: usize = 256 << 10;
/// Rows start on cache lines, also in half-width chroma planes.
const ROW_ALIGNMENT: usize = 128;
/// Vector code may read a little past a plane's end.
const PLANE_PADDING: usize = 256;

/// Gives decoders their pictures, and recycles them.
#[derive(Default)]
pub struct Allocator(Mutex<Option<Pool>>);

/// An `AVBufferPool` of buffers of one size.
struct Pool {
    raw: NonNull<sys::AVBufferPool>,
    size: usize,
}

// SAFETY: buffer pools are thread-safe.
unsafe impl Send for Pool {}

/// Cuts buffers from slabs. A slab is unmapped when its last buffer goes.
#[derive(Default)]
struct Carver {
    slab: Option<Arc<MmapRaw>>,
    used: usize,
}

/// Keeps a closed decoder's tables in the heap for the next one.
///
/// glibc hands freed memory back to the kernel until it has seen one large block freed, and sets
/// its thresholds by that block. Any program that frees such an array has the same effect.
pub(crate) fn warm_heap() {
    static IS_WARM: AtomicBool = AtomicBool::new(false);
    if !IS_WARM.swap(true, Ordering::Relaxed) {
        let mut block = Vec::<u8>::new();
        let _ = block.try_reserve_exact(12 << 20);
        drop(std::hint::black_box(block));
    }
}

impl Allocator {
    /// Gives `frame` its planes. `None` leaves it untouched, for FFmpeg's own allocator.
    ///
    /// # Safety
    /// The arguments are those of a `get_buffer2` call by a codec with planar pictures.
    pub(crate) unsafe fn allocate(
        &self,
        context: *mut sys::AVCodecContext,
        frame: &mut sys::AVFrame,
    ) -> Option<()> {
        let format = sys::AVPixelFormat(frame.format);
        let (mut width, mut height) = (frame.width, frame.height);
        let (mut alignments, mut strides, mut sizes) = ([0; 8], [0 as c_int; 4], [0_usize; 4]);
        // SAFETY: each function fills an array of the size that it documents.
        unsafe {
            sys::avcodec_align_dimensions2(
                context,
                &mut width,
                &mut height,
                alignments.as_mut_ptr(),
            );
            let width = (width as usize)
                .next_multiple_of(ROW_ALIGNMENT)
                .try_into()
                .ok()?;
            (sys::av_image_fill_linesizes(strides.as_mut_ptr(), format, width) >= 0)
                .then_some(())?;
            let wide = strides.map(|stride| stride as isize);
            (sys::av_image_fill_plane_sizes(sizes.as_mut_ptr(), format, height, wide.as_ptr())
                >= 0)
                .then_some(())?;
        }
        let padded = sizes.map(|size| {
            if size > 0 {
                (size + PLANE_PADDING).next_multiple_of(ROW_ALIGNMENT)
            } else {
                0
            }
        });
        let size = Some(padded.iter().sum()).filter(|&size| size >= SMALLEST_PICTURE)?;

        let mut pool = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if pool.as_ref().is_none_or(|pool| pool.size != size) {
            *pool = Pool::new(size);
        }
        // SAFETY: the pool is open, and its buffers hold `size` bytes, the sum of the offsets.
        unsafe {
            let buffer = NonNull::new(sys::av_buffer_pool_get(pool.as_ref()?.raw.as_ptr()))?;
            frame.buf[0] = buffer.as_ptr();
            let mut next = buffer.as_ref().data;
            for plane in (0..4).filter(|&plane| padded[plane] > 0) {
                (frame.data[plane], frame.linesize[plane]) = (next, strides[plane]);
                next = next.add(padded[plane]);
            }
        }
        frame.extended_data = frame.data.as_mut_ptr();
        Some(())
    }
}

impl Pool {
    fn new(size: usize) -> Option<Self> {
        let carver = Box::into_raw(Box::<Carver>::default()).cast();
        // SAFETY: the pool owns the carver, and gives it to `drop_carver` when it is freed.
        unsafe {
            let raw = NonNull::new(sys::av_buffer_pool_init2(
                size,
                carver,
                Some(carve),
                Some(drop_carver),
            ));
            if raw.is_none() {
                drop_carver(carver);
            }
            Some(Self { raw: raw?, size })
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: owned here. FFmpeg frees the pool once its last buffer is back.
        unsafe { sys::av_buffer_pool_uninit(&mut self.raw.as_ptr()) }
    }
}

impl Carver {
    fn next(&mut self, size: usize) -> Option<(*mut u8, Arc<MmapRaw>)> {
        if self
            .slab
            .as_ref()
            .is_none_or(|slab| self.used + size > slab.len())
        {
            let pages = HugePages::new(size * (SLAB_BYTES / size).max(1)).ok()?;
            self.used = pages.start;
            self.slab = Some(Arc::new(pages.map.into()));
        }
        let slab = self.slab.clone()?;
        let start = slab.as_mut_ptr().wrapping_add(self.used);
        self.used += size;
        Some((start, slab))
    }
}

unsafe extern "C" fn carve(carver: *mut c_void, size: usize) -> *mut sys::AVBufferRef {
    // SAFETY: the pool calls this under its lock, with its own carver. The buffer owns one count
    // of the slab, which it gives to `release`.
    unsafe {
        let Some((start, slab)) = (*carver.cast::<Carver>()).next(size) else {
            return ptr::null_mut();
        };
        let slab = Arc::into_raw(slab).cast_mut().cast();
        let buffer = sys::av_buffer_create(start, size, Some(release), slab, 0);
        if buffer.is_null() {
            release(slab, start);
        }
        buffer
    }
}

unsafe extern "C" fn release(slab: *mut c_void, _: *mut u8) {
    // SAFETY: `carve` made this pointer, and it comes back once.
    drop(unsafe { Arc::from_raw(slab.cast::<MmapRaw>()) });
}

unsafe extern "C" fn drop_carver(carver: *mut c_void) {
    // SAFETY: `Pool::new` made this pointer, and it comes back once.
    drop(unsafe { Box::from_raw(carver.cast::<Carver>()) });
}
