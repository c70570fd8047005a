//! Tells a file that was overwritten from one that only grew, by pieces of what was read from it.

use std::collections::BTreeMap;
use std::io;

use arc_swap::ArcSwap;

const PIECE_BYTES: usize = 32;
const PIECES_OF_A_READ: usize = 4;
/// Pieces are spread over about this many equal stretches of the file.
const STRETCHES: u64 = 32;
/// A writer goes back to fill in sizes, which may touch a piece.
const MOST_PATCHED: usize = 1;

/// Takes no read of its own until the file has been written to, and never blocks.
#[derive(Default)]
pub(super) struct ContentSample(ArcSwap<BTreeMap<u64, [u8; PIECE_BYTES]>>);

impl ContentSample {
    /// One for the same file at a larger size. It starts with a few of the pieces, so that they do
    /// not pile up.
    pub(super) fn thinned(&self) -> Self {
        let known = self.0.load();
        let spread = known.iter().step_by(known.len() / STRETCHES as usize + 1);
        Self(ArcSwap::from_pointee(
            spread.map(|(&at, &piece)| (at, piece)).collect(),
        ))
    }

    /// Keeps pieces of a read from a file of `len` bytes, where it has few so far.
    pub(super) fn remember(&self, offset: u64, data: &[u8], len: u64) {
        let (known, stretch) = (self.0.load(), len.div_ceil(STRETCHES));
        let is_new = |at: &u64| {
            let start = at - at % stretch;
            let near = known.range(start..start + stretch);
            let mut overlapping =
                known.range(at.saturating_sub(PIECE_BYTES as u64)..at + PIECE_BYTES as u64);
            near.count() < 2 * PIECES_OF_A_READ && overlapping.next().is_none()
        };
        let parts = data.chunks_exact((data.len() / PIECES_OF_A_READ).max(PIECE_BYTES));
        let piece = |(nth, part): (usize, &[u8])| {
            let at = offset + ((nth + 1) * part.len() - PIECE_BYTES) as u64;
            Some((at, *part.last_chunk()?))
        };
        let mut new = parts
            .enumerate()
            .filter_map(piece)
            .filter(|(at, _)| is_new(at))
            .peekable();
        if new.peek().is_some() {
            let mut all = BTreeMap::clone(&known);
            all.extend(new);
            // Losing a race only loses these pieces.
            self.0.compare_and_swap(&*known, all.into());
        }
    }

    /// Whether the file, as `read` gives it, still has what it had.
    pub(super) fn agrees(
        &self,
        read: impl Fn(u64, &mut [u8]) -> io::Result<()>,
    ) -> io::Result<bool> {
        let (mut now, mut changed) = ([0; PIECE_BYTES], 0);
        for (&offset, then) in self.0.load().iter() {
            read(offset, &mut now)?;
            changed += usize::from(now != *then);
        }
        Ok(changed <= MOST_PATCHED)
    }
}
