//! Walks a file's outermost boxes once, and keeps all but the media.

use std::ops::Range;

use super::boxes::{self, Header, Kind};
use super::claims::{self, Claims};
use super::fragments::Lookahead;
use super::moof;
use super::movie::{Extent, Movie, Place};
use super::nested::damaged;
use crate::container::block::Block;
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};
use crate::request::Limits;
use crate::source::Bytes;

const LONGEST_HEADER: u64 = 16;
/// Holds a short fragment's `moof` and the header after it.
const SMALLEST_READ: u64 = 512;
const LARGEST_TABLES: u64 = 1 << 30;
/// Of the boxes that list no samples, larger ones are not kept.
const LARGEST_EXTRA: u64 = 64 << 10;
const SEARCH_STEP: u64 = 64 << 10;
/// How many times over damaged fragments may have the file read.
const MOST_PASSES: u64 = 8;
/// Any other kind between fragments is taken for damage.
const AMONG_FRAGMENTS: [&Kind; 15] = [
    b"moof", b"mdat", b"styp", b"sidx", b"ssix", b"emsg", b"prft", b"mfra", b"free", b"skip",
    b"wide", b"uuid", b"meta", b"ftyp", b"moov",
];

/// Whether 16 bytes are the start of a fragment.
pub(crate) fn is_fragment(head: &[u8]) -> bool {
    &head[4..] == b"moof\0\0\0\x10mfhd"
}

impl Movie {
    pub(crate) fn read(
        bytes: &dyn Bytes,
        extent: Extent,
        limits: Limits,
        control: &Control,
    ) -> Result<Self> {
        let mut walk = Walk {
            bytes,
            control,
            movie: Self {
                end: bytes.len(),
                extent,
                ..Self::default()
            },
            claims: Claims::new(bytes.len()),
            read_in_vain: 0,
        };
        let (mut start, mut lookahead) = (0, None);
        while walk.movie.end - start >= 8 {
            control.check()?;
            if walk.movie.is_fragmented {
                if extent == Extent::Header {
                    walk.movie.end = start;
                    break;
                }
                if let Extent::From(first) = extent
                    && start + 8 <= first
                {
                    start = walk.bridge(start, first)?;
                    continue;
                }
                match &mut lookahead {
                    Some(lookahead) => lookahead,
                    none => none.insert(Lookahead::new(bytes, start, control)?),
                }
                .reach(start, bytes, control);
            }
            match walk.pass(start)? {
                Some(next) => start = next,
                None => break,
            }
        }
        walk.claims.check(limits)?;
        Ok(walk.movie)
    }
}

struct Walk<'a> {
    bytes: &'a dyn Bytes,
    control: &'a Control,
    movie: Movie,
    claims: Claims,
    /// The bytes looked at for damaged fragments, which later ones may look at again.
    read_in_vain: u64,
}

