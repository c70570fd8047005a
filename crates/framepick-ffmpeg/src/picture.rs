//! A decoded picture.

use std::ffi::{CString, c_int};
use std::ptr::NonNull;
use std::sync::Arc;

use crate::{ColorTags, Error, fork, fraction, slice_or_empty, static_name, sys};

/// One plane of a picture, as the decoder made it but without padding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plane {
    /// The rows, one after another.
    pub data: Vec<u8>,
    /// The number of rows.
    pub height: usize,
    /// The samples in a row; a packed format has several for each pixel.
    pub width: usize,
    /// 1, or 2 for samples of 9 to 16 bits, in this machine's byte order.
    pub bytes_per_sample: usize,
}

/// An owned `AVFrame`.
pub(crate) struct Frame(NonNull<sys::AVFrame>);

// SAFETY: a frame has no tie to a thread, and its buffers are counted atomically.
unsafe impl Send for Frame {}
// SAFETY: nothing writes to a frame once it is shared.
unsafe impl Sync for Frame {}

impl Frame {
    pub(crate) fn new() -> Result<Self, Error> {
        // SAFETY: allocates an empty frame, or returns null.
        NonNull::new(unsafe { sys::av_frame_alloc() })
            .map(Self)
            .ok_or(Error::OUT_OF_MEMORY)
    }

    pub(crate) fn as_ptr(&self) -> *mut sys::AVFrame {
        self.0.as_ptr()
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        // Its buffers go back to a pool, under that pool's lock.
        let _guard = fork::delay();
        // SAFETY: owned here.
        unsafe { sys::av_frame_free(&mut self.0.as_ptr()) }
    }
}

/// A picture from a decoder. Clones share its pixels.
#[derive(Clone)]
pub struct Picture(Arc<Frame>);

impl Picture {
    pub(crate) fn new(frame: Frame) -> Self {
        Self(Arc::new(frame))
    }

    pub(crate) fn as_ptr(&self) -> *const sys::AVFrame {
        self.0.as_ptr()
    }

    pub(crate) fn raw(&self) -> &sys::AVFrame {
        // SAFETY: valid and unchanging while `self` lives.
        unsafe { &*self.as_ptr() }
    }

    /// Width in pixels.
    pub fn width(&self) -> usize {
        self.raw().width.max(0) as usize
    }

    /// Height in pixels.
    pub fn height(&self) -> usize {
        self.raw().height.max(0) as usize
    }

    /// The tag of the packet that gave this picture.
    pub fn tag(&self) -> Option<u64> {
        self.raw().pts.try_into().ok()
    }

    /// Whether the decoder concealed part of it, or doubts it.
    pub fn is_damaged(&self) -> bool {
        self.raw().decode_error_flags != 0 || self.raw().flags & sys::AV_FRAME_FLAG_CORRUPT != 0
    }

