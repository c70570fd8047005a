//! Bytes at an offset.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crate::control::Control;
use crate::error::Result;

/// An opened source. Shared by threads, and still usable in a forked child.
pub(crate) trait Bytes: Send + Sync {
    /// The size when it was opened.
    fn len(&self) -> u64;

    /// Fills all of `into`, which lies within `len()`, and counts what it fetched on `control`.
    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()>;

    /// Whether each read costs a round trip, so that few large reads beat many small ones.
    fn is_remote(&self) -> bool {
        false
    }

    /// Announces ranges in the order in which they will be read, until the guard is dropped.
    fn prefetch(&self, _ranges: Vec<Range<u64>>, _control: &Control) -> Option<Box<dyn Send>> {
        None
    }
}

/// Where a video's bytes come from.
pub struct Source(PathBuf);

impl Source {
    /// A file.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// How errors name the source.
    pub fn name(&self) -> String {
        self.0.display().to_string()
    }

    pub(crate) fn open(self, _max_spool_bytes: u64, _control: &Control) -> Result<Arc<dyn Bytes>> {
        let file = std::fs::File::open(self.0)?;
        Ok(Arc::new((file.metadata()?.len(), file)))
    }
}

impl Bytes for (u64, std::fs::File) {
    fn len(&self) -> u64 {
        self.0
    }

    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()> {
        control.count_bytes(into.len() as u64);
        Ok(std::os::unix::fs::FileExt::read_exact_at(
            &self.1, into, offset,
        )?)
    }
}
