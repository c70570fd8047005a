//! Pictures that share another's pixels, and say something else about them.

use crate::picture::Frame;
use crate::{ColorTags, Error, Picture, sys};

use sys::AVPixelFormat as Format;

/// Formats that imply the full range, and their twins that do not.
const FULL_RANGE_TWINS: [(Format, Format); 3] = [
    (Format::YUVJ420P, Format::YUV420P),
    (Format::YUVJ422P, Format::YUV422P),
    (Format::YUVJ444P, Format::YUV444P),
];

impl Picture {
    fn shallow_copy(
        &self,
        change: impl FnOnce(&mut sys::AVFrame) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let frame = Frame::new()?;
        // SAFETY: the new frame is empty, and nothing else refers to it.
        unsafe {
            Error::check(sys::av_frame_ref(frame.as_ptr(), self.as_ptr()))?;
            change(&mut *frame.as_ptr())?;
        }
        Ok(Self::new(frame))
    }

    /// The same samples under other tags.
    pub fn with_color(self, tags: ColorTags) -> Result<Self, Error> {
        if tags == self.color() {
            return Ok(self);
        }
        self.shallow_copy(|raw| {
            let code = |tag: Option<u8>| tag.unwrap_or(2).into();
            raw.colorspace = sys::AVColorSpace(code(tags.matrix));
            raw.color_primaries = sys::AVColorPrimaries(code(tags.primaries));
            raw.color_trc = sys::AVColorTransferCharacteristic(code(tags.transfer));
            let was_full = raw.color_range == sys::AVColorRange::JPEG;
            raw.color_range = match tags.full_range {
                Some(true) => sys::AVColorRange::JPEG,
                Some(false) => sys::AVColorRange::MPEG,
                None => sys::AVColorRange::UNSPECIFIED,
            };
            let twins = FULL_RANGE_TWINS
                .iter()
                .find(|(full, _)| full.0 == raw.format);
            if let Some((_, plain)) = twins.filter(|_| was_full && tags.full_range != Some(true)) {
                raw.format = plain.0;
            }
            Ok(())
        })
    }

    /// With the luma of `mask` as alpha, if both are 8-bit 4:2:0 of one size.
    pub fn with_alpha(&self, mask: &Self) -> Result<Self, Error> {
        let kind = |picture: &Self| (picture.raw_format(), picture.width(), picture.height());
        if kind(self) != kind(mask) || self.raw_format() != Format::YUV420P {
            return Ok(self.clone());
        }
        self.shallow_copy(|raw| {
            let free = raw.buf.iter_mut().find(|buffer| buffer.is_null());
            let free = free.ok_or(Error::INVALID_DATA)?;
            // SAFETY: a decoder's first buffer holds its luma, which the new reference keeps alive.
            *free = unsafe { sys::av_buffer_ref(mask.raw().buf[0]) };
            if free.is_null() {
                return Err(Error::OUT_OF_MEMORY);
            }
            (raw.data[3], raw.linesize[3]) = (mask.raw().data[0], mask.raw().linesize[0]);
            raw.format = Format::YUVA420P.0;
            Ok(())
        })
    }
}