impl Walk<'_> {
    /// Takes in the box at `start`, and tells where the next one is.
    fn pass(&mut self, start: u64) -> Result<Option<u64>> {
        let (room, is_fragmented) = (self.movie.end - start, self.movie.is_fragmented);
        let head = self.hold(start..start + room.min(LONGEST_HEADER))?;
        let header = match boxes::header(head, room) {
            Some(header) if !is_fragmented || AMONG_FRAGMENTS.contains(&&header.kind) => header,
            _ if is_fragmented => return self.bridge_damage(start).map(Some),
            _ => return Ok(None),
        };
        let whole = start..start + header.len;
        let may_claim = claims::may_claim(&header.kind, &head[header.header_len as usize..]);
        match &header.kind {
            b"moof" => return self.pass_fragment(&header, whole),
            // FFmpeg would jump by it, into damage or to boxes that were not checked.
            b"sidx" => head[4..8].copy_from_slice(b"skip"),
            _ if may_claim => self.take_tables(&header, whole.clone())?,
            b"mdat" => {}
            _ if header.len <= LARGEST_EXTRA => drop(self.hold(whole.clone())?),
            _ => {}
        }
        Ok(Some(whole.end))
    }

    fn pass_fragment(&mut self, header: &Header, whole: Range<u64>) -> Result<Option<u64>> {
        let (start, room) = (whole.start, self.movie.end - whole.end);
        let is_read = !header.is_cut && header.len <= LARGEST_TABLES;
        let listed = match is_read {
            true => moof::listed_bytes(&self.hold(whole.clone())?[header.header_len as usize..]),
            false => None,
        };
        // Only the last fragment can lack media because it has not been written yet.
        if listed.is_none_or(|listed| listed > room) {
            let next = self.find_fragment(start + 8)?;
            self.read_in_vain += u64::from(is_read) * header.len + next.map_or(room, |_| 0);
            if self.read_in_vain / MOST_PASSES > self.bytes.len() {
                return Err(damaged("its fragments overlap"));
            }
            if let Some(next) = next {
                return self.bridge(start, next).map(Some);
            }
            if listed.is_none() {
                self.movie.end = start;
                return Ok(None);
            }
        }
        self.take_tables(header, whole.clone())?;
        Ok(Some(whole.end))
    }

    fn take_tables(&mut self, header: &Header, whole: Range<u64>) -> Result<()> {
        if header.len > LARGEST_TABLES {
            let message = format!("its tables take {} bytes, over 1 GiB", header.len);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let is_moov = &header.kind == b"moov" && self.movie.moov.is_none();
        let _fetching = is_moov.then(|| self.bytes.prefetch(vec![whole.clone()], self.control));
        self.hold(whole.clone())?;
        let block = self.movie.blocks.len() - 1;
        let Block { start, data } = &self.movie.blocks[block];
        let bytes = (whole.start - start) as usize..(whole.end - start) as usize;
        let body = &data[bytes.clone()][header.header_len as usize..];
        let claimed = self.claims.add(header.kind, body);
        if is_moov {
            self.movie.is_fragmented = boxes::find(body, &[b"mvex"]).is_some();
            self.movie.moov = Some(Place {
                block,
                bytes,
                is_cut: header.is_cut,
            });
        }
        claimed.map_err(|error| self.movie.defect().filter(|_| is_moov).unwrap_or(error))
    }

    /// FFmpeg stops at a broken box, so it is shown an idle one that reaches the next fragment.
    fn bridge_damage(&mut self, start: u64) -> Result<u64> {
        let next = self.find_fragment(start + 8)?.unwrap_or(self.movie.end);
        self.bridge(start, next)
    }

    /// Puts an idle box at `start`, and returns its end: `next`, unless that is very far.
    fn bridge(&mut self, start: u64, next: u64) -> Result<u64> {
        let len = (next - start).min(u32::MAX.into());
        let header = self.hold(start..start + 8)?;
        header.copy_from_slice(&[&(len as u32).to_be_bytes()[..], b"skip"].concat());
        Ok(start + len)
    }

    fn find_fragment(&self, from: u64) -> Result<Option<u64>> {
        let mut window = Vec::new();
        for start in (from..self.movie.end).step_by(SEARCH_STEP as usize) {
            self.control.check()?;
            window.resize((self.movie.end - start).min(SEARCH_STEP + 15) as usize, 0);
            self.bytes.read_at(start, &mut window, self.control)?;
            if let Some(at) = window.windows(16).position(is_fragment) {
                return Ok(Some(start + at as u64));
            }
        }
        Ok(None)
    }

    /// Adds `range` to the last block, or as a new one. Ranges come in ascending order.
    fn hold(&mut self, range: Range<u64>) -> Result<&mut [u8]> {
        let blocks = &mut self.movie.blocks;
        if blocks.last().is_none_or(|last| last.end() < range.start) {
            blocks.push(Block {
                start: range.start,
                data: Vec::new(),
            });
        }
        let last = blocks.len() - 1;
        let block = &mut blocks[last];
        let (held, held_end) = (block.data.len(), block.end());
        if held_end < range.end {
            let end = (range.end + LONGEST_HEADER).max(held_end + SMALLEST_READ);
            let len = (end.min(self.movie.end) - block.start) as usize;
            block.data.try_reserve(len - held).map_err(|error| {
                Error::new(ErrorKind::Limit, format!("its tables do not fit: {error}"))
            })?;
            block.data.resize(len, 0);
            self.bytes
                .read_at(held_end, &mut block.data[held..], self.control)?;
        }
        Ok(&mut block.data
            [(range.start - block.start) as usize..(range.end - block.start) as usize])
    }
}
