//! What a container says about one of its streams.

use std::ptr::NonNull;
use std::sync::Arc;

use crate::color::peak_light;
use crate::sys::AVPacketSideDataType as SideDataType;
use crate::{ColorTags, Error, fraction, slice_or_empty, static_name, sys};

/// An owned copy of `AVCodecParameters`.
pub(crate) struct Parameters(NonNull<sys::AVCodecParameters>);

// SAFETY: plain data with no tie to a thread.
unsafe impl Send for Parameters {}
// SAFETY: never written after it is copied.
unsafe impl Sync for Parameters {}

impl Parameters {
    pub(crate) fn raw(&self) -> &sys::AVCodecParameters {
        // SAFETY: owned and unchanging.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Parameters {
    fn drop(&mut self) {
        // SAFETY: owned here.
        unsafe { sys::avcodec_parameters_free(&mut self.0.as_ptr()) }
    }
}

/// A stream's header. Nothing in it is checked against the packets.
#[derive(Clone)]
pub struct Stream {
    /// Its place among the container's streams.
    pub number: usize,
    /// The container's own id for it, such as an MP4 track id.
    pub id: i32,
    /// Whether it holds pictures.
    pub is_video: bool,
    /// Whether it is a still picture attached to the file.
    pub is_cover_art: bool,
    /// Whether the container marks it as the default.
    pub is_default: bool,
    /// FFmpeg's name for the codec.
    pub codec: &'static str,
    /// Width in pixels, or 0.
    pub width: usize,
    /// Height in pixels, or 0.
    pub height: usize,
    /// Bits for each coded pixel, or 0.
    pub coded_bits: u32,
    /// Seconds in a tick, as a fraction.
    pub time_base: Option<(u32, u32)>,
    /// Frames a second, as a fraction.
    pub frame_rate: Option<(u32, u32)>,
    /// The number of frames.
    pub frame_count: Option<u64>,
    /// The length in ticks.
    pub duration: Option<i64>,
    /// Bits a second.
    pub bit_rate: Option<u64>,
    /// Width over height of one pixel.
    pub pixel_aspect: Option<(u32, u32)>,
    /// Whether each packet comes with a second one, for transparency.
    pub has_alpha: bool,
    /// The colour tags.
    pub color: ColorTags,
    /// How to turn the picture for display.
    pub display_matrix: Option<[i32; 9]>,
    /// The peak of its light in cd/m².
    pub peak_light: Option<u32>,
    /// The Dolby Vision profile, if it is one whose pictures have no ordinary colours.
    pub dolby_vision_only: Option<u8>,
    pub(crate) parameters: Arc<Parameters>,
}

impl Stream {
    /// # Safety
    /// `raw` belongs to an open format context.
    pub(crate) unsafe fn copy(raw: &sys::AVStream) -> Result<Self, Error> {
        // SAFETY: the copy is owned by `Parameters` from its allocation on.
        let parameters = unsafe {
            let copy = NonNull::new(sys::avcodec_parameters_alloc());
            let parameters = Parameters(copy.ok_or(Error::OUT_OF_MEMORY)?);
            Error::check(sys::avcodec_parameters_copy(
                parameters.0.as_ptr(),
                raw.codecpar,
            ))?;
            recognize_y16(&mut *parameters.0.as_ptr());
            parameters
        };
        // SAFETY: the caller's promise.
        let side_data = |kind| unsafe { side_data(raw, kind) };
        let codec = parameters.raw();
        Ok(Self {
            number: raw.index as usize,
            id: raw.id,
            is_video: codec.codec_type == sys::AVMediaType::VIDEO,
            is_cover_art: raw.disposition & sys::AV_DISPOSITION_ATTACHED_PIC != 0,
            is_default: raw.disposition & sys::AV_DISPOSITION_DEFAULT != 0,
            // SAFETY: the function returns a static string.
            codec: unsafe { static_name(sys::avcodec_get_name(codec.codec_id)) }.unwrap_or("none"),
            width: codec.width.max(0) as usize,
            height: codec.height.max(0) as usize,
            coded_bits: codec.bits_per_coded_sample.max(0) as u32,
            time_base: fraction(raw.time_base),
            frame_rate: fraction(raw.avg_frame_rate).or(fraction(raw.r_frame_rate)),
            frame_count: (raw.nb_frames > 0).then_some(raw.nb_frames as u64),
            duration: (raw.duration > 0).then_some(raw.duration),
            bit_rate: (codec.bit_rate > 0).then_some(codec.bit_rate as u64),
            pixel_aspect: fraction(raw.sample_aspect_ratio).or(fraction(codec.sample_aspect_ratio)),
            has_alpha: matches!(codec.codec_id, sys::AVCodecID::VP8 | sys::AVCodecID::VP9)
                // SAFETY: the stream owns its tags, whose values are terminated.
                && unsafe {
                    let tag = sys::av_dict_get(raw.metadata, c"alpha_mode".as_ptr(), std::ptr::null(), 0);
                    tag.as_ref().is_some_and(|tag| std::ffi::CStr::from_ptr(tag.value) == c"1")
                },
            color: ColorTags::new(
                codec.color_range,
                codec.color_space,
                codec.color_primaries,
                codec.color_trc,
            ),
            display_matrix: display_matrix(side_data(SideDataType::DISPLAYMATRIX)),
            peak_light: peak_light(
                side_data(SideDataType::CONTENT_LIGHT_LEVEL),
                side_data(SideDataType::MASTERING_DISPLAY_METADATA),
            ),
            dolby_vision_only: match *side_data(SideDataType::DOVI_CONF) {
                // The profile, and which other standard the pictures suit, if any.
                [_, _, profile @ 5, ..] | [_, _, profile @ (10 | 20), _, _, _, _, 0, ..] => {
                    Some(profile)
                }
                _ => None,
            },
            parameters: Arc::new(parameters),
        })
    }

