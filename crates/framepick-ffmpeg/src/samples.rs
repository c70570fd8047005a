//! What a picture's samples mean, and direct access to them.

use std::ffi::c_int;

use crate::picture::Frame;
use crate::{Error, Picture, sys};

/// Rows of samples in memory. The last row may lack its padding.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    /// From the first sample of the top row onwards.
    pub bytes: &'a [u8],
    /// The bytes from one row to the next.
    pub stride: usize,
}

/// The components that a pixel format has, alpha aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Components {
    /// Brightness alone.
    Gray,
    /// Luma and two chroma components.
    Yuv,
    /// RGB, a palette, a Bayer mosaic or XYZ.
    Other,
}

/// Everything, bar the size, that decides how a picture's samples become colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleModel {
    /// FFmpeg's name for the pixel format.
    pub pixel_format: &'static str,
    /// The components.
    pub components: Components,
    /// The bits in a sample.
    pub depth: u8,
    /// Whether pixels can be transparent.
    pub has_alpha: bool,
    /// A chroma sample covers 2^x by 2^y pixels.
    pub chroma_shift: (u8, u8),
    /// Whether samples use the full range, as libswscale decides it.
    pub full_range: bool,
    /// The ITU-T H.273 code of the matrix that YUV is read with, whether or not it is tagged.
    pub matrix_code: u8,
    /// The sizes of V in red, U in blue, U in green and V in green, in 16.16 fixed point, for
    /// limited range. They are right only for the matrices that libswscale knows.
    pub matrix: [i32; 4],
}

fn has_flag(descriptor: &sys::AVPixFmtDescriptor, flags: c_int) -> bool {
    descriptor.flags & flags as u64 != 0
}

fn shifts(descriptor: &sys::AVPixFmtDescriptor, component: usize) -> (u8, u8) {
    match component {
        1 | 2 => (descriptor.log2_chroma_w, descriptor.log2_chroma_h),
        _ => (0, 0),
    }
}

impl Frame {
    pub(crate) fn zeroed(
        format: sys::AVPixelFormat,
        width: c_int,
        height: c_int,
    ) -> Result<Self, Error> {
        let frame = Self::new()?;
        // SAFETY: nothing else refers to the new frame, or to the buffers that it is given.
        unsafe {
            let raw = frame.as_ptr();
            ((*raw).format, (*raw).width, (*raw).height) = (format.0, width, height);
            Error::check(sys::av_frame_get_buffer(raw, 0))?;
            for buffer in (*raw).buf.iter().filter_map(|buffer| buffer.as_ref()) {
                buffer.data.write_bytes(0, buffer.size);
            }
        }
        Ok(frame)
    }
}

impl Picture {
    /// How the samples become colours.
    pub fn sample_model(&self) -> Result<SampleModel, Error> {
        let (raw, pixel_format) = (self.raw(), self.pixel_format());
        let descriptor = self.descriptor().ok_or(Error::INVALID_DATA)?;
        let has_colors = has_flag(
            descriptor,
            sys::AV_PIX_FMT_FLAG_RGB | sys::AV_PIX_FMT_FLAG_PAL,
        );
        let components = if has_colors || pixel_format.starts_with("xyz") {
            Components::Other
        } else if descriptor.nb_components < 3 {
            Components::Gray
        } else {
            Components::Yuv
        };
        let depths = descriptor
            .comp
            .iter()
            .map(|component| component.depth as u8);
        let is_mosaic = has_flag(descriptor, sys::AV_PIX_FMT_FLAG_BAYER);
        let chroma_shift = (descriptor.log2_chroma_w, descriptor.log2_chroma_h);
        let matrix_code = match components {
            Components::Yuv => self.color().yuv_matrix(chroma_shift != (0, 0)),
            // libswscale takes some RGB through YUV and back, for which any true matrix serves.
            _ => self.color().yuv_matrix(true),
        };
        Ok(SampleModel {
            pixel_format,
            components,
            depth: if is_mosaic {
                depths.sum()
            } else {
                depths.max().unwrap_or(0)
            },
            has_alpha: has_flag(
                descriptor,
                sys::AV_PIX_FMT_FLAG_ALPHA | sys::AV_PIX_FMT_FLAG_PAL,
            ),
            chroma_shift,
            matrix_code,
            full_range: match raw.color_range {
                sys::AVColorRange::JPEG => true,
                sys::AVColorRange::MPEG => false,
                _ => components == Components::Gray || pixel_format.starts_with("yuvj"),
            },
            // SAFETY: for any argument, the function returns a static table of four.
            matrix: unsafe { *sys::sws_getCoefficients(matrix_code.into()).cast() },
        })
    }

