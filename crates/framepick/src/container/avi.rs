//! Whether an AVI's index can stand in for reading the file.
//!
//! It can if the chunks that it lists, and what lies between them, account for every byte. Every
//! demuxer then follows the index too, so a chunk whose header is damaged keeps its place.

use std::collections::HashMap;
use std::ops::Range;

use framepick_bitstream::Codec;
use framepick_ffmpeg::{Demuxer, Stream, TableEntry};

use super::Reader;
use crate::control::Control;
use crate::error::Result;
use crate::source::Bytes;

pub(crate) const CHUNK_HEADER: u64 = 8;
const LIST_HEADER: u64 = 12;
/// How many of the listed chunks have their headers compared with the index.
const SPOT_CHECKS: usize = 4;
const WINDOW_BYTES: u64 = 1 << 10;
/// A server sends about this much in the time of one request.
const BYTES_A_REQUEST: u64 = 1 << 20;
const FREE_REQUESTS: u64 = 16;

/// For the codecs in which every chunk is one frame, shown in the order stored.
pub(super) fn can_follow_index(
    demuxer: &Demuxer<Reader>,
    stream: &Stream,
    bytes: &dyn Bytes,
    control: &Control,
) -> Result<bool> {
    let codec = Codec::from_ffmpeg_name(stream.codec);
    let is_intra = matches!(
        codec,
        Codec::IntraOnly | Codec::Mjpeg | Codec::Png | Codec::Ffv1
    );
    // DV may hold its sound inside its chunks, and then lacks a header.
    if demuxer.format() != "avi" || !is_intra || demuxer.lacks_header() {
        return Ok(false);
    }
    let streams = 0..demuxer.streams()?.len();
    let tables: Vec<Vec<_>> = streams
        .map(|number| demuxer.table(number).collect())
        .collect();
    // Some indexes list a change of palette as if it were a frame.
    let has_one_size = tables[stream.number].is_sorted_by(|a, b| a.size == b.size);
    Ok((has_one_size || stream.codec != "rawvideo")
        && index_is_whole(bytes, &tables, stream.number, control)?)
}

/// `tables` has each stream's index, as FFmpeg read it.
fn index_is_whole(
    bytes: &dyn Bytes,
    tables: &[Vec<TableEntry>],
    video: usize,
    control: &Control,
) -> Result<bool> {
    let (frames, mut chunks) = (&tables[video], Chunks::new(bytes, video, control));
    let is_inside = |entry: &TableEntry| entry.position >= 0 && span(entry).end <= bytes.len() + 1;
    let Some(smallest) = frames.iter().map(|entry| u64::from(entry.size)).min() else {
        return Ok(false);
    };
    if !tables.iter().flatten().all(is_inside)
        || !frames.is_sorted_by(|a, b| a.position < b.position)
        || !chunks.have_their_headers(frames)?
    {
        return Ok(false);
    }
    let mut listed: Vec<_> = (0..)
        .zip(tables)
        .flat_map(|(stream, table)| table.iter().map(move |entry| (entry, stream == video)))
        .collect();
    listed.sort_by_key(|(entry, _)| entry.position);
    // Padding repeats, and a gap too short for a frame is taken to be like the last of its length.
    let mut dropped_in = HashMap::new();
    let (mut end, mut next_time) = (0, None);
    for (entry, is_frame) in listed {
        let gap = end..span(entry).start;
        let Some(len) = gap.end.checked_sub(gap.start) else {
            return Ok(false);
        };
        let known = dropped_in.get(&len).filter(|_| len < smallest).copied();
        let Some(dropped) =
            known.map_or_else(|| chunks.dropped_frames(gap), |known| Ok(Some(known)))?
        else {
            return Ok(false);
        };
        dropped_in.insert(len, dropped);
        next_time = next_time.map(|time: i64| time.saturating_add(dropped));
        if is_frame
            && next_time
                .replace(entry.time.saturating_add(1))
                .is_some_and(|time| time != entry.time)
        {
            return Ok(false);
        }
        end = span(entry).end;
    }
    Ok(chunks.dropped_frames(end..bytes.len())?.is_some())
}