    /// The four bytes by which the container names the codec, or zeros.
    pub fn codec_tag(&self) -> [u8; 4] {
        self.parameters.raw().codec_tag.to_le_bytes()
    }

    /// The codec's out-of-band configuration.
    pub fn extradata(&self) -> &[u8] {
        let raw = self.parameters.raw();
        // SAFETY: the parameters own these bytes.
        unsafe { slice_or_empty(raw.extradata, raw.extradata_size.max(0) as usize) }
    }
}

/// Cameras tag 16-bit grey as `Y16 `, which FFmpeg knows only by a tag of its own.
fn recognize_y16(codec: &mut sys::AVCodecParameters) {
    if codec.codec_tag.to_le_bytes() == *b"Y16 " {
        codec.codec_id = sys::AVCodecID::RAWVIDEO;
        codec.codec_tag = u32::from_le_bytes(*b"Y1\0\x10");
    }
}

pub(crate) fn display_matrix(bytes: &[u8]) -> Option<[i32; 9]> {
    let words: [[u8; 4]; 9] = *bytes.as_chunks().0.first_chunk()?;
    Some(words.map(i32::from_ne_bytes))
}

#[cfg(ffmpeg_6_1)]
unsafe fn side_data(stream: &sys::AVStream, kind: SideDataType) -> &[u8] {
    // SAFETY: an open stream owns its parameters and their side data.
    unsafe {
        let codec = &*stream.codecpar;
        let side =
            sys::av_packet_side_data_get(codec.coded_side_data, codec.nb_coded_side_data, kind);
        side.as_ref()
            .map_or(&[], |side| slice_or_empty(side.data, side.size))
    }
}

#[cfg(not(ffmpeg_6_1))]
unsafe fn side_data(stream: &sys::AVStream, kind: SideDataType) -> &[u8] {
    let mut size = 0;
    // SAFETY: an open stream owns its side data.
    unsafe { slice_or_empty(sys::av_stream_get_side_data(stream, kind, &mut size), size) }
}
