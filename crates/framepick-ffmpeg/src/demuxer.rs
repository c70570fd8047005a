//! Splits a container into packets, without touching any other file or address.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::{self, NonNull};

use crate::input::IoContext;
use crate::{Error, Input, InputFormat, Packet, Stream, fork, slice_or_empty, sys};

const NOTHING: &CStr = c"none";

/// A row of the seek table that the container has for a stream.
#[derive(Clone, Copy, Debug)]
pub struct TableEntry {
    /// The offset in the file.
    pub position: i64,
    /// The time in ticks; the decode time in MP4.
    pub time: i64,
    /// The size in bytes, where the container tells.
    pub size: u32,
    /// Whether the container calls it a keyframe.
    pub claims_key: bool,
    /// Whether an edit list hides its frame.
    pub is_hidden: bool,
}

/// An open container.
pub struct Demuxer<I> {
    raw: NonNull<sys::AVFormatContext>,
    packet: Packet,
    format: InputFormat,
    io: IoContext<I>,
}

// SAFETY: a format context has no tie to a thread, and the input is `Send`.
unsafe impl<I: Send> Send for Demuxer<I> {}

impl<I: Input> Demuxer<I> {
    /// Recognises the format from the content and reads its header. Nothing is decoded.
    pub fn open(mut input: I) -> Result<Self, Error> {
        let format = InputFormat::recognise(&mut input)?;
        Self::open_as(input, format)
    }

    /// Reads the header of a format that is known already.
    pub fn open_as(input: I, format: InputFormat) -> Result<Self, Error> {
        let _guard = fork::delay();
        let (mut io, packet) = (IoContext::new(input)?, Packet::new()?);
        // SAFETY: the I/O context outlives the format context, which a failed opening frees.
        let raw = unsafe {
            let mut raw = sys::avformat_alloc_context();
            let context = raw.as_mut().ok_or(Error::OUT_OF_MEMORY)?;
            context.pb = io.as_ptr();
            context.flags |= format.flags;
            context.io_open = Some(refuse_to_open);
            context.format_whitelist = sys::av_strdup(InputFormat::ALLOWED.as_ptr());
            context.protocol_whitelist = sys::av_strdup(NOTHING.as_ptr());
            context.codec_whitelist = sys::av_strdup(NOTHING.as_ptr());
            let lists = [
                context.format_whitelist,
                context.protocol_whitelist,
                context.codec_whitelist,
            ];
            if lists.iter().any(|list| list.is_null()) {
                sys::avformat_free_context(raw);
                return Err(Error::OUT_OF_MEMORY);
            }
            let code =
                sys::avformat_open_input(&mut raw, c"".as_ptr(), format.raw, ptr::null_mut());
            if let Err(error) = Error::check(code) {
                io.resume_panic();
                return Err(error);
            }
            NonNull::new(raw).ok_or(Error::OUT_OF_MEMORY)?
        };
        let mut demuxer = Self {
            raw,
            packet,
            format,
            io,
        };
        demuxer.io.resume_panic();
        demuxer.raw_mut().flags |= match demuxer.format() {
            // These frame their packets themselves, so a parser would only cost time.
            "mov" | "matroska" => sys::AVFMT_FLAG_NOPARSE | sys::AVFMT_FLAG_NOFILLIN,
            // Its list of keyframes is allocated at whatever length it claims, and bisection
            // finds them as well.
            "flv" | "live_flv" => sys::AVFMT_FLAG_IGNIDX | sys::AVFMT_FLAG_NOFILLIN,
            // These give durations or stamp pages, and leave packets' times to FFmpeg's filling.
            "ogg" | "gif" | "apng" | "flic" | "swf" | "nsv" | "webp_anim" => 0,
            // FFmpeg's guesses at missing times would pass for facts.
            _ => sys::AVFMT_FLAG_NOFILLIN,
        };
        if demuxer.format() == "jpeg_pipe" {
            // Left alone, its first read takes the whole file.
            let (own, name) = (demuxer.raw().priv_data, c"frame_size".as_ptr());
            // SAFETY: this demuxer's private data has options, and is owned by the context.
            Error::check(unsafe { sys::av_opt_set_int(own, name, 32 << 10, 0) })?;
        }
        Ok(demuxer)
    }

    pub(crate) fn raw(&self) -> &sys::AVFormatContext {
        // SAFETY: owned, and changed only through `&mut self`.
        unsafe { self.raw.as_ref() }
    }

    pub(crate) fn raw_mut(&mut self) -> &mut sys::AVFormatContext {
        // SAFETY: owned here.
        unsafe { self.raw.as_mut() }
    }

