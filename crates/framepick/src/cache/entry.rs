//! One entry's bytes: its body, then a checksum of the key and the body.

use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use framepick_platform::private;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::key::Key;
use crate::threads::Pool;

/// Fresh memory costs more than reading an entry does.
static BUFFERS: Pool<Vec<u8>> = Pool::new();
const IDLE_BYTES: usize = 64 << 20;
/// No picture within the limits is larger, so a larger file is not worth reading.
const LARGEST: u64 = 1 << 32;
pub(super) const CHECKSUM_BYTES: usize = 8;

pub(crate) struct Entry {
    pub body: Vec<u8>,
}

impl Entry {
    pub(crate) fn empty() -> Self {
        let mut body = BUFFERS.take(|_| true).unwrap_or_default();
        body.clear();
        Self { body }
    }

    /// `None` if it is missing, torn, damaged, another key's or another user's.
    pub(super) fn read(root: &Path, key: Key) -> Option<Self> {
        let mut options = private::options();
        // Only Windows needs leave to write in order to set a date.
        let file = options
            .read(true)
            .write(cfg!(windows))
            .open(key.path(root))
            .ok()?;
        let facts = file.metadata().ok()?;
        let len = Some(facts.len()).filter(|&len| len <= LARGEST && private::is_own(&facts))?;
        let mut entry = Self {
            body: BUFFERS.take(|_| true).unwrap_or_default(),
        };
        let body = &mut entry.body;
        body.try_reserve((len as usize).saturating_sub(body.len()))
            .ok()?;
        body.resize(len as usize, 0);
        (&file).read_exact(body).ok()?;
        let (content, stated) = body.split_last_chunk()?;
        if *stated != checksum(key, content) {
            return None;
        }
        body.truncate(body.len() - CHECKSUM_BYTES);
        // In a read-only folder nothing is evicted either.
        let _ = file.set_modified(SystemTime::now());
        Some(entry)
    }

    /// Lends the bytes of its file.
    pub(super) fn sealed<T>(&mut self, key: Key, write: impl FnOnce(&[u8]) -> T) -> T {
        let checksum = checksum(key, &self.body);
        self.body.extend(checksum);
        let written = write(&self.body);
        self.body.truncate(self.body.len() - CHECKSUM_BYTES);
        written
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        BUFFERS.put_within(std::mem::take(&mut self.body), IDLE_BYTES, Vec::capacity);
    }
}

fn checksum(key: Key, body: &[u8]) -> [u8; CHECKSUM_BYTES] {
    xxh3_64_with_seed(body, key.number()).to_le_bytes()
}
