//! Copies what cannot seek to a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use framepick_ffmpeg::{Input, InputFormat};
use framepick_platform::read_exact_at;

use super::bytes::Bytes;
use super::regular_file::RegularFile;
use crate::control::{Control, Stage};
use crate::error::{Error, ErrorKind, Result};

const BUFFER_BYTES: usize = 256 << 10;
/// Far more than FFmpeg looks at to tell a format. Less is copied whole, for a more exact refusal.
const PROBED_BYTES: u64 = 16 << 20;
const WOULD_BLOCK_PAUSE: Duration = Duration::from_millis(1);

pub(super) fn copy(mut stream: impl Read, limit: u64, control: &Control) -> Result<Arc<dyn Bytes>> {
    let mut spool = Spool::new(None, limit, control)?;
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match read_some(&mut stream, &mut buffer, control)? {
            0 => return spool.finish(),
            count => spool.append(&buffer[..count])?,
        }
    }
}

/// One read that gives bytes or the end, however often the reader asks for another try.
pub(super) fn read_some(from: &mut impl Read, into: &mut [u8], control: &Control) -> Result<usize> {
    loop {
        control.check()?;
        match from.read(into) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                thread::sleep(WOULD_BLOCK_PAUSE);
            }
            outcome => return Ok(outcome?.min(into.len())),
        }
    }
}

/// A file without a name, so it goes when it is closed, even by a crash.
pub(super) struct Spool<'a> {
    file: File,
    len: u64,
    expected_len: Option<u64>,
    limit: u64,
    control: &'a Control,
}

impl<'a> Spool<'a> {
    pub(super) fn new(expected_len: Option<u64>, limit: u64, control: &'a Control) -> Result<Self> {
        within_limit(expected_len.unwrap_or(0), limit)?;
        Ok(Self {
            file: tempfile::tempfile().map_err(cannot_write)?,
            len: 0,
            expected_len,
            limit,
            control,
        })
    }

    pub(super) fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.control.count_bytes(bytes.len() as u64);
        let was_probed = self.len >= PROBED_BYTES;
        self.len += bytes.len() as u64;
        within_limit(self.len, self.limit)?;
        self.file.write_all(bytes).map_err(cannot_write)?;
        if !was_probed && self.len >= PROBED_BYTES {
            self.check_format()?;
        }
        let total = self.expected_len.unwrap_or(0);
        if self.len != total {
            self.control.progress(Stage::Spooling, self.len, total);
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Arc<dyn Bytes>> {
        let Self { file, len, .. } = self;
        self.control.progress(Stage::Spooling, len, len);
        Ok(Arc::new(RegularFile::temporary(file)?))
    }

    /// Refuses what is no video from its start, since a small archive can unpack to any size.
    fn check_format(&mut self) -> Result<()> {
        let recognised = InputFormat::recognise(self);
        // Reading moves the position on Windows.
        self.file.seek(SeekFrom::End(0))?;
        match recognised {
            Ok(format) if format.is_allowed() => Ok(()),
            Err(error) if error.is_out_of_memory() => Err(error.into()),
            _ => Err(Error::format("not a video in a supported format")),
        }
    }
}

impl Input for Spool<'_> {
    fn size(&self) -> u64 {
        self.len
    }

    fn read_at(&mut self, offset: u64, into: &mut [u8]) -> Option<usize> {
        read_exact_at(&self.file, into, offset).ok()?;
        Some(into.len())
    }
}

fn within_limit(len: u64, limit: u64) -> Result<()> {
    if len <= limit {
        return Ok(());
    }
    let message = format!(
        "it cannot be read in parts, and a temporary copy would exceed max_spool_bytes ({limit})"
    );
    Err(Error::new(ErrorKind::Limit, message))
}

fn cannot_write(error: io::Error) -> Error {
    let folder = env::temp_dir();
    let message = format!("cannot copy it to {} (TMPDIR): {error}", folder.display());
    Error::new(ErrorKind::Io, message)
}
