//! Where a fragmented file says that its fragments are. Walking from box to box would wait for a
//! round trip at each. These are only hints, so a wrong one costs a download and nothing else.

use std::collections::VecDeque;
use std::ops::Range;

use super::boxes::{self, children, word};
use crate::control::Control;
use crate::error::Result;
use crate::source::Bytes;

/// Enough for the header of a fragment of several seconds.
const HEADER_BYTES: u64 = 8 << 10;
/// Enough for the small boxes that may precede the listed start.
const LEAD_BYTES: u64 = 256;
/// Fetching across a smaller gap costs less than another request.
const GAP_BYTES: u64 = 48 << 10;
const BATCH_BYTES: u64 = 8 << 20;
const LARGEST_LIST: u64 = 16 << 20;

/// Downloads the fragments' headers side by side, a batch or two ahead of a walk.
#[derive(Default)]
pub(super) struct Lookahead {
    waiting: VecDeque<Range<u64>>,
    /// Each batch on its way, and where it ends.
    fetching: VecDeque<(u64, Option<Box<dyn Send>>)>,
}

impl Lookahead {
    pub(super) fn new(bytes: &dyn Bytes, after_moov: u64, control: &Control) -> Result<Self> {
        let mut waiting = VecDeque::<Range<u64>>::new();
        if !bytes.is_remote() {
            return Ok(Self::default());
        }
        for start in fragment_starts(bytes, after_moov, control)? {
            let header = start.saturating_sub(LEAD_BYTES)..start.saturating_add(HEADER_BYTES);
            match waiting.back_mut() {
                Some(last) if header.start < last.end.saturating_add(GAP_BYTES) => {
                    if header.end - last.start <= BATCH_BYTES {
                        last.end = header.end;
                    } else {
                        let next = last.end..header.end;
                        waiting.push_back(next);
                    }
                }
                _ => waiting.push_back(header),
            }
        }
        Ok(Self {
            waiting,
            ..Self::default()
        })
    }

    /// The walk has come to `offset`.
    pub(super) fn reach(&mut self, offset: u64, bytes: &dyn Bytes, control: &Control) {
        self.fetching.retain(|&(end, _)| end > offset);
        while self.fetching.len() < 2 && !self.waiting.is_empty() {
            let (mut batch, mut len, mut end) = (Vec::new(), 0, 0);
            while len < BATCH_BYTES
                && let Some(range) = self.waiting.pop_front()
            {
                (len, end) = (len + range.end - range.start, range.end);
                batch.push(range);
            }
            self.fetching
                .push_back((end, bytes.prefetch(batch, control)));
        }
    }
}

/// Ascending, from a segment index after the `moov` or else from the list at the end of the file.
pub(crate) fn fragment_starts(
    bytes: &dyn Bytes,
    after_moov: u64,
    control: &Control,
) -> Result<Vec<u64>> {
    let mut starts = read_box(bytes, after_moov, b"sidx", control)?
        .and_then(|(body, end)| from_segment_index(&body, end))
        .unwrap_or_default();
    // Each fragment may have a segment index of its own.
    if let Some(last_word) = bytes.len().checked_sub(4).filter(|_| starts.len() <= 1) {
        let mut len = [0; 4];
        bytes.read_at(last_word, &mut len, control)?;
        let start = bytes.len().saturating_sub(u32::from_be_bytes(len).into());
        if let Some((body, _)) = read_box(bytes, start, b"mfra", control)? {
            let tracks = children(&body).filter(|(kind, _)| kind == b"tfra");
            starts.extend(
                tracks
                    .filter_map(|(_, track)| from_track_list(track))
                    .flatten(),
            );
        }
    }
    starts.retain(|&start| start < bytes.len());
    starts.sort_unstable();
    starts.dedup();
    Ok(starts)
}

/// The body and the end of the box at `start`, if it is of this kind.
fn read_box(
    bytes: &dyn Bytes,
    start: u64,
    kind: &[u8; 4],
    control: &Control,
) -> Result<Option<(Vec<u8>, u64)>> {
    let (room, mut head) = (bytes.len() - start, [0; 16]);
    let head = &mut head[..room.min(16) as usize];
    bytes.read_at(start, head, control)?;
    let header = boxes::header(head, room)
        .filter(|header| &header.kind == kind && header.len <= LARGEST_LIST);
    let Some(header) = header else {
        return Ok(None);
    };
    let mut body = vec![0; (header.len - header.header_len) as usize];
    bytes.read_at(start + header.header_len, &mut body, control)?;
    Ok(Some((body, start + header.len)))
}

/// The bytes in a time or an offset, which the box's version decides.
fn number_len(body: &[u8]) -> Option<usize> {
    Some(if *body.first()? == 0 { 4 } else { 8 })
}

fn number(bytes: &[u8], offset: usize, len: usize) -> Option<u64> {
    Some(
        bytes
            .get(offset..offset + len)?
            .iter()
            .fold(0, |value, &byte| value << 8 | u64::from(byte)),
    )
}

fn from_segment_index(body: &[u8], end: u64) -> Option<Vec<u64>> {
    let len = number_len(body)?;
    let mut next = end.checked_add(number(body, 12 + len, len)?)?;
    let start = |row: &[u8; 12]| {
        let after = next.checked_add((word(row, 0)? & 0x7fff_ffff).into())?;
        Some(std::mem::replace(&mut next, after))
    };
    body.get(16 + 2 * len..)?
        .as_chunks()
        .0
        .iter()
        .map(start)
        .collect()
}

fn from_track_list(body: &[u8]) -> Option<Vec<u64>> {
    let (len, widths) = (number_len(body)?, word(body, 8)? as usize);
    let row_len = 2 * len + 3 + (widths & 3) + (widths >> 2 & 3) + (widths >> 4 & 3);
    body.get(16..)?
        .chunks_exact(row_len)
        .map(|row| number(row, len, len))
        .collect()
}
