//! An open source as the libraries for tar and zip read it.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use crate::control::Control;
use crate::error::{Error, Result};
use crate::source::bytes::Bytes;

pub(super) struct Archive<'a> {
    pub(super) bytes: &'a dyn Bytes,
    pub(super) control: &'a Control,
    /// The libraries would report a lost connection or a cancel as damage.
    failure: Cell<Option<Error>>,
}

impl<'a> Archive<'a> {
    pub(super) fn new(bytes: &'a dyn Bytes, control: &'a Control) -> Self {
        Self {
            bytes,
            control,
            failure: Cell::new(None),
        }
    }

    /// Fills as much of `into` as there is.
    pub(super) fn fill(&self, offset: u64, into: &mut [u8]) -> Result<usize> {
        self.control.check()?;
        let len = (self.bytes.len().saturating_sub(offset)).min(into.len() as u64) as usize;
        if len > 0 {
            self.bytes.read_at(offset, &mut into[..len], self.control)?;
        }
        Ok(len)
    }

    /// The failure of a read, if there was one.
    pub(super) fn check(&self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub(super) fn cursor(&self) -> impl Read + Seek {
        Cursor {
            archive: self,
            position: 0,
        }
    }
}

impl rawzip::ReaderAt for Archive<'_> {
    fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        self.fill(offset, into).map_err(|error| {
            self.failure.set(Some(error));
            io::ErrorKind::Other.into()
        })
    }
}

struct Cursor<'a, 'b> {
    archive: &'a Archive<'b>,
    position: u64,
}

impl Read for Cursor<'_, '_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = rawzip::ReaderAt::read_at(self.archive, into, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor<'_, '_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.archive.bytes.len().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
