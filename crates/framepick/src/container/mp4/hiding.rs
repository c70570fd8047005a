//! Outlines in which FFmpeg finds only some tracks' samples. The others' tables take longer to read
//! than some frames or seconds of sound take to decode.

use std::sync::Arc;

use super::boxes::{Kind, header};
use super::movie::Movie;
use super::track::Track;

/// The boxes that lead to a track's sample tables.
const ROUTE: [&Kind; 5] = [b"moov", b"trak", b"mdia", b"minf", b"stbl"];
/// FFmpeg 9 takes a track without durations for a fragmented one, and then follows the edit lists of
/// later tracks only in part.
const KEPT: [&Kind; 2] = [b"stsd", b"stts"];

#[derive(Clone, Copy, Default)]
struct Hidden {
    edits: bool,
    tables: bool,
}

impl Movie {
    /// Without edit lists, and without the tables of any track but the one with this id.
    pub(crate) fn listing_only(&self, id: Option<i32>) -> Self {
        self.hiding(&|track| Hidden {
            edits: true,
            tables: id.is_none_or(|id| track.id() != Some(id as u32)),
        })
    }

    /// For reading frames.
    pub(crate) fn without_sound(self: &Arc<Self>) -> Arc<Self> {
        if self.is_fragmented || !self.has_sound() {
            return self.clone();
        }
        Arc::new(self.hiding(&|track| Hidden {
            edits: track.handles(b"soun"),
            tables: track.handles(b"soun"),
        }))
    }

    fn hiding(&self, of: &dyn Fn(Track) -> Hidden) -> Self {
        let mut movie = self.clone();
        if let Some(moov) = &movie.moov {
            let bytes = &mut movie.blocks[moov.block].data[moov.bytes.clone()];
            hide_within(bytes, of, Hidden::default(), 0);
        }
        movie
    }
}

fn hide_within(mut bytes: &mut [u8], of: &dyn Fn(Track) -> Hidden, hidden: Hidden, depth: usize) {
    while let Some(header) = header(bytes, bytes.len() as u64) {
        let (whole, rest) = bytes.split_at_mut(header.len as usize);
        let is_table = depth == ROUTE.len() && !KEPT.contains(&&header.kind);
        if (hidden.edits && &header.kind == b"edts") || (hidden.tables && is_table) {
            whole[4..8].copy_from_slice(b"skip");
        } else if ROUTE.get(depth) == Some(&&header.kind) {
            let body = &mut whole[header.header_len as usize..];
            let hidden = match &header.kind {
                b"trak" => of(Track(body)),
                _ => hidden,
            };
            hide_within(body, of, hidden, depth + 1);
        }
        bytes = rest;
    }
}