    /// The samples of one component, if it has a plane of its own that is stored from the top
    /// down, as aligned integers of one or two bytes in this machine's order.
    pub fn rows(&self, component: usize) -> Option<Rows<'_>> {
        let (raw, descriptor) = (self.raw(), self.descriptor()?);
        let layout = descriptor.comp[..descriptor.nb_components.into()].get(component)?;
        let size = (layout.depth as usize).div_ceil(8);
        let is_plain = (8..=16).contains(&layout.depth)
            && (layout.step as usize, layout.offset, layout.shift) == (size, 0, 0)
            && (size == 1 || self.has_native_order())
            && !has_flag(
                descriptor,
                sys::AV_PIX_FMT_FLAG_FLOAT | sys::AV_PIX_FMT_FLAG_HWACCEL,
            );
        let (shift_x, shift_y) = shifts(descriptor, component);
        let row_bytes = self.width().div_ceil(1 << shift_x) * size;
        let last_row = self.height().div_ceil(1 << shift_y).checked_sub(1)?;
        let start = raw.data[layout.plane as usize];
        let stride = usize::try_from(raw.linesize[layout.plane as usize]).ok()?;
        let is_aligned = (start.addr() | stride) % size == 0;
        (is_plain && is_aligned && stride >= row_bytes && !start.is_null()).then(|| Rows {
            // SAFETY: a plane's rows lie in one buffer, which is unchanging while `self` lives.
            bytes: unsafe { std::slice::from_raw_parts(start, last_row * stride + row_bytes) },
            stride,
        })
    }

    /// Whether [`read_row`](Self::read_row) gives its samples: integers of 8 to 16 bits, and
    /// neither a palette's indices nor a mosaic.
    pub fn has_integer_samples(&self) -> bool {
        let others = sys::AV_PIX_FMT_FLAG_FLOAT
            | sys::AV_PIX_FMT_FLAG_HWACCEL
            | sys::AV_PIX_FMT_FLAG_PAL
            | sys::AV_PIX_FMT_FLAG_BAYER;
        self.descriptor().is_some_and(|descriptor| {
            let mut components = descriptor.comp.iter().take(descriptor.nb_components.into());
            !has_flag(descriptor, others) && components.all(|it| (8..=16).contains(&it.depth))
        })
    }

    /// Fills the start of `into` with the samples of one component that cover row `y`, however they
    /// are stored. Does nothing if there are none, or if they do not fit.
    pub fn read_row(&self, component: usize, y: usize, into: &mut [u16]) {
        let Some(descriptor) = self.descriptor().filter(|_| self.has_integer_samples()) else {
            return;
        };
        let (raw, (shift_x, shift_y)) = (self.raw(), shifts(descriptor, component));
        let count = self.width().div_ceil(1 << shift_x);
        if component < descriptor.nb_components.into() && y < self.height() && count <= into.len() {
            // SAFETY: the picture has this component and row, and `into` has room for its samples.
            unsafe {
                sys::av_read_image_line(
                    into.as_mut_ptr(),
                    raw.data.as_ptr().cast_mut().cast(),
                    raw.linesize.as_ptr().cast(),
                    descriptor,
                    0,
                    (y >> shift_y) as c_int,
                    component as c_int,
                    count as c_int,
                    0,
                );
            }
        }
    }

    /// A picture with this one's pixel format and colour tags, made of the given bytes.
    pub fn imitation(
        &self,
        width: u16,
        height: u16,
        mut next_byte: impl FnMut() -> u8,
    ) -> Result<Self, Error> {
        let frame = Frame::zeroed(self.raw_format(), width.into(), height.into())?;
        // SAFETY: nothing else refers to the new frame or to its initialised buffers.
        unsafe {
            let raw = &mut *frame.as_ptr();
            let own = self.raw();
            (raw.color_range, raw.colorspace) = (own.color_range, own.colorspace);
            (raw.color_primaries, raw.color_trc) = (own.color_primaries, own.color_trc);
            for buffer in raw.buf.iter().filter_map(|buffer| buffer.as_ref()) {
                std::slice::from_raw_parts_mut(buffer.data, buffer.size).fill_with(&mut next_byte);
            }
        }
        Ok(Self::new(frame))
    }
}
