//! The index as callers hold, save and load it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::fingerprint::Fingerprint;
use super::kind::IndexKind;
use super::table::Table;
use super::{saved, store};
use crate::error::Result;
use crate::request::Limits;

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
        Self::load_within(path.as_ref(), Limits::default())
    }

    /// Reads a saved index, and refuses one past the limits before it takes up the memory.
    pub(crate) fn load_within(path: &Path, limits: Limits) -> Result<Self> {
        let loaded = store::read(path).and_then(|bytes| saved::decode_within(&bytes, limits));
        let (table, fingerprint) =
            loaded.map_err(|error| error.about(&path.display().to_string()))?;
        Ok(Self {
            table: table.into(),
            fingerprint,
        })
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