    /// FFmpeg's name for the pixel format.
    pub fn pixel_format(&self) -> &'static str {
        // SAFETY: the function checks its argument and returns null or a static string.
        unsafe { static_name(sys::av_get_pix_fmt_name(self.raw_format())) }.unwrap_or("none")
    }

    pub(crate) fn raw_format(&self) -> sys::AVPixelFormat {
        sys::AVPixelFormat(self.raw().format)
    }

    pub(crate) fn descriptor(&self) -> Option<&'static sys::AVPixFmtDescriptor> {
        // SAFETY: the function checks its argument and returns null or a static descriptor.
        unsafe { sys::av_pix_fmt_desc_get(self.raw_format()).as_ref() }
    }

    /// Whether samples of two bytes are in this machine's order.
    pub(crate) fn has_native_order(&self) -> bool {
        let flags = self.descriptor().map_or(0, |descriptor| descriptor.flags);
        (flags & sys::AV_PIX_FMT_FLAG_BE as u64 != 0) == cfg!(target_endian = "big")
    }

    /// The colour tags.
    pub fn color(&self) -> ColorTags {
        let raw = self.raw();
        ColorTags::new(
            raw.color_range,
            raw.colorspace,
            raw.color_primaries,
            raw.color_trc,
        )
    }

    /// Width over height of one pixel.
    pub fn pixel_aspect(&self) -> Option<(u32, u32)> {
        fraction(self.raw().sample_aspect_ratio)
    }

    /// The display matrix that the coded stream itself carries.
    pub fn display_matrix(&self) -> Option<[i32; 9]> {
        crate::stream::display_matrix(self.side_data(sys::AVFrameSideDataType::DISPLAYMATRIX))
    }

    /// The peak of light in cd/m² that the coded stream last stated.
    pub fn peak_light(&self) -> Option<u32> {
        crate::color::peak_light(
            self.side_data(sys::AVFrameSideDataType::CONTENT_LIGHT_LEVEL),
            self.side_data(sys::AVFrameSideDataType::MASTERING_DISPLAY_METADATA),
        )
    }

    /// Whether its own Dolby Vision metadata is of profile 5, which a container need not say.
    pub fn is_dolby_vision_only(&self) -> bool {
        let data = self.side_data(sys::AVFrameSideDataType::DOVI_METADATA);
        // An `AVDOVIMetadata` begins with the offset of its `AVDOVIRpuDataHeader`.
        let header = (data.first_chunk()).and_then(|at| data.get(usize::from_ne_bytes(*at)..));
        // FFmpeg tells the profile in the same way: by `vdr_rpu_profile`, and a full range.
        header.is_some_and(|header| (header.get(4), header.get(10)) == (Some(&0), Some(&1)))
    }

    fn side_data(&self, kind: sys::AVFrameSideDataType) -> &[u8] {
        // SAFETY: the frame owns its side data and that data's bytes.
        unsafe {
            let side = sys::av_frame_get_side_data(self.as_ptr(), kind).as_ref();
            side.map_or(&[], |side| slice_or_empty(side.data, side.size))
        }
    }

    /// The memory that holding this picture keeps in use.
    pub fn memory_bytes(&self) -> usize {
        // SAFETY: each pointer is null or a buffer that the frame owns.
        let buffers = self
            .raw()
            .buf
            .iter()
            .filter_map(|buffer| unsafe { buffer.as_ref() });
        // dav1d's pictures hide their size behind a small wrapper.
        buffers
            .map(|buffer| buffer.size)
            .sum::<usize>()
            .max(self.packed_bytes().unwrap_or(0))
    }

    fn packed_bytes(&self) -> Result<usize, Error> {
        let raw = self.raw();
        // SAFETY: pure arithmetic.
        let size =
            unsafe { sys::av_image_get_buffer_size(self.raw_format(), raw.width, raw.height, 1) };
        Ok(Error::check(size)? as usize)
    }

    /// Copies of the planes. A palette is a last plane of 256 rows.
    pub fn copy_planes(&self) -> Result<Vec<Plane>, Error> {
        let (raw, format) = (self.raw(), self.raw_format());
        let mut row_bytes = [0 as c_int; 4];
        let mut sizes = [0_usize; 4];
        // SAFETY: both functions fill arrays of four.
        unsafe {
            Error::check(sys::av_image_fill_linesizes(
                row_bytes.as_mut_ptr(),
                format,
                raw.width,
            ))?;
            let strides = row_bytes.map(|bytes| bytes as isize);
            let code = sys::av_image_fill_plane_sizes(
                sizes.as_mut_ptr(),
                format,
                raw.height,
                strides.as_ptr(),
            );
            Error::check(code)?;
        }
        let is_wide = (9..=16).contains(&bit_depth_of(self.pixel_format()));
        let copy = |plane: usize| {
            let (row, stride) = match row_bytes[plane] as usize {
                0 => (4, 4),
                row => (row, raw.linesize[plane] as isize),
            };
            let height = sizes[plane] / row;
            let mut data = Vec::new();
            data.try_reserve_exact(sizes[plane])
                .map_err(|_| Error::OUT_OF_MEMORY)?;
            for y in 0..height as isize {
                // SAFETY: the frame has `height` rows of `row` bytes, `stride` apart.
                data.extend_from_slice(unsafe {
                    slice_or_empty(raw.data[plane].offset(y * stride), row)
                });
            }
            let bytes_per_sample = if is_wide && row % 2 == 0 { 2 } else { 1 };
            if bytes_per_sample == 2 && !self.has_native_order() {
                data.as_chunks_mut::<2>()
                    .0
                    .iter_mut()
                    .for_each(|sample| sample.reverse());
            }
            Ok(Plane {
                data,
                height,
                width: row / bytes_per_sample,
                bytes_per_sample,
            })
        };
        (0..4)
            .take_while(|&plane| sizes[plane] > 0 && !raw.data[plane].is_null())
            .map(copy)
            .collect()
    }
}

/// The bits in the deepest component of the named pixel format, or 0 for an unknown name.
pub fn bit_depth_of(pixel_format: &str) -> u8 {
    let Ok(name) = CString::new(pixel_format) else {
        return 0;
    };
    // SAFETY: the name is terminated, and the result is null or a static descriptor.
    let descriptor =
        unsafe { sys::av_pix_fmt_desc_get(sys::av_get_pix_fmt(name.as_ptr())).as_ref() };
    let Some(descriptor) = descriptor else {
        return 0;
    };
    let depths = descriptor
        .comp
        .iter()
        .map(|component| component.depth as u8);
    // A Bayer sample is described as if it were shared out among the three colours.
    if pixel_format.starts_with("bayer") {
        depths.sum()
    } else {
        depths.max().unwrap_or(0)
    }
}
