//! A picture as plain bytes, from which the same build can make it again.

use std::ffi::{CString, c_int};

use crate::error::Error;
use crate::picture::{Frame, Picture};
use crate::sys;

/// The pixel format, the width, the height and the four colour tags.
type Header = [[u8; 4]; 7];

impl Picture {
    /// The bytes that [`pack`](Self::pack) gives for a picture of this kind, if it is a known one.
    pub fn packed_len(pixel_format: &str, width: u32, height: u32) -> Option<usize> {
        // SAFETY: the name is terminated.
        let format = unsafe { sys::av_get_pix_fmt(CString::new(pixel_format).ok()?.as_ptr()) };
        let samples = samples_len(format, width.try_into().ok()?, height.try_into().ok()?);
        Some(size_of::<Header>() + samples.ok()?)
    }

    /// Appends its samples, and all else that converting it goes by.
    pub fn pack(&self, into: &mut Vec<u8>) -> Result<(), Error> {
        let raw = self.raw();
        let len = samples_len(self.raw_format(), raw.width, raw.height)?;
        into.try_reserve(size_of::<Header>() + len)
            .map_err(|_| Error::OUT_OF_MEMORY)?;
        let tags = [
            raw.color_range.0 as c_int,
            raw.colorspace.0 as c_int,
            raw.color_primaries.0 as c_int,
            raw.color_trc.0 as c_int,
        ];
        let header = [raw.format, raw.width, raw.height].into_iter().chain(tags);
        into.extend(header.flat_map(c_int::to_ne_bytes));
        let start = into.len();
        into.resize(start + len, 0);
        // SAFETY: the frame's planes are as it describes them, and the call is told the room.
        Error::check(unsafe {
            sys::av_image_copy_to_buffer(
                into[start..].as_mut_ptr(),
                len as c_int,
                raw.data.as_ptr().cast(),
                raw.linesize.as_ptr(),
                self.raw_format(),
                raw.width,
                raw.height,
                1,
            )
        })
        .map(drop)
    }

    /// The picture that [`pack`](Self::pack) described.
    pub fn unpack(bytes: &[u8]) -> Result<Self, Error> {
        let (header, samples) = bytes
            .split_at_checked(size_of::<Header>())
            .ok_or(Error::INVALID_DATA)?;
        let [format, width, height, range, matrix, primaries, transfer] =
            std::array::from_fn(|at| c_int::from_ne_bytes(header.as_chunks().0[at]));
        let pixel_format = sys::AVPixelFormat(format);
        if samples_len(pixel_format, width, height)? != samples.len() {
            return Err(Error::INVALID_DATA);
        }
        let (frame, mut planes, mut strides) = (Frame::new()?, [std::ptr::null_mut(); 4], [0; 4]);
        // SAFETY: nothing else refers to the new frame, and `samples`, which is only read, has
        // just the size of such a picture.
        unsafe {
            let raw = &mut *frame.as_ptr();
            (raw.format, raw.width, raw.height) = (format, width, height);
            (raw.color_range.0, raw.colorspace.0) = (range as _, matrix as _);
            (raw.color_primaries.0, raw.color_trc.0) = (primaries as _, transfer as _);
            Error::check(sys::av_frame_get_buffer(raw, 0))?;
            let (from, strides) = (planes.as_mut_ptr(), strides.as_mut_ptr());
            let found = sys::av_image_fill_arrays(
                from,
                strides,
                samples.as_ptr(),
                pixel_format,
                width,
                height,
                1,
            );
            Error::check(found)?;
            let (to, to_strides) = (raw.data.as_mut_ptr(), raw.linesize.as_mut_ptr());
            sys::av_image_copy(
                to,
                to_strides,
                from.cast(),
                strides,
                pixel_format,
                width,
                height,
            );
        }
        Ok(Self::new(frame))
    }
}

fn samples_len(format: sys::AVPixelFormat, width: c_int, height: c_int) -> Result<usize, Error> {
    // SAFETY: pure arithmetic, which checks its arguments.
    Ok(Error::check(unsafe { sys::av_image_get_buffer_size(format, width, height, 1) })? as usize)
}
