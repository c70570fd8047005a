//! Colour conversion by libswscale.

use std::ffi::c_int;
use std::ptr::{self, NonNull};

use crate::picture::Frame;
use crate::{Error, Picture, Rows, fork, sys};

/// libswscale's `SWS_BICUBIC`, which is a macro in some versions and an enum in others. It is the
/// library's default, and decides how chroma is interpolated even when nothing is resized.
const BICUBIC: c_int = 4;
/// `SWS_BILINEAR`.
const BILINEAR: c_int = 2;
/// `SWS_CS_ITU709`.
const ITU709: c_int = 1;
/// Neutral contrast and saturation, in 16.16 fixed point.
const UNITY: c_int = 1 << 16;
/// libswscale's vector code writes whole blocks, which can reach past the end of a row.
const SPARE_PIXELS: c_int = 64;

/// An interleaved pixel format in this machine's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// One byte of grey.
    Gray8,
    /// Two bytes of grey.
    Gray16,
    /// Red, green and blue, a byte each.
    Rgb8,
    /// Red, green and blue, two bytes each.
    Rgb16,
    /// Red, green, blue and alpha, a byte each.
    Rgba8,
    /// Red, green, blue and alpha, two bytes each.
    Rgba16,
}

impl Packing {
    fn format(self) -> sys::AVPixelFormat {
        use sys::AVPixelFormat as Format;
        let native = |little, big| {
            if cfg!(target_endian = "little") {
                little
            } else {
                big
            }
        };
        match self {
            Self::Gray8 => Format::GRAY8,
            Self::Gray16 => native(Format::GRAY16LE, Format::GRAY16BE),
            Self::Rgb8 => Format::RGB24,
            Self::Rgb16 => native(Format::RGB48LE, Format::RGB48BE),
            Self::Rgba8 => Format::RGBA,
            Self::Rgba16 => native(Format::RGBA64LE, Format::RGBA64BE),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Conversion {
    width: c_int,
    height: c_int,
    from: sys::AVPixelFormat,
    to: Packing,
    matrix: [c_int; 4],
    full_range: bool,
}

struct Context(NonNull<sys::SwsContext>);

// SAFETY: a single-threaded context has no tie to the thread that made it.
unsafe impl Send for Context {}

impl Context {
    /// Each side is a width, a height and a format.
    fn between(
        from: (c_int, c_int, sys::AVPixelFormat),
        to: (c_int, c_int, sys::AVPixelFormat),
        flags: c_int,
    ) -> Result<Self, Error> {
        let _guard = fork::delay();
        let no_filter = ptr::null_mut();
        // SAFETY: the function checks its arguments, and the three pointers are optional.
        let context = unsafe {
            sys::sws_getContext(
                from.0,
                from.1,
                from.2,
                to.0,
                to.1,
                to.2,
                flags,
                no_filter,
                no_filter,
                ptr::null(),
            )
        };
        NonNull::new(context).map(Self).ok_or(Error::INVALID_DATA)
    }

    /// # Safety
    /// The context was made for the source's size and format. The target has its output's format,
    /// is at least as large, and is not shared.
    unsafe fn scale(&self, source: &sys::AVFrame, target: &Frame) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        let (written, target) = unsafe {
            let target = &*target.as_ptr();
            let written = sys::sws_scale(
                self.0.as_ptr(),
                source.data.as_ptr().cast(),
                source.linesize.as_ptr(),
                0,
                source.height,
                target.data.as_ptr(),
                target.linesize.as_ptr(),
            );
            (written, target)
        };
        if Error::check(written)? != target.height {
            return Err(Error::INVALID_DATA);
        }
        Ok(())
    }

    fn new(conversion: &Conversion) -> Result<Self, Error> {
        let Conversion {
            width,
            height,
            from,
            to,
            matrix,
            full_range,
        } = *conversion;
        let context = Self::between((width, height, from), (width, height, to.format()), BICUBIC)?;
        // Equal ranges on both sides leave grey values as they are.
        let to_gray = matches!(to, Packing::Gray8 | Packing::Gray16);
        let from_full = c_int::from(full_range || to_gray);
        // SAFETY: the context is valid, and each table has the four entries that are copied.
        let code = unsafe {
            let table = matrix.as_ptr();
            sys::sws_setColorspaceDetails(
                context.0.as_ptr(),
                table,
                from_full,
                table,
                1,
                0,
                UNITY,
                UNITY,
            )
        };
        // Some versions answer -1 to say that grey output has no matrix.
        if !to_gray {
            Error::check(code)?;
        }
        Ok(context)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: owned here.
        unsafe { sys::sws_freeContext(self.0.as_ptr()) }
    }
}

/// Converts pictures without resizing them, keeping its set-up while their kind stays the same.
#[derive(Default)]
pub struct Scaler(Option<(Conversion, Context, Frame)>);

impl Scaler {
    /// Converts with the picture's own matrix and range. Rows are padded and evenly aligned.
    pub fn convert(&mut self, picture: &Picture, to: Packing) -> Result<Rows<'_>, Error> {
        let (raw, model) = (picture.raw(), picture.sample_model()?);
        // libswscale aborts the process on a mosaic of one row.
        if picture.pixel_format().starts_with("bayer") && raw.height < 2 {
            return Err(Error::INVALID_DATA);
        }
        let wanted = Conversion {
            width: raw.width,
            height: raw.height,
            from: picture.raw_format(),
            to,
            matrix: model.matrix,
            full_range: model.full_range,
        };
        let kept = self
            .0
            .take()
            .filter(|(conversion, ..)| *conversion == wanted);
        let (_, context, target) = self.0.insert(match kept {
            Some(kept) => kept,
            None => {
                let context = Context::new(&wanted)?;
                let padded_width = raw.width.saturating_add(SPARE_PIXELS);
                (
                    wanted,
                    context,
                    Frame::zeroed(to.format(), padded_width, raw.height)?,
                )
            }
        });
        // SAFETY: the context was made for this picture's size and format, and the target, which
        // only this scaler refers to, is at least as large.
        let target = unsafe {
            context.scale(raw, target)?;
            &*target.as_ptr()
        };
        let stride = target.linesize[0] as usize;
        // SAFETY: the target has that many initialised rows, unchanged while `self` is borrowed.
        let bytes =
            unsafe { std::slice::from_raw_parts(target.data[0], stride * picture.height()) };
        Ok(Rows { bytes, stride })
    }
}

/// A frame whose rows have room for libswscale's whole blocks.
fn padded((width, height, format): (c_int, c_int, sys::AVPixelFormat)) -> Result<Frame, Error> {
    let frame = Frame::zeroed(format, width.saturating_add(SPARE_PIXELS), height)?;
    // SAFETY: nothing else refers to the new frame.
    unsafe { (*frame.as_ptr()).width = width };
    Ok(frame)
}

fn describe(
    packing: Packing,
    (height, width): (usize, usize),
) -> Result<(c_int, c_int, sys::AVPixelFormat), Error> {
    let side = |pixels: usize| c_int::try_from(pixels).map_err(|_| Error::INVALID_DATA);
    Ok((side(width)?, side(height)?, packing.format()))
}

impl Picture {
    /// A picture of this height and width. `fill` gets each row's number and its padded bytes.
    pub fn from_rows(
        packing: Packing,
        size: (usize, usize),
        mut fill: impl FnMut(usize, &mut [u8]),
    ) -> Result<Self, Error> {
        let frame = padded(describe(packing, size)?)?;
        // SAFETY: the new frame has this many initialised rows, and nothing else refers to it.
        let (rows, stride) = unsafe {
            let raw = &*frame.as_ptr();
            let stride = raw.linesize[0] as usize;
            (
                std::slice::from_raw_parts_mut(raw.data[0], stride * size.0),
                stride,
            )
        };
        (rows.chunks_mut(stride).enumerate()).for_each(|(y, row)| fill(y, row));
        Ok(Self::new(frame))
    }

    /// Unpadded pixels of one height and width, brought to another by libswscale's bilinear filter.
    /// That works in YUV, with BT.601's matrix unless `bt709` is set.
    pub fn resized(
        pixels: &[u8],
        packing: Packing,
        from: (usize, usize),
        to: (usize, usize),
        bt709: bool,
    ) -> Result<Self, Error> {
        let to = describe(packing, to)?;
        let context = Context::between(describe(packing, from)?, to, BILINEAR)?;
        let (row_bytes, target) = (pixels.len() / from.0, padded(to)?);
        let source = Self::from_rows(packing, from, |y, row| {
            row[..row_bytes].copy_from_slice(&pixels[y * row_bytes..][..row_bytes]);
        })?;
        if bt709 {
            // SAFETY: the context is valid, and the table is libswscale's own. RGB has no range.
            Error::check(unsafe {
                let (context, table) = (context.0.as_ptr(), sys::sws_getCoefficients(ITU709));
                sys::sws_setColorspaceDetails(context, table, 0, table, 0, 0, UNITY, UNITY)
            })?;
        }
        // SAFETY: both frames are new, and suit the context.
        unsafe { context.scale(source.raw(), &target)? };
        Ok(Self::new(target))
    }
}
