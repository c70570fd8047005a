//! Turns packets into pictures.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::allocator::{Allocator, warm_heap};
use crate::canary::Canaries;
use crate::picture::Frame;
use crate::{Error, Packet, Picture, SideData, Stream, fraction, log, static_name, sys};

/// A decoder that fails this often in a row without taking input or giving output is stuck.
const MOST_ERRORS_IN_A_ROW: usize = 128;

/// How to set a decoder up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecoderSettings {
    /// The codec's own threads; with 1 it works on the calling thread.
    pub threads: usize,
    /// Go on through damage as a player does. Otherwise damage is reported as early as it can be,
    /// and the pictures after it are of no use.
    pub tolerant: bool,
    /// Decoding begins at a proved entry point, not at the start of the stream.
    pub mid_stream: bool,
    /// Larger pictures are refused before they are allocated.
    pub max_pixels: u64,
}

/// What the callbacks, which may run on the codec's threads, share with the decoder.
struct Shared {
    /// For the codecs that are read most, whose pictures are plain planes.
    allocator: Option<Arc<Allocator>>,
    canaries: Option<Canaries>,
    clear_buffers: bool,
    concealed: AtomicBool,
}

impl Shared {
    fn note_concealment(&self) {
        self.concealed.store(true, Ordering::Release);
    }
}

/// An open decoder.
pub struct Decoder {
    raw: NonNull<sys::AVCodecContext>,
    packet: Packet,
    shared: Arc<Shared>,
    has_threads: bool,
}

// SAFETY: a codec context may move between threads when only one uses it at a time.
unsafe impl Send for Decoder {}

impl Decoder {
    /// Whether this FFmpeg can decode the stream.
    pub fn supports(stream: &Stream) -> bool {
        !find(stream).is_null()
    }

    /// Opens a fresh decoder.
    pub fn open(stream: &Stream, settings: DecoderSettings) -> Result<Self, Error> {
        Self::open_with(stream, settings, Arc::default())
    }

    /// Opens a fresh decoder whose pictures' memory may be shared with others.
    pub fn open_with(
        stream: &Stream,
        settings: DecoderSettings,
        allocator: Arc<Allocator>,
    ) -> Result<Self, Error> {
        log::install();
        warm_heap();
        let codec = find(stream);
        if codec.is_null() {
            return Err(Error(sys::AVERROR_DECODER_NOT_FOUND));
        }
        // With these, a gap in a picture is noticed. Others may leave parts of a recycled buffer
        // untouched, which would make a damaged picture depend on what was decoded before it.
        let reports_gaps = matches!(
            stream.codec,
            "h264" | "hevc" | "vp8" | "vp9" | "mpeg1video" | "mpeg2video" | "mpeg4"
        );
        let shared = Arc::new(Shared {
            allocator: matches!(stream.codec, "h264" | "hevc" | "vp8" | "vp9").then_some(allocator),
            canaries: matches!(stream.codec, "hevc" | "vp8").then(Canaries::default),
            clear_buffers: settings.tolerant || !reports_gaps,
            concealed: AtomicBool::new(false),
        });
        let packet = Packet::new()?;
        // SAFETY: `codec` is a static description.
        let raw = NonNull::new(unsafe { sys::avcodec_alloc_context3(codec) });
        let mut decoder = Self {
            raw: raw.ok_or(Error::OUT_OF_MEMORY)?,
            packet,
            shared,
            has_threads: settings.threads > 1,
        };
        // SAFETY: the context is not open yet, and `shared` is dropped after it.
        unsafe {
            Error::check(sys::avcodec_parameters_to_context(
                decoder.raw.as_ptr(),
                stream.parameters.raw(),
            ))?;
            let context = decoder.raw.as_mut();
            context.opaque = Arc::as_ptr(&decoder.shared).cast_mut().cast();
            configure(context, stream.codec, settings);
            Error::check(sys::avcodec_open2(
                decoder.raw.as_ptr(),
                codec,
                ptr::null_mut(),
            ))?;
        }
        Ok(decoder)
    }

