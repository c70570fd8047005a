//! Serves a source's bytes to FFmpeg's demuxers.

use std::sync::{Arc, Mutex};

use framepick_ffmpeg::Input;

use super::block::Block;
use super::mp4::Movie;
use crate::control::{Control, lock};
use crate::error::{Error, Result};
use crate::source::Bytes;

pub(super) const SMALLEST_READ: usize = 32 << 10;
/// A few blocks of this size stay in a core's cache during a scan.
const LARGEST_READ: usize = 256 << 10;

/// Why a read failed. FFmpeg passes on a bare code at best, so the cause travels around it.
#[derive(Clone, Default)]
pub(crate) struct Failure(Arc<Mutex<Option<Error>>>);

impl Failure {
    pub(crate) fn check(&self) -> Result<()> {
        lock(&self.0).take().map_or(Ok(()), Err)
    }
}

pub(crate) struct Reader {
    bytes: Arc<dyn Bytes>,
    pub control: Control,
    pub failure: Failure,
    /// Served in place of the source's own bytes. A fragmented one's media are served as zeros.
    pub movie: Option<Arc<Movie>>,
    /// The one used last comes first. A scan looks behind its demuxer, so two would not do.
    blocks: [Block; 3],
}

impl Reader {
    pub(crate) fn new(bytes: Arc<dyn Bytes>, control: &Control) -> Self {
        Self {
            bytes,
            control: control.clone(),
            failure: Failure::default(),
            movie: None,
            blocks: Default::default(),
        }
    }

    /// Whether the source holds `data` at `offset`.
    pub(crate) fn holds(&mut self, mut offset: u64, mut data: &[u8]) -> Result<bool> {
        if offset.saturating_add(data.len() as u64) > self.bytes.len() {
            return Ok(false);
        }
        while !data.is_empty() {
            let stored = self.bytes_from(offset, self.bytes.len())?;
            let (now, later) = data.split_at(stored.len().min(data.len()));
            if !stored.starts_with(now) {
                return Ok(false);
            }
            (offset, data) = (offset + now.len() as u64, later);
        }
        Ok(true)
    }

    /// The source's first bytes; a few thousand if it has them.
    pub(super) fn head(&mut self) -> Result<&[u8]> {
        self.bytes_from(0, self.bytes.len())
    }

    /// At least one byte from `offset`. A new read stops short of `end`.
    fn bytes_from(&mut self, offset: u64, end: u64) -> Result<&[u8]> {
        if let Some(at) = self.blocks.iter().position(|block| block.holds(offset)) {
            self.blocks[..=at].rotate_right(1);
            return Ok(self.blocks[0].from(offset));
        }
        self.control.check()?;
        let before = self.blocks.iter().find(|block| block.end() == offset);
        // A remote source reads ahead by itself, so there larger blocks would only read too far.
        let size = before
            .filter(|_| !self.bytes.is_remote())
            .map_or(0, |block| block.data.len() * 2);
        let held = self
            .blocks
            .iter()
            .filter(|block| block.start > offset && !block.data.is_empty());
        let end = held.fold(end, |end, block| end.min(block.start));
        let size = (size.clamp(SMALLEST_READ, LARGEST_READ) as u64).min(end - offset);
        self.blocks.rotate_right(1);
        let block = &mut self.blocks[0];
        block.start = offset;
        block.data.resize(size as usize, 0);
        self.bytes
            .read_at(offset, &mut block.data, &self.control)
            .inspect_err(|_| block.data.clear())?;
        Ok(&block.data)
    }

    fn fill(&mut self, offset: u64, into: &mut [u8]) -> Result<usize> {
        let copy = |stored: &[u8], into: &mut [u8]| {
            let len = stored.len().min(into.len());
            into[..len].copy_from_slice(&stored[..len]);
            len
        };
        let mut end = self.bytes.len();
        if let Some(movie) = &self.movie {
            let next = movie.blocks.partition_point(|block| block.end() <= offset);
            match movie.blocks.get(next) {
                Some(block) if block.holds(offset) => return Ok(copy(block.from(offset), into)),
                Some(block) => end = block.start,
                None => {}
            }
        }
        let len = (end - offset).min(into.len() as u64) as usize;
        if self.movie.as_deref().is_some_and(Movie::is_fragmented) {
            into[..len].fill(0);
            return Ok(len);
        }
        Ok(copy(self.bytes_from(offset, end)?, &mut into[..len]))
    }
}

impl Input for Reader {
    fn size(&self) -> u64 {
        self.movie
            .as_ref()
            .map_or(self.bytes.len(), |movie| movie.end)
    }

    fn read_at(&mut self, offset: u64, into: &mut [u8]) -> Option<usize> {
        self.fill(offset, into)
            .map_err(|error| lock(&self.failure.0).get_or_insert(error).kind())
            .ok()
    }
}
