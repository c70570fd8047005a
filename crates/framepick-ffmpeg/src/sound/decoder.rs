//! Turns packets into sound.

use std::ptr::{self, NonNull};

use super::samples::{Samples, TICKS_A_SECOND};
use crate::picture::Frame;
use crate::{Error, Packet, Stream, log, sys};

/// In all channels of one block; some minutes of sound.
const MOST_SAMPLES: i64 = 1 << 25;
/// A decoder that fails this often on one packet is stuck.
const MOST_ERRORS: usize = 128;
const FINE_TICK: sys::AVRational = sys::AVRational {
    num: 1,
    den: TICKS_A_SECOND,
};

/// An open decoder. It leaves out the encoder's padding where the container or the codec marks it.
pub struct SoundDecoder {
    raw: NonNull<sys::AVCodecContext>,
    tick: sys::AVRational,
}

impl SoundDecoder {
    /// Whether this FFmpeg can decode the stream.
    pub fn supports(stream: &Stream) -> bool {
        stream.is_sound() && !find(stream).is_null()
    }

    /// Opens a fresh decoder.
    pub fn open(stream: &Stream) -> Result<Self, Error> {
        log::install();
        if !Self::supports(stream) {
            return Err(Error(sys::AVERROR_DECODER_NOT_FOUND));
        }
        let (codec, (num, den)) = (find(stream), stream.time_base.ok_or(Error::INVALID_DATA)?);
        // SAFETY: `codec` is a static description.
        let raw = NonNull::new(unsafe { sys::avcodec_alloc_context3(codec) });
        let mut decoder = Self {
            raw: raw.ok_or(Error::OUT_OF_MEMORY)?,
            tick: sys::AVRational {
                num: num as i32,
                den: den as i32,
            },
        };
        // SAFETY: the context is owned here, and not open yet.
        unsafe {
            let (raw, parameters) = (decoder.raw.as_ptr(), stream.parameters.raw());
            Error::check(sys::avcodec_parameters_to_context(raw, parameters))?;
            let context = decoder.raw.as_mut();
            context.thread_count = 1;
            context.max_samples = MOST_SAMPLES;
            // Leaving out padding moves a block's time, which a coarse clock would round.
            context.pkt_timebase = FINE_TICK;
            // These carry a checksum that encoders get right, and would else hide damage.
            if matches!(stream.codec, "ac3" | "eac3" | "flac") {
                context.err_recognition |= sys::AV_EF_CRCCHECK | sys::AV_EF_EXPLODE;
            }
            Error::check(sys::avcodec_open2(context, codec, ptr::null_mut()))?;
        }
        Ok(decoder)
    }

    /// Decodes one packet and appends its sound. Returns whether it is damaged.
    pub fn decode(&mut self, packet: &Packet, blocks: &mut Vec<Samples>) -> Result<bool, Error> {
        // An empty packet would start draining.
        if packet.data().is_empty() {
            return Ok(false);
        }
        let mut packet = packet.share()?;
        // SAFETY: the packet is owned here.
        unsafe { sys::av_packet_rescale_ts(packet.as_ptr(), self.tick, FINE_TICK) };
        self.send(packet.as_ptr(), blocks)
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
        // SAFETY: owned here.
        unsafe { sys::avcodec_free_context(&mut self.raw.as_ptr()) }
    }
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