    /// Decodes one packet and appends the pictures that are ready, which carry their own packet's
    /// tag. An error means damage in this packet or, with threads, an earlier one.
    pub fn decode(
        &mut self,
        data: &[u8],
        tag: u64,
        claims_key: bool,
        side_data: &[&SideData],
        pictures: &mut VecDeque<Picture>,
    ) -> Result<(), Error> {
        // An empty packet would start draining.
        if data.is_empty() {
            return Ok(());
        }
        let packet = self.packet.as_ptr();
        let size = c_int::try_from(data.len()).map_err(|_| Error::INVALID_DATA)?;
        // SAFETY: the packet is owned here, and each copy fills an allocation of its own size.
        unsafe {
            sys::av_packet_unref(packet);
            Error::check(sys::av_new_packet(packet, size))?;
            (*packet)
                .data
                .copy_from_nonoverlapping(data.as_ptr(), data.len());
            (*packet).pts = tag as i64;
            // A few decoders, PNG's among them, go by the container's flag.
            (*packet).flags = if claims_key { sys::AV_PKT_FLAG_KEY } else { 0 };
            for item in side_data {
                let copy = sys::av_packet_new_side_data(packet, item.kind.raw(), item.bytes.len());
                if copy.is_null() {
                    return Err(Error::OUT_OF_MEMORY);
                }
                copy.copy_from_nonoverlapping(item.bytes.as_ptr(), item.bytes.len());
            }
        }
        self.send(packet, pictures)
    }

    /// Appends the pictures still held back. Only [`reset`](Self::reset) may follow.
    pub fn drain(&mut self, pictures: &mut VecDeque<Picture>) -> Result<(), Error> {
        self.send(ptr::null(), pictures)
    }

    /// Forgets all pictures. Parameter sets and other lasting state stay.
    pub fn reset(&mut self) {
        // SAFETY: the context is open.
        unsafe { sys::avcodec_flush_buffers(self.raw.as_ptr()) };
        // SAFETY: flushing has parked the codec's threads.
        unsafe { self.check_all_canaries() };
        self.take_concealed();
    }

    /// Whether a picture was concealed or left unfinished since the last call, even one not given
    /// out yet.
    pub fn take_concealed(&mut self) -> bool {
        self.shared.concealed.swap(false, Ordering::AcqRel)
    }

    /// The codec that the packets so far prove to be. MPEG-1 and MPEG-2 share a decoder, and
    /// containers mix them up.
    pub fn codec(&self) -> &'static str {
        // SAFETY: the context is open, and the function returns a static string.
        unsafe { static_name(sys::avcodec_get_name(self.raw.as_ref().codec_id)) }.unwrap_or("none")
    }

    /// The frame rate that the packets so far announce.
    pub fn frame_rate(&self) -> Option<(u32, u32)> {
        // SAFETY: the context is open, and the codec's threads work on their own copies.
        fraction(unsafe { self.raw.as_ref() }.framerate)
    }

    fn send(
        &mut self,
        packet: *const sys::AVPacket,
        pictures: &mut VecDeque<Picture>,
    ) -> Result<(), Error> {
        let mut outcome = Ok(());
        for _ in 0..MOST_ERRORS_IN_A_ROW {
            // SAFETY: the context is open, and the packet is null or valid.
            let sent = Error::check(unsafe { sys::avcodec_send_packet(self.raw.as_ptr(), packet) });
            let received = self.receive_all(pictures);
            if sent.is_err_and(Error::is_try_again) {
                outcome = outcome.and(received);
            } else {
                if !self.has_threads {
                    // SAFETY: without threads, decoding happens only within FFmpeg's calls.
                    unsafe { self.check_all_canaries() };
                }
                return outcome.and(sent).and(received);
            }
        }
        Err(Error::INVALID_DATA)
    }

    /// # Safety
    /// No thread is decoding.
    unsafe fn check_all_canaries(&self) {
        let Some(canaries) = &self.shared.canaries else {
            return;
        };
        // SAFETY: the caller's promise.
        if unsafe { canaries.any_unfinished() } {
            self.shared.note_concealment();
        }
    }

    fn receive_all(&mut self, pictures: &mut VecDeque<Picture>) -> Result<(), Error> {
        let (mut outcome, mut errors) = (Ok(()), 0);
        while errors < MOST_ERRORS_IN_A_ROW {
            let frame = Frame::new()?;
            // SAFETY: the context is open and the frame is empty.
            match Error::check(unsafe {
                sys::avcodec_receive_frame(self.raw.as_ptr(), frame.as_ptr())
            }) {
                Ok(_) => {
                    let picture = Picture::new(frame);
                    if self
                        .shared
                        .canaries
                        .as_ref()
                        .is_some_and(|marks| marks.any_unfinished_up_to(&picture))
                    {
                        self.shared.note_concealment();
                    }
                    pictures.push_back(picture);
                }
                Err(error) if error == Error::END || error.is_try_again() => break,
                Err(error) => {
                    outcome = outcome.and(Err(error));
                    errors += 1;
                }
            }
        }
        outcome
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // SAFETY: owned here. This joins the codec's threads before `shared` goes.
        unsafe { sys::avcodec_free_context(&mut self.raw.as_ptr()) }
    }
}