/// With the header and the padding.
fn span(entry: &TableEntry) -> Range<u64> {
    let start = entry.position as u64;
    start..start + CHUNK_HEADER + u64::from(entry.size).next_multiple_of(2)
}

struct Header {
    tag: [u8; 4],
    size: u32,
    /// A list's own kind.
    form: [u8; 4],
    end: u64,
}

struct Chunks<'a> {
    bytes: &'a dyn Bytes,
    control: &'a Control,
    /// How the video's tags begin.
    digits: String,
    window: (u64, Vec<u8>),
    reads_left: u64,
    riff_end: u64,
}

impl<'a> Chunks<'a> {
    fn new(bytes: &'a dyn Bytes, video: usize, control: &'a Control) -> Self {
        Self {
            bytes,
            control,
            digits: format!("{video:02}"),
            window: (0, Vec::new()),
            reads_left: match bytes.is_remote() {
                true => FREE_REQUESTS + bytes.len() / BYTES_A_REQUEST,
                false => u64::MAX,
            },
            riff_end: u64::MAX,
        }
    }

    /// `None` at the end of the file, and once reading it all would have been quicker.
    fn header(&mut self, at: u64) -> Result<Option<Header>> {
        let (start, window) = &mut self.window;
        if at < *start || at + LIST_HEADER > *start + window.len() as u64 {
            if at + CHUNK_HEADER > self.bytes.len() || self.reads_left == 0 {
                return Ok(None);
            }
            self.control.check()?;
            self.reads_left -= 1;
            *start = at;
            window.resize(WINDOW_BYTES.min(self.bytes.len() - at) as usize, 0);
            self.bytes.read_at(at, window, self.control)?;
        }
        let words = window[(at - *start) as usize..].as_chunks::<4>().0;
        let size = u32::from_le_bytes(words[1]);
        Ok(Some(Header {
            tag: words[0],
            size,
            form: words.get(2).copied().unwrap_or_default(),
            end: at + CHUNK_HEADER + u64::from(size),
        }))
    }

    fn have_their_headers(&mut self, frames: &[TableEntry]) -> Result<bool> {
        let spots =
            (0..SPOT_CHECKS).map(|nth| &frames[(frames.len() - 1) * nth / (SPOT_CHECKS - 1)]);
        let windows = spots
            .clone()
            .map(|entry| span(entry).start..span(entry).start + WINDOW_BYTES);
        let _fetching = self.bytes.prefetch(windows.collect(), self.control);
        for entry in spots {
            let is_right = self.header(span(entry).start)?.is_some_and(|header| {
                header.tag.starts_with(self.digits.as_bytes())
                    && header.size == entry.size
                    && header.end <= self.bytes.len()
            });
            if !is_right {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How many empty video chunks `gap` holds. `None` if it holds any other, or is not chunks.
    fn dropped_frames(&mut self, gap: Range<u64>) -> Result<Option<i64>> {
        let (mut at, mut dropped) = (gap.start, 0);
        while at < gap.end {
            let header = self.header(at)?;
            let is_riff = header.as_ref().is_some_and(|header| &header.tag == b"RIFF");
            if gap.end == self.bytes.len() && at >= self.riff_end && !is_riff && self.reads_left > 0
            {
                // Cameras pad their files.
                return Ok(Some(dropped));
            }
            let Some(header) = header.filter(|header| header.tag.is_ascii() && header.tag[0] != 0)
            else {
                return Ok(None);
            };
            if header.tag.starts_with(self.digits.as_bytes()) && !header.tag.ends_with(b"ix") {
                if header.size > 0 {
                    return Ok(None);
                }
                dropped += 1;
            }
            if is_riff {
                self.riff_end = header.end;
            }
            let holds_media = &header.tag == b"LIST" && matches!(&header.form, b"movi" | b"rec ");
            at = match is_riff || holds_media {
                true => at + LIST_HEADER,
                false => header.end + u64::from(header.size % 2),
            };
        }
        Ok((at == gap.end || at == self.bytes.len() + 1).then_some(dropped))
    }
}