    pub(crate) fn raw_streams(&self) -> &[*mut sys::AVStream] {
        // SAFETY: the context owns this array.
        unsafe { slice_or_empty(self.raw().streams, self.raw().nb_streams as usize) }
    }

    /// The input.
    pub fn input(&mut self) -> &mut I {
        self.io.input()
    }

    /// FFmpeg's first name for the format; `mov` stands for MP4 too.
    pub fn format(&self) -> &'static str {
        self.format.name()
    }

    /// The offset up to which the input has been consumed.
    pub fn position(&self) -> u64 {
        // SAFETY: the I/O context is open, and a seek by nothing only reports.
        unsafe { sys::avio_seek(self.io.as_ptr(), 0, 1) }.max(0) as u64
    }

    /// Drops the bytes that were read ahead, for an input that will now give other ones.
    pub fn forget_buffer(&mut self) {
        // SAFETY: the I/O context is open, and for reading.
        unsafe { sys::avio_flush(self.io.as_ptr()) }
    }

    /// Whether streams and their codecs become known only as packets are read.
    pub fn lacks_header(&self) -> bool {
        self.raw().ctx_flags & sys::AVFMTCTX_NOHEADER != 0
    }

    /// The length of the whole file in seconds, if it is known.
    pub fn duration(&self) -> Option<f64> {
        let duration = self.raw().duration;
        (duration > 0).then(|| duration as f64 / f64::from(sys::AV_TIME_BASE))
    }

    /// The streams known so far.
    pub fn streams(&self) -> Result<Vec<Stream>, Error> {
        // SAFETY: each stream belongs to this open context.
        self.raw_streams()
            .iter()
            .map(|&stream| unsafe { Stream::copy(&*stream) })
            .collect()
    }

    /// The value of one of a stream's tags.
    pub fn tag(&self, number: usize, name: &CStr) -> Option<&str> {
        let stream = *self.raw_streams().get(number)?;
        // SAFETY: the stream owns its tags, which change only through `&mut self`.
        unsafe {
            let tag = sys::av_dict_get((*stream).metadata, name.as_ptr(), ptr::null(), 0);
            CStr::from_ptr(tag.as_ref()?.value).to_str().ok()
        }
    }

    /// Gives a stream the configuration that its container lacks.
    pub fn set_extradata(&mut self, number: usize, bytes: &[u8]) -> Result<(), Error> {
        let stream = *self.raw_streams().get(number).ok_or(Error::INVALID_DATA)?;
        let size = c_int::try_from(bytes.len()).map_err(|_| Error::INVALID_DATA)?;
        // SAFETY: the stream's parameters own their extradata, which must be padded with zeros.
        unsafe {
            let padded = bytes.len() + sys::AV_INPUT_BUFFER_PADDING_SIZE as usize;
            let copy = NonNull::new(sys::av_mallocz(padded).cast::<u8>());
            let copy = copy.ok_or(Error::OUT_OF_MEMORY)?.as_ptr();
            copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            let parameters = &mut *(*stream).codecpar;
            sys::av_free(parameters.extradata.cast());
            (parameters.extradata, parameters.extradata_size) = (copy, size);
        }
        Ok(())
    }

    /// Stops reading the other streams.
    pub fn select(&mut self, number: usize) {
        for (_, &stream) in self
            .raw_streams()
            .iter()
            .enumerate()
            .filter(|&(at, _)| at != number)
        {
            // SAFETY: the stream belongs to this context, which is borrowed mutably.
            unsafe { (*stream).discard = sys::AVDiscard::ALL };
        }
    }

    fn rows(&self, number: usize) -> &[sys::AVIndexEntry] {
        self.raw_streams().get(number).map_or(&[], |&stream| {
            // SAFETY: the entries form one array, which changes only through `&mut self`.
            unsafe {
                let count = sys::avformat_index_get_entries_count(stream).max(0) as usize;
                slice_or_empty(sys::avformat_index_get_entry(stream, 0), count)
            }
        })
    }

    /// The stream's seek table: every sample in MP4, the cues in Matroska.
    pub fn table(&self, number: usize) -> impl ExactSizeIterator<Item = TableEntry> {
        self.rows(number).iter().map(|entry| TableEntry {
            position: entry.pos,
            time: entry.timestamp,
            size: size_in(entry),
            claims_key: entry.flags() & sys::AVINDEX_KEYFRAME != 0,
            is_hidden: entry.flags() & sys::AVINDEX_DISCARD_FRAME != 0,
        })
    }

    /// Reads the next packet of any stream and returns that stream's number, or `None` at the end.
    pub fn advance(&mut self) -> Result<Option<usize>, Error> {
        let _guard = fork::delay();
        // SAFETY: the context is open and the packet is owned here.
        let code = self.allowing_new_sound_format(|demuxer| unsafe {
            sys::av_packet_unref(demuxer.packet.as_ptr());
            sys::av_read_frame(demuxer.raw.as_ptr(), demuxer.packet.as_ptr())
        });
        self.io.resume_panic();
        match Error::check(code) {
            Ok(_) => Ok(Some(self.packet.raw().stream_index as usize)),
            Err(Error::END) => Ok(None),
            Err(Error::OUT_OF_MEMORY) if self.has_met_negative_size() => Err(Error::INVALID_DATA),
            Err(error) => Err(error),
        }
    }

    /// FFmpeg takes a vast size for a negative one, and then reports that memory ran out.
    fn has_met_negative_size(&mut self) -> bool {
        let position = self.position();
        if self.format() == "ivf" {
            // The size begins the header of 12 bytes that has just been read.
            let mut top = [0];
            return self
                .input()
                .read_at(position.saturating_sub(9), &mut top)
                .is_some()
                && top[0] >= 0x80;
        }
        let mut rows = (0..self.raw_streams().len()).flat_map(|number| self.rows(number));
        // The field has 30 bits, one of them the sign.
        rows.any(|row| size_in(row) >= 1 << 29 && row.pos as u64 == position)
    }

    /// The packet that [`advance`](Self::advance) read last, and the input.
    pub fn packet(&mut self) -> (&Packet, &mut I) {
        (&self.packet, self.io.input())
    }

    /// Goes on reading from a byte offset.
    pub fn seek_to_byte(&mut self, offset: u64) -> Result<(), Error> {
        self.seek(-1, offset as i64, sys::AVSEEK_FLAG_BYTE)
    }

    /// Goes on reading from near a time, in ticks. Some formats land late.
    pub fn seek_to_time(&mut self, number: usize, time: i64) -> Result<(), Error> {
        if number >= self.raw_streams().len() {
            return Err(Error::INVALID_DATA);
        }
        self.seek(number as c_int, time, sys::AVSEEK_FLAG_BACKWARD)
    }

    fn seek(&mut self, stream: c_int, target: i64, flags: c_int) -> Result<(), Error> {
        let _guard = fork::delay();
        // SAFETY: the context is open, and the stream is -1 or one of its own.
        let code = unsafe { sys::av_seek_frame(self.raw.as_ptr(), stream, target, flags) };
        self.io.resume_panic();
        Error::check(code).map(drop)
    }
}

