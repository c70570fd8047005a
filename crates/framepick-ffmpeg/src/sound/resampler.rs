//! Changes the rate, the channels and the type of sound, with libswresample.

use std::ffi::{CStr, c_int};
use std::ops::Range;
use std::ptr::{self, NonNull};

use super::samples::{MOST_CHANNELS, Samples, SoundFormat};
use crate::{Error, slice_or_empty, sys};

/// How loud a mix into fewer channels is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mix {
    /// Scaled so that it cannot clip: stereo becomes the mean of its channels.
    Scaled,
    /// As FFmpeg leaves floats: stereo becomes 0.707 times their sum.
    Unscaled,
}

/// Takes one format and gives floats. Output sample 0 falls on input sample 0.
pub struct Resampler {
    raw: NonNull<sys::SwrContext>,
    from: SoundFormat,
    /// The library keeps a pointer to this.
    order: Vec<c_int>,
    /// What the last conversion gave, for each channel.
    rows: Vec<Vec<f32>>,
}

impl Resampler {
    /// The most channels that the library takes.
    pub const MOST_CHANNELS: usize = MOST_CHANNELS;

    /// Fails if the library knows no mix between these channels. The type of `to` is ignored.
    pub fn new(from: SoundFormat, to: SoundFormat, mix: Mix) -> Result<Self, Error> {
        if from.channels.max(to.channels) > Self::MOST_CHANNELS {
            return Err(Error::INVALID_DATA);
        }
        let _guard = crate::fork::delay();
        let floats = sys::AVSampleFormat::FLTP;
        let (mut source, mut target) = (layout(from), layout(to));
        let mut raw = ptr::null_mut();
        // SAFETY: the layouts are copied, and a failure leaves no context behind.
        Error::check(unsafe {
            sys::swr_alloc_set_opts2(
                &mut raw,
                &raw mut target,
                floats,
                to.rate as c_int,
                &raw mut source,
                from.sample_type,
                from.rate as c_int,
                0,
                ptr::null_mut(),
            )
        })?;
        let mut resampler = Self {
            raw: NonNull::new(raw).ok_or(Error::OUT_OF_MEMORY)?,
            from,
            order: from.channels_by_speaker(),
            rows: vec![Vec::new(); to.channels],
        };
        resampler.set(c"internal_sample_fmt", floats.0.into())?;
        resampler.set(c"rematrix_maxval", (mix == Mix::Scaled).into())?;
        // The library mixes channels that come in the mask's order. Unmixed ones keep their own.
        if from.channels != to.channels && !resampler.order.is_sorted() {
            // SAFETY: the order has an entry for each channel, and outlives the context.
            Error::check(unsafe { sys::swr_set_channel_mapping(raw, resampler.order.as_ptr()) })?;
        }
        // SAFETY: the context is owned here.
        Error::check(unsafe { sys::swr_init(raw) })?;
        Ok(resampler)
    }

    fn set(&mut self, name: &CStr, value: i64) -> Result<(), Error> {
        // SAFETY: the context begins with its class, and the name is terminated.
        let code =
            unsafe { sys::av_opt_set_int(self.raw.as_ptr().cast(), name.as_ptr(), value, 0) };
        Error::check(code).map(drop)
    }

    /// Takes a part of `samples`, and returns the output that is ready, a row for each channel.
    pub fn push(&mut self, samples: &Samples, part: Range<usize>) -> Result<&[Vec<f32>], Error> {
        let format = samples.format();
        let fits =
            (format.sample_type, format.channels) == (self.from.sample_type, self.from.channels);
        if !fits || part.start > part.end || part.end > samples.count() {
            return Err(Error::INVALID_DATA);
        }
        let (kind, channels) = (self.from.sample_type, self.from.channels);
        let mut starts = [ptr::null(); Self::MOST_CHANNELS];
        // SAFETY: a frame has a plane for each channel or one for all, with `count()` samples.
        unsafe {
            let (planes, step) = match sys::av_sample_fmt_is_planar(kind) {
                0 => (1, channels),
                _ => (channels, 1),
            };
            let offset = part.start * step * sys::av_get_bytes_per_sample(kind) as usize;
            let planes = slice_or_empty(samples.raw().extended_data, planes);
            for (start, plane) in starts.iter_mut().zip(planes) {
                *start = plane.add(offset).cast_const();
            }
            self.convert(starts, part.len() as c_int)
        }
    }

    /// Like [`push`](Self::push), with silence.
    pub fn push_silence(&mut self, count: u16) -> Result<&[Vec<f32>], Error> {
        // SAFETY: the context is set up, and no input is read for a count of 0.
        unsafe {
            Error::check(sys::swr_inject_silence(self.raw.as_ptr(), count.into()))?;
            self.convert([ptr::null(); Self::MOST_CHANNELS], 0)
        }
    }

    /// # Safety
    /// `planes` hold `count` samples in the input's format.
    unsafe fn convert(
        &mut self,
        mut planes: [*const u8; Self::MOST_CHANNELS],
        count: c_int,
    ) -> Result<&[Vec<f32>], Error> {
        let context = self.raw.as_ptr();
        // SAFETY: the context is set up.
        let room = Error::check(unsafe { sys::swr_get_out_samples(context, count) })?;
        let mut outputs = [ptr::null_mut::<u8>(); Self::MOST_CHANNELS];
        for (output, row) in outputs.iter_mut().zip(&mut self.rows) {
            row.resize(room as usize, 0.0);
            *output = row.as_mut_ptr().cast();
        }
        // SAFETY: each row has room for that many floats, and the input is the caller's promise.
        let given = Error::check(unsafe {
            sys::swr_convert(
                context,
                outputs.as_mut_ptr(),
                room,
                planes.as_mut_ptr(),
                count,
            )
        })?;
        for row in &mut self.rows {
            row.truncate(given as usize);
        }
        Ok(&self.rows)
    }
}

impl Drop for Resampler {
    fn drop(&mut self) {
        // SAFETY: owned here.
        unsafe { sys::swr_free(&mut self.raw.as_ptr()) }
    }
}

/// A layout that owns no memory.
fn layout(format: SoundFormat) -> sys::AVChannelLayout {
    // SAFETY: all zeros is the empty layout, which either function fills in.
    unsafe {
        let mut layout = std::mem::zeroed();
        if sys::av_channel_layout_from_mask(&mut layout, format.mask()) < 0 {
            sys::av_channel_layout_default(&mut layout, format.channels as c_int);
        }
        layout
    }
}
