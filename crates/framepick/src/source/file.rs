//! Files, and the pipes and devices that a path may also name.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use arc_swap::ArcSwap;
use framepick_platform::{self as platform, read_exact_at};

use super::witness::Witness;
use super::{Bytes, pictures, shrank, spool};
use crate::control::{Control, POLL_INTERVAL};
use crate::error::{Error, ErrorKind, Result};

pub(super) fn open(path: &Path, max_spool_bytes: u64, control: &Control) -> Result<Arc<dyn Bytes>> {
    let file = platform::open(path).and_then(|file| platform::is_regular(&file).map(|_| file));
    let file = file.map_err(|error| pictures::explain(path, error))?;
    adopt(file, max_spool_bytes, control)
}

pub(super) fn adopt(file: File, max_spool_bytes: u64, control: &Control) -> Result<Arc<dyn Bytes>> {
    if platform::is_regular(&file)? {
        return RegularFile::open(file);
    }
    // A silent writer must not hold a call.
    let pipe = platform::impatient(file, POLL_INTERVAL)?;
    spool::copy(pipe, max_spool_bytes, control)
}

/// Read by position, since threads and forked children share the file's own offset.
pub(super) struct RegularFile {
    file: Arc<File>,
    len: u64,
    /// As it was when the content was last known to be the same.
    stamp: ArcSwap<Stamp>,
    witness: Witness,
}

/// Changes with every write.
#[derive(PartialEq)]
struct Stamp {
    len: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self {
            len: metadata.len(),
            modified: metadata.modified()?,
        })
    }
}

impl RegularFile {
    pub(super) fn open(file: File) -> Result<Arc<dyn Bytes>> {
        let stamp = Stamp::of(&file)?;
        Ok(Arc::new(Self {
            file: Arc::new(file),
            len: stamp.len,
            stamp: ArcSwap::from_pointee(stamp),
            witness: Witness::default(),
        }))
    }

    /// Fails if the file was overwritten. It may have grown.
    fn check_unchanged(&self) -> Result<()> {
        let now = Stamp::of(&self.file)?;
        if now == **self.stamp.load() {
            return Ok(());
        }
        if now.len < self.len {
            return Err(shrank());
        }
        if !self
            .witness
            .agrees(|offset, into| read_exact_at(&self.file, into, offset))?
        {
            let message = "it has been overwritten since it was opened; open it again";
            return Err(Error::new(ErrorKind::Io, message));
        }
        self.stamp.store(Arc::new(now));
        Ok(())
    }
}

impl Bytes for RegularFile {
    fn len(&self) -> u64 {
        self.len
    }

    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()> {
        match read_exact_at(&self.file, into, offset) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Err(shrank()),
            outcome => outcome?,
        }
        control.count_bytes(into.len() as u64);
        // Afterwards, so that no write can slip in between.
        self.check_unchanged()?;
        self.witness.remember(offset, into, self.len);
        Ok(())
    }

    fn grown(&self) -> Result<Option<Arc<dyn Bytes>>> {
        self.check_unchanged()?;
        let stamp = self.stamp.load_full();
        if stamp.len == self.len {
            return Ok(None);
        }
        Ok(Some(Arc::new(Self {
            file: self.file.clone(),
            len: stamp.len,
            stamp: ArcSwap::new(stamp),
            witness: self.witness.twin(),
        })))
    }
}
