//! Where the frames are: made from tables, by a scan or by decoding, and saved.

mod audit;
mod build;
mod description;
mod estimate;
mod extend;
mod fingerprint;
mod from_avi;
mod from_tables;
mod lost;
mod map;
mod order;
mod replay;
mod resolve;
mod saved;
mod scan;
mod store;
mod survey;
mod table;
#[cfg(test)]
pub(crate) mod testing;
mod timeline;
mod unsettled;
mod wire;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub(crate) use audit::Audit;
pub(crate) use build::{build, by_scanning};
pub(crate) use extend::extend;
pub(crate) use fingerprint::Fingerprint;
pub(crate) use map::Map;
pub(crate) use resolve::Distrust;
pub use table::IndexKind;
pub(crate) use table::{Layout, Table};
pub(crate) use timeline::Timeline;

use crate::error::Result;

/// Where every frame of one video is. It belongs to the video's content, not to its path.
///
/// Give it to [`Options::index`](crate::Options::index) to open the video without indexing it again.
#[derive(Clone)]
pub struct Index {
    pub(crate) table: Arc<Table>,
    pub(crate) fingerprint: Fingerprint,
}

impl Index {
    /// The number of frames.
    #[expect(
        clippy::len_without_is_empty,
        reason = "a video has at least one frame"
    )]
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// How it was made.
    pub fn kind(&self) -> IndexKind {
        self.table.kind()
    }

    /// Names the video's content: its size, and a hash of some of its bytes. A copy has the same,
    /// in every release.
    pub fn fingerprint(&self) -> String {
        format!("{}-{:016x}", self.fingerprint.size, self.fingerprint.hash)
    }

    /// The saved form.
    pub fn to_bytes(&self) -> Vec<u8> {
        saved::encode(&self.table, self.fingerprint)
    }

    /// Reads the saved form. Anything else is an [`ErrorKind::Format`](crate::ErrorKind::Format).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (table, fingerprint) = saved::decode(bytes)?;
        Ok(Self {
            table: Arc::new(table),
            fingerprint,
        })
    }

    /// Writes it atomically. Replaces another index or an empty file, and nothing else.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        store::write(path, &self.to_bytes())
            .map_err(|error| error.about(&path.display().to_string()))
    }

    /// Reads a saved index.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let loaded = store::read(path).and_then(|bytes| Self::from_bytes(&bytes));
        loaded.map_err(|error| error.about(&path.display().to_string()))
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index")
            .field("kind", &self.kind())
            .field("len", &self.len())
            .finish()
    }
}

/// Wraps any bytes as a saved index, so that a fuzzer gets past the checksum.
#[cfg(feature = "fuzzing")]
pub(crate) fn seal(body: &[u8]) -> Vec<u8> {
    saved::seal(body)
}
