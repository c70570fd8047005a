//! Turns packets into sound.

use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};

use super::samples::Samples;
use crate::picture::Frame;
use crate::{Error, Packet, Stream, log, sys};

/// In all channels of one block; some minutes of sound.
const MOST_SAMPLES: i64 = 1 << 25;
/// A decoder that fails this often on one packet is stuck.
const MOST_ERRORS: usize = 128;

/// An open decoder. It gives every sample, also the encoder's padding, which its caller leaves out.
pub struct SoundDecoder {
    raw: NonNull<sys::AVCodecContext>,
}

impl SoundDecoder {
    /// Whether this FFmpeg can decode the stream.
    pub fn supports(stream: &Stream) -> bool {
        stream.is_sound() && !find(stream).is_null()
    }

    /// Opens a fresh decoder. `extradata` takes the place of the stream's own.
    pub fn open(stream: &Stream, extradata: &[u8]) -> Result<Self, Error> {
        let _guard = crate::fork::delay();
        log::install();
        if !Self::supports(stream) {
            return Err(Error(sys::AVERROR_DECODER_NOT_FOUND));
        }
        let codec = find(stream);
        // SAFETY: `codec` is a static description.
        let raw = NonNull::new(unsafe { sys::avcodec_alloc_context3(codec) });
        let mut decoder = Self {
            raw: raw.ok_or(Error::OUT_OF_MEMORY)?,
        };
        // A view of the stream's parameters, which owns nothing and is only copied from.
        // SAFETY: what it points to outlives it. It is not dropped, which would free its layout.
        let mut parameters = ManuallyDrop::new(unsafe { ptr::read(stream.parameters.raw()) });
        parameters.extradata_size = size_of_data(extradata)?;
        parameters.extradata = match extradata {
            [] => ptr::null_mut(),
            bytes => bytes.as_ptr().cast_mut(),
        };
        // SAFETY: the context is owned here, and not open yet.
        unsafe {
            let raw = decoder.raw.as_ptr();
            Error::check(sys::avcodec_parameters_to_context(raw, &*parameters))?;
            let context = decoder.raw.as_mut();
            context.thread_count = 1;
            context.max_samples = MOST_SAMPLES;
            context.flags2 |= sys::AV_CODEC_FLAG2_SKIP_MANUAL;
            // These carry a checksum that encoders get right, and would else hide damage.
            if matches!(stream.codec, "ac3" | "eac3" | "flac") {
                context.err_recognition |= sys::AV_EF_CRCCHECK | sys::AV_EF_EXPLODE;
            }
            Error::check(sys::avcodec_open2(context, codec, ptr::null_mut()))?;
        }
        Ok(decoder)
    }

    /// Decodes one packet and appends its sound. Returns whether it is damaged.
    pub fn decode(&mut self, data: &[u8], blocks: &mut Vec<Samples>) -> Result<bool, Error> {
        // An empty packet would start draining.
        if data.is_empty() {
            return Ok(false);
        }
        let mut packet = Packet::new()?;
        // SAFETY: the packet is owned here, and gets room for the bytes and their padding.
        unsafe {
            Error::check(sys::av_new_packet(packet.as_ptr(), size_of_data(data)?))?;
            (*packet.as_ptr())
                .data
                .copy_from_nonoverlapping(data.as_ptr(), data.len());
        }
        self.send(packet.as_ptr(), blocks)
    }

    /// Forgets the sound so far, and keeps the configuration.
    pub fn flush(&mut self) {
        // SAFETY: the context is open.
        unsafe { sys::avcodec_flush_buffers(self.raw.as_ptr()) }
    }

    /// Appends the sound still held back. Nothing may follow.
    pub fn drain(&mut self, blocks: &mut Vec<Samples>) -> Result<(), Error> {
        self.send(ptr::null(), blocks).map(drop)
    }

    fn send(
        &mut self,
        packet: *const sys::AVPacket,
        blocks: &mut Vec<Samples>,
    ) -> Result<bool, Error> {
        let _guard = crate::fork::delay();
        let context = self.raw.as_ptr();
        // SAFETY: the context is open, and the packet is null or valid.
        let mut outcome = Error::check(unsafe { sys::avcodec_send_packet(context, packet) });
        let mut errors = 0;
        while errors < MOST_ERRORS {
            let frame = Frame::new()?;
            // SAFETY: the context is open and the frame is empty.
            match Error::check(unsafe { sys::avcodec_receive_frame(context, frame.as_ptr()) }) {
                Ok(_) => blocks.push(Samples(frame)),
                Err(error) if error == Error::END || error.is_try_again() => break,
                failure => (outcome, errors) = (outcome.and(failure), errors + 1),
            }
        }
        match outcome {
            Err(error) if error.is_out_of_memory() => Err(error),
            outcome => Ok(outcome.is_err()),
        }
    }
}

impl Drop for SoundDecoder {
    fn drop(&mut self) {
        let _guard = crate::fork::delay();
        // SAFETY: owned here.
        unsafe { sys::avcodec_free_context(&mut self.raw.as_ptr()) }
    }
}

fn size_of_data(data: &[u8]) -> Result<c_int, Error> {
    data.len().try_into().map_err(|_| Error::INVALID_DATA)
}

fn find(stream: &Stream) -> *const sys::AVCodec {
    // SAFETY: both look-ups return null or a static description.
    unsafe {
        match stream.codec {
            // The default one gives 16 bits, with a dither that runs on from the stream's start.
            "mp2" => sys::avcodec_find_decoder_by_name(c"mp2float".as_ptr()),
            _ => sys::avcodec_find_decoder(stream.parameters.raw().codec_id),
        }
    }
}
