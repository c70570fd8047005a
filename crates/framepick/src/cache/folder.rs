//! The cache as its user sees it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use framepick_platform::private;

use super::entry::{CHECKSUM_BYTES, Entry};
use super::key::Key;
use super::ledger::{BLOCK, Ledger, room_for};
use super::misses;
use crate::error::{Error, Result};

/// The cache keeps to a folder of its own within the one that it is given, which may be shared.
const OWN_FOLDER: &str = "framepick-frames";
const DEFAULT_BUDGET: u64 = 10 << 30;
const PATIENCE: Duration = Duration::from_secs(60);

/// A folder of decoded frames, which threads, processes and later runs share.
///
/// A read that finds a frame there gives the same bytes, flags and times as a decode. The folder
/// may be deleted at any time, and nothing that happens to it fails a read.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/clip.mp4");
/// use framepick::{FrameCache, Opener, Output};
///
/// let opener = Opener::default().frame_cache(FrameCache::new(folder.path(), 1 << 30)?);
/// opener.open(path)?.read([3, 9], &Output::new())?;
/// let stats = opener.open(path)?.read([3, 9], &Output::new())?.info.stats;
/// assert_eq!((stats.frames_from_cache, stats.pictures_decoded), (2, 0));
/// # Ok::<(), framepick::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FrameCache {
    pub(super) root: Arc<Path>,
    max_bytes: Option<u64>,
}

impl FrameCache {
    /// A cache in this folder, which is made if it is missing. Without `max_bytes`, the budget is
    /// the one with which the folder was last written, or else 10 GiB.
    pub fn new(folder: impl AsRef<Path>, max_bytes: impl Into<Option<u64>>) -> Result<Self> {
        let about = |error: Error| error.about(&folder.as_ref().display().to_string());
        let max_bytes = max_bytes.into();
        if max_bytes == Some(0) {
            return Err(about(Error::invalid("max_bytes must be at least 1")));
        }
        let root = std::path::absolute(&folder).map_err(|error| about(error.into()))?;
        let root = root.join(OWN_FOLDER);
        use io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        match private::make_folder(&root) {
            // Reads go on without the cache, and say so.
            Err(error)
                if matches!(
                    error.kind(),
                    PermissionDenied | QuotaExceeded | ReadOnlyFilesystem | StorageFull
                ) => {}
            made => made.map_err(|error| about(error.into()))?,
        }
        let root = root.into();
        Ok(Self { root, max_bytes })
    }

    /// The folder that it was given, as an absolute path.
    pub fn folder(&self) -> PathBuf {
        self.root.parent().unwrap_or(&self.root).to_owned()
    }

    /// Its budget.
    pub fn max_bytes(&self) -> Result<u64> {
        match self.max_bytes {
            Some(given) => Ok(given),
            None => self.with_ledger(|ledger| Ok(self.budget(ledger))),
        }
    }

    /// The room that its entries take. This looks at every one.
    pub fn size_bytes(&self) -> Result<u64> {
        self.with_ledger(|ledger| {
            ledger.recount();
            Ok(ledger.used())
        })
    }

    /// Deletes its entries, and nothing else.
    pub fn clear(&self) -> Result<()> {
        self.with_ledger(|ledger| {
            ledger.evict(u64::MAX, 0);
            let _ = std::fs::remove_file(self.root.join(misses::FILE_NAME));
            Ok(())
        })
    }

    pub(crate) fn get(&self, key: Key) -> Option<Entry> {
        Entry::read(&self.root, key)
    }

    /// Whether there is an entry, which may yet prove damaged.
    pub(crate) fn has(&self, key: Key) -> bool {
        key.path(&self.root).exists()
    }

    /// The room that an entry with a body of this length takes.
    pub(crate) fn room_for(body: usize) -> u64 {
        room_for((body + CHECKSUM_BYTES) as u64)
    }

    pub(super) fn budget(&self, ledger: &Ledger) -> u64 {
        let recorded = Some(ledger.budget).filter(|&budget| budget > 0);
        self.max_bytes.or(recorded).unwrap_or(DEFAULT_BUDGET)
    }

    /// What a budget leaves for entries, beside the folder, the ledger and the table of misses.
    pub(super) fn capacity(budget: u64) -> u64 {
        budget.saturating_sub(3 * BLOCK + misses::room(budget))
    }

    fn with_ledger<T>(&self, work: impl FnOnce(&mut Ledger) -> io::Result<T>) -> Result<T> {
        let done = Ledger::lock(&self.root, PATIENCE).and_then(|mut ledger| {
            let value = work(&mut ledger)?;
            ledger.save().map(|()| value)
        });
        done.map_err(|error| Error::from(error).about(&self.folder().display().to_string()))
    }
}
