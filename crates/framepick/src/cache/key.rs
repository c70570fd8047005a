//! The names of entries.

use std::path::{Path, PathBuf};

/// Raise this with any change to an entry's layout, or to the bytes that decoding or conversion
/// gives. A release need not, since its version counts too.
const FORMAT: u32 = 1;
/// Entries are spread over this many folders.
pub(super) const SHARDS: usize = 256;
const NAME_BYTES: usize = 16;

/// Stands for all that an entry's content depends on. It is a cryptographic digest, so nobody can
/// make one video's key equal another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key(pub(super) [u8; 32]);

impl Key {
    /// The key from which all others derive. Other builds may give other pixels, so each has its
    /// own.
    pub(crate) fn of_build() -> Self {
        let (own, ffmpeg) = (env!("CARGO_PKG_VERSION"), framepick_ffmpeg::version());
        let build = format!("{FORMAT} {own} {ffmpeg} {}", std::env::consts::ARCH);
        Self(blake3::hash(build.as_bytes()).into())
    }

    /// The key of something that depends on these bytes too.
    pub(crate) fn and(self, bytes: &[u8]) -> Self {
        Self(blake3::keyed_hash(&self.0, bytes).into())
    }

    pub(super) fn shard(self) -> usize {
        self.0[0].into()
    }

    /// A number that is spread evenly.
    pub(super) fn number(self) -> u64 {
        u64::from_le_bytes(self.0.as_chunks().0[3])
    }

    pub(super) fn path(self, root: &Path) -> PathBuf {
        let name = blake3::Hash::from(self.0).to_hex();
        shard_path(root, self.shard()).join(&name[2..][..2 * NAME_BYTES])
    }
}

pub(super) fn shard_path(root: &Path, shard: usize) -> PathBuf {
    root.join(format!("{shard:02x}"))
}

/// Nothing else is ever deleted.
pub(super) fn is_entry_name(name: &[u8]) -> bool {
    name.len() == 2 * NAME_BYTES && name.iter().all(u8::is_ascii_hexdigit)
}
