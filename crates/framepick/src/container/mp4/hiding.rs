//! An outline in which FFmpeg finds one track's samples, as they are stored.

use super::boxes::{Kind, header};
use super::{Movie, Track};

/// The boxes that lead to a track's sample tables.
const ROUTE: [&Kind; 5] = [b"moov", b"trak", b"mdia", b"minf", b"stbl"];

impl Movie {
    /// Without edit lists, and without the tables of any track but the one with this id. They take
    /// longer to read than some seconds of sound take to decode.
    pub(crate) fn listing_only(&self, id: Option<i32>) -> Self {
        let mut movie = self.clone();
        if let Some(moov) = &movie.moov {
            let bytes = &mut movie.blocks[moov.block].data[moov.bytes.clone()];
            hide_within(bytes, id.map(|id| id as u32), false, 0);
        }
        movie
    }
}

fn hide_within(mut bytes: &mut [u8], listed: Option<u32>, is_listed: bool, depth: usize) {
    while let Some(header) = header(bytes, bytes.len() as u64) {
        let (whole, rest) = bytes.split_at_mut(header.len as usize);
        let is_table = depth == ROUTE.len() && &header.kind != b"stsd";
        if &header.kind == b"edts" || (is_table && !is_listed) {
            whole[4..8].copy_from_slice(b"skip");
        } else if ROUTE.get(depth) == Some(&&header.kind) {
            let body = &mut whole[header.header_len as usize..];
            let is_own = &header.kind == b"trak" && listed.is_some() && Track(body).id() == listed;
            hide_within(body, listed, is_listed || is_own, depth + 1);
        }
        bytes = rest;
    }
}
