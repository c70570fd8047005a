//! Turns packets into pictures.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::allocator::{Allocator, warm_heap};
use crate::callbacks::{Shared, get_buffer};
use crate::canary::Canaries;
use crate::picture::Frame;
use crate::{Error, Packet, Picture, SideData, Stream, fork, fraction, log, static_name, sys};

/// A decoder that fails this often in a row without taking input or giving output is stuck.
const MOST_ERRORS_IN_A_ROW: usize = 128;

/// How to set a decoder up.
#[derive(Clone, Default)]
pub struct DecoderSettings {
    /// The codec's own threads; with 1 it works on the calling thread.
    pub threads: usize,
    /// They work on the slices of one picture, and not each on a picture.
    pub threads_share_picture: bool,
    /// Larger pictures are refused before they are allocated.
    pub max_pixels: u64,
    /// Gives the pictures in place of FFmpeg. The codec's pictures must be plain planes.
    pub allocator: Option<Arc<Allocator>>,
    /// Zeroes each new picture, so that a part left unwritten does not show an earlier one.
    pub clears_buffers: bool,
    /// Marks each new picture, to notice when the decoder stops before its end.
    pub marks_buffers: bool,
    /// Fails at a broken slice.
    pub refuses_errors: bool,
    /// The encoder's bugs to imitate, as `FF_BUG_*` flags. Without them the decoder guesses.
    pub workarounds: Option<u32>,
    /// Holds back as many frames as the stream's level allows. Left to guess, H.264's decoder drops
    /// the frames that prove it wrong, and which those are depends on where it started.
    pub holds_full_depth: bool,
    /// Shows the frames after a recovery point that would be withheld at the drain.
    pub shows_all: bool,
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
    /// A packet that gives more pictures than this is left unfinished after the next.
    pub const MOST_PICTURES: usize = 64;

    /// Whether this FFmpeg can decode the stream.
    pub fn supports(stream: &Stream) -> bool {
        !find(stream).is_null()
    }

    /// Opens a fresh decoder.
    pub fn open(stream: &Stream, settings: DecoderSettings) -> Result<Self, Error> {
        let _guard = fork::delay();
        log::install();
        warm_heap();
        let codec = find(stream);
        if codec.is_null() {
            return Err(Error(sys::AVERROR_DECODER_NOT_FOUND));
        }
        let shared = Arc::new(Shared {
            allocator: settings.allocator.clone(),
            canaries: settings.marks_buffers.then(Canaries::default),
            clear_buffers: settings.clears_buffers,
            concealed: AtomicBool::new(false),
            inherited: AtomicBool::new(false),
        });
        let packet = Packet::new()?;
        // SAFETY: `codec` is a static description.
        let raw = NonNull::new(unsafe { sys::avcodec_alloc_context3(codec) });
        let mut decoder = Self {
            raw: raw.ok_or(Error::OUT_OF_MEMORY)?,
            packet,
            shared,
            has_threads: false,
        };
        // SAFETY: the context is not open yet, and `shared` is dropped after it.
        unsafe {
            Error::check(sys::avcodec_parameters_to_context(
                decoder.raw.as_ptr(),
                stream.parameters.raw(),
            ))?;
            let context = decoder.raw.as_mut();
            context.opaque = Arc::as_ptr(&decoder.shared).cast_mut().cast();
            configure(context, &settings);
            Error::check(sys::avcodec_open2(
                decoder.raw.as_ptr(),
                codec,
                ptr::null_mut(),
            ))?;
            let threaded = sys::AV_CODEC_CAP_FRAME_THREADS | sys::AV_CODEC_CAP_OTHER_THREADS;
            decoder.has_threads =
                settings.threads > 1 && (*codec).capabilities & threaded as c_int != 0;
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
        side_data: &[SideData],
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

    /// Whether pictures are decoded outside the calls.
    pub fn has_threads(&self) -> bool {
        self.has_threads
    }

    /// Appends the pictures still held back. Only [`reset`](Self::reset) may follow.
    pub fn drain(&mut self, pictures: &mut VecDeque<Picture>) -> Result<(), Error> {
        self.send(ptr::null(), pictures)
    }

    /// Forgets all pictures. Parameter sets and other lasting state stay.
    pub fn reset(&mut self) {
        let _guard = fork::delay();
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

    /// Whether a keyframe since the last call has left state from before it in place.
    pub fn take_inherited(&mut self) -> bool {
        self.shared.inherited.swap(false, Ordering::AcqRel)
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
        let _guard = fork::delay();
        // Draining gives only what the codec's threads and its reordering hold.
        let room = if packet.is_null() { 4 } else { 1 } * Self::MOST_PICTURES;
        let (mut outcome, most) = (Ok(()), pictures.len() + room);
        for _ in 0..MOST_ERRORS_IN_A_ROW {
            // SAFETY: the context is open, and the packet is null or valid.
            let sent = Error::check(unsafe { sys::avcodec_send_packet(self.raw.as_ptr(), packet) });
            let received = self.receive_all(pictures, most);
            if sent.is_err_and(Error::is_try_again) {
                outcome = outcome.and(received);
            } else {
                if !self.has_threads {
                    // SAFETY: without threads, decoding happens only within FFmpeg's calls.
                    unsafe { self.check_all_canaries() };
                }
                // dav1d's threads report some damage as a lack of memory. One thread tells them apart.
                return outcome.and(sent).and(received).map_err(|error| {
                    match self.has_threads && error.is_out_of_memory() {
                        true => Error::INVALID_DATA,
                        false => error,
                    }
                });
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

    fn receive_all(&mut self, pictures: &mut VecDeque<Picture>, most: usize) -> Result<(), Error> {
        let (mut outcome, mut errors) = (Ok(()), 0);
        while errors < MOST_ERRORS_IN_A_ROW && pictures.len() <= most {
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
        let _guard = fork::delay();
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

fn configure(context: &mut sys::AVCodecContext, settings: &DecoderSettings) {
    context.thread_count = settings.threads.clamp(1, 64) as c_int;
    // In most codecs, slice threads switch concealment off, and with it the report of missing slices.
    context.thread_type = match settings.threads_share_picture {
        true => sys::FF_THREAD_SLICE,
        false => sys::FF_THREAD_FRAME,
    };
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
    // Otherwise a crop on the left is rounded down to keep the rows aligned.
    context.flags |= sys::AV_CODEC_FLAG_UNALIGNED as c_int;
    if settings.holds_full_depth {
        context.strict_std_compliance = sys::FF_COMPLIANCE_STRICT;
    }
    if settings.shows_all {
        context.flags2 |= sys::AV_CODEC_FLAG2_SHOW_ALL;
    }
    if let Some(flags) = settings.workarounds {
        context.workaround_bugs = flags as c_int;
    }
    if settings.refuses_errors {
        context.err_recognition |= sys::AV_EF_EXPLODE;
    }
}