fn find(stream: &Stream) -> *const sys::AVCodec {
    // SAFETY: both look-ups return null or a static description.
    unsafe {
        match stream.codec {
            // FFmpeg's own AV1 decoder needs hardware, and pruning is proved against dav1d.
            "av1" => sys::avcodec_find_decoder_by_name(c"libdav1d".as_ptr()),
            _ => sys::avcodec_find_decoder(stream.parameters.raw().codec_id),
        }
    }
}

fn configure(context: &mut sys::AVCodecContext, codec: &str, settings: DecoderSettings) {
    context.thread_count = settings.threads.clamp(1, 64) as c_int;
    // Slice threads switch concealment off, and with it the report of missing slices.
    context.thread_type = sys::FF_THREAD_FRAME;
    // FFmpeg counts the padding too, so the exact limit is left to the caller.
    let padded = settings
        .max_pixels
        .saturating_add(settings.max_pixels / 4 + (1 << 16));
    context.max_pixels = padded.min(c_int::MAX as u64) as i64;
    context.get_buffer2 = Some(get_buffer);
    #[cfg(not(ffmpeg_6_0))]
    {
        context.thread_safe_callbacks = 1;
    }
    match codec {
        // Left to guess the reorder depth, the decoder drops the frames that prove it wrong, and
        // which those are depends on where it started.
        "h264" => {
            context.strict_std_compliance = sys::FF_COMPLIANCE_STRICT;
            // After a recovery point, frames that are still held at the drain would be withheld.
            if settings.mid_stream {
                context.flags2 |= sys::AV_CODEC_FLAG2_SHOW_ALL;
            }
        }
        // These swallow a broken slice unless told otherwise.
        "hevc" | "mpeg1video" | "mpeg2video" if !settings.tolerant => {
            context.err_recognition |= sys::AV_EF_EXPLODE;
        }
        _ => {}
    }
}

unsafe extern "C" fn get_buffer(
    context: *mut sys::AVCodecContext,
    frame: *mut sys::AVFrame,
    flags: c_int,
) -> c_int {
    // SAFETY: FFmpeg passes one of our contexts, whose `opaque` is its `Shared`. The buffers have
    // just been handed to this frame, so nothing else uses them.
    unsafe {
        let shared = &*(*context).opaque.cast::<Shared>();
        if shared
            .allocator
            .as_ref()
            .and_then(|own| own.allocate(context, &mut *frame))
            .is_none()
        {
            let code = sys::avcodec_default_get_buffer2(context, frame, flags);
            if code < 0 {
                return code;
            }
        }
        if shared.clear_buffers {
            for buffer in (*frame).buf.iter().filter_map(|buffer| buffer.as_ref()) {
                buffer.data.write_bytes(0, buffer.size);
            }
        }
        if let Some(canaries) = &shared.canaries {
            canaries.mark(&*frame);
        }
        0
    }
}

/// # Safety
/// `context` is a live codec context, of this crate or of any other library in the process.
pub(crate) unsafe fn note_concealment(context: *const sys::AVCodecContext) {
    let ours: unsafe extern "C" fn(_, _, _) -> _ = get_buffer;
    // SAFETY: only our contexts have our callback, and their `opaque` is their `Shared`.
    unsafe {
        if (*context)
            .get_buffer2
            .is_some_and(|theirs| ptr::fn_addr_eq(theirs, ours))
        {
            (*(*context).opaque.cast::<Shared>()).note_concealment();
        }
    }
}
