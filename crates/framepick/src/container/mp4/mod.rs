//! The layout of an MP4 or QuickTime file. FFmpeg stays the authority on edit lists.

mod boxes;
pub(crate) mod fragments;
mod track;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use fragments::prefetch_fragments;
pub(crate) use track::{Sample, Track};

use super::reader::Block;
use crate::control::Control;
use crate::error::Result;
use crate::source::Bytes;

const FIRST_BOXES: [&[u8; 4]; 7] = [
    b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot",
];
const LARGEST_MOOV: u64 = 1 << 30;

pub(crate) struct Movie {
    /// The whole `moov` box.
    pub moov: Arc<Block>,
}

impl Movie {
    /// `None` for other formats, and for a file whose `moov` is missing.
    pub(crate) fn read(bytes: &dyn Bytes, control: &Control) -> Result<Option<Self>> {
        let mut start = 0;
        while let Some(header) = read_header(bytes, start, control)? {
            if start == 0 && !FIRST_BOXES.contains(&&header.kind) {
                break;
            }
            if &header.kind == b"moov" && header.len <= LARGEST_MOOV {
                let _fetching = bytes.prefetch(
                    std::iter::once(start..start + header.len).collect(),
                    control,
                );
                let mut data = vec![0; header.len as usize];
                bytes.read_at(start, &mut data, control)?;
                return Ok(Some(Self {
                    moov: Arc::new(Block { start, data }),
                }));
            }
            start += header.len;
        }
        Ok(None)
    }

    fn body(&self) -> &[u8] {
        boxes::find(&self.moov.data, &[b"moov"]).unwrap_or_default()
    }

    fn tracks(&self) -> impl Iterator<Item = Track<'_>> {
        boxes::children(self.body())
            .filter(|(kind, _)| kind == b"trak")
            .map(|(_, body)| Track(body))
    }

    pub(crate) fn track(&self, id: i32) -> Option<Track<'_>> {
        self.tracks()
            .find(|track| track.is_video() && track.id() == Some(id as u32))
    }

    pub(crate) fn most_video_samples(&self) -> u64 {
        self.tracks()
            .filter(Track::is_video)
            .map(|track| track.sample_count())
            .max()
            .unwrap_or(0)
    }

    pub(crate) fn last_duration(&self, id: i32) -> Option<i64> {
        self.track(id)
            .filter(|_| !self.is_fragmented())?
            .last_duration()
    }

    pub(crate) fn is_fragmented(&self) -> bool {
        boxes::find(self.body(), &[b"mvex"]).is_some()
    }
}

/// The bodies of the `mdat` boxes.
pub(crate) fn media_ranges(bytes: &dyn Bytes, control: &Control) -> Result<Vec<Range<u64>>> {
    let (mut start, mut ranges) = (0, Vec::new());
    while let Some(header) = read_header(bytes, start, control)? {
        if &header.kind == b"mdat" {
            ranges.push(start + header.header_len..start + header.len);
        }
        start += header.len;
    }
    Ok(ranges)
}

fn read_header(bytes: &dyn Bytes, start: u64, control: &Control) -> Result<Option<boxes::Header>> {
    control.check()?;
    let room = bytes.len() - start;
    let mut head = [0; 16];
    let head = &mut head[..room.min(16) as usize];
    bytes.read_at(start, head, control)?;
    Ok(boxes::header(head, room))
}
