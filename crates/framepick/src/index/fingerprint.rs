//! Ties an index to its video's content, at the cost of a few small reads.

use std::ops::Range;

use xxhash_rust::xxh3::Xxh3;

use crate::control::Control;
use crate::error::Result;
use crate::source::Bytes;

// The saved format depends on these.
const WHOLE_UP_TO: u64 = 1 << 20;
const END_BYTES: u64 = 64 << 10;
const INNER_BYTES: u64 = 4 << 10;
const INNER_PIECES: u64 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fingerprint {
    pub size: u64,
    pub hash: u64,
}

impl Fingerprint {
    pub(crate) fn of(bytes: &dyn Bytes, control: &Control) -> Result<Self> {
        let size = bytes.len();
        let pieces = pieces(size);
        let _fetching = bytes.prefetch(pieces.clone(), control);
        let (mut hasher, mut buffer) = (Xxh3::new(), Vec::new());
        for piece in pieces {
            buffer.resize((piece.end - piece.start) as usize, 0);
            bytes.read_at(piece.start, &mut buffer, control)?;
            hasher.update(&buffer);
        }
        Ok(Self {
            size,
            hash: hasher.digest(),
        })
    }
}

fn pieces(size: u64) -> Vec<Range<u64>> {
    if size <= WHOLE_UP_TO {
        return std::iter::once(0..size).collect();
    }
    let inner = (1..=INNER_PIECES)
        .map(|nth| size / (INNER_PIECES + 1) * nth)
        .map(|start| start..start + INNER_BYTES);
    std::iter::once(0..END_BYTES)
        .chain(inner)
        .chain(std::iter::once(size - END_BYTES..size))
        .collect()
}