impl<I> Drop for Demuxer<I> {
    fn drop(&mut self) {
        // SAFETY: owned here. The I/O context is a field, so it is freed afterwards.
        unsafe { sys::avformat_close_input(&mut self.raw.as_ptr()) }
    }
}

unsafe extern "C" fn refuse_to_open(
    _: *mut sys::AVFormatContext,
    _: *mut *mut sys::AVIOContext,
    _: *const c_char,
    _: c_int,
    _: *mut *mut sys::AVDictionary,
) -> c_int {
    sys::AVERROR_PROTOCOL_NOT_FOUND
}

/// The field of 30 bits beside the two flags. bindgen's accessor would gather it bit by bit.
fn size_in(row: &sys::AVIndexEntry) -> u32 {
    // SAFETY: the bit fields are stored as four plain bytes.
    let word: u32 = unsafe { std::mem::transmute(row._bitfield_1) };
    let size = match cfg!(target_endian = "little") {
        true => word >> 2,
        false => word << 2 >> 2,
    };
    debug_assert_eq!(size, row.size() as u32 & u32::MAX >> 2);
    size
}

#[cfg(test)]
mod tests {
    use std::panic::{catch_unwind, resume_unwind};

    use super::*;

    /// An endless raw video whose reads panic from this offset on.
    struct PanicsFrom(u64);

    impl Input for PanicsFrom {
        fn size(&self) -> u64 {
            1 << 30
        }

        fn read_at(&mut self, offset: u64, into: &mut [u8]) -> Option<usize> {
            assert!(into.iter().all(|&byte| byte == 0), "not cleared");
            if offset >= self.0 {
                resume_unwind(Box::new(self.0));
            }
            into.fill(1);
            if offset == 0 {
                let header = b"YUV4MPEG2 W2000 H2000 F25:1 Cmono\nFRAME\n";
                into[..header.len()].copy_from_slice(header);
            }
            Some(into.len())
        }
    }

    #[test]
    fn an_inputs_panic_reaches_the_caller() {
        for offset in [0, 2_000_000] {
            let read = || Demuxer::open(PanicsFrom(offset))?.advance();
            let panic = catch_unwind(read).unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&offset));
        }
    }
}
