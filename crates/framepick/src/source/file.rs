//! Files, and the pipes and devices that a path may also name.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::Errno;

use super::{Bytes, shrank, spool};
use crate::control::{Control, POLL_INTERVAL};
use crate::error::Result;

pub(super) fn open(path: &Path, max_spool_bytes: u64, control: &Control) -> Result<Arc<dyn Bytes>> {
    // A blocking open of a pipe waits for a writer, beyond the reach of any time limit.
    let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed();
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    // Reads may block again: a pipe's are polled first.
    fcntl_setfl(&file, OFlags::empty()).map_err(io::Error::from)?;
    adopt(file, max_spool_bytes, control)
}

pub(super) fn adopt(file: File, max_spool_bytes: u64, control: &Control) -> Result<Arc<dyn Bytes>> {
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        Err(io::Error::from(Errno::ISDIR).into())
    } else if metadata.is_file() {
        let len = metadata.len();
        Ok(Arc::new(RegularFile { file, len }))
    } else {
        spool::copy(Pipe(file), max_spool_bytes, control)
    }
}

/// Read by position, since threads and forked children share the file's own offset.
pub(super) struct RegularFile {
    pub(super) file: File,
    pub(super) len: u64,
}

impl Bytes for RegularFile {
    fn len(&self) -> u64 {
        self.len
    }

    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()> {
        match self.file.read_exact_at(into, offset) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Err(shrank()),
            outcome => outcome?,
        }
        control.count_bytes(into.len() as u64);
        Ok(())
    }
}

/// Gives up each read after [`POLL_INTERVAL`], so that a silent writer cannot hold a call.
struct Pipe(File);

impl Read for Pipe {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let patience = Timespec::try_from(POLL_INTERVAL).map_err(io::Error::other)?;
        match poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&patience))? {
            0 => Err(io::ErrorKind::Interrupted.into()),
            _ => self.0.read(into),
        }
    }
}
