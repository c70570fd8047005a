//! The count of bytes in use, and eviction. Whoever has a `Ledger` holds the folder's one lock.
//!
//! The count is only a summary of the files. It is made again if it is lost or damaged, and each
//! shard's is corrected whenever that shard is listed.

use std::fs;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use framepick_platform::private::{self, Locked};
use xxhash_rust::xxh3::xxh3_64;

use super::key::{SHARDS, is_entry_name, shard_path};

/// File systems hand out room in blocks, and a folder takes one too.
pub(super) const BLOCK: u64 = 4096;
/// A name's share of its folder.
const NAME_ROOM: u64 = 96;
/// After looking at so many entries, a search for old ones gives up.
const SEARCHED: usize = 1024;

/// The checksum, the budget, the oldest date, and each shard's bytes.
type Words = [u64; 3 + SHARDS];

pub(super) struct Ledger<'a> {
    root: &'a Path,
    file: Locked,
    /// The last one that was given, or 0.
    pub budget: u64,
    /// The last search found no entry from before this time, in nanoseconds.
    oldest: u64,
    shards: [u64; SHARDS],
}

struct Listed {
    used: u64,
    room: u64,
    path: PathBuf,
}

/// The room that an entry's file takes.
pub(super) fn room_for(len: u64) -> u64 {
    len.div_ceil(BLOCK)
        .saturating_mul(BLOCK)
        .saturating_add(NAME_ROOM)
}

pub(super) fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_nanos() as u64)
}

impl<'a> Ledger<'a> {
    /// Makes the folder if it is missing.
    pub(super) fn lock(root: &'a Path, patience: Duration) -> io::Result<Self> {
        private::make_folder(root)?;
        let (path, started) = (root.join("ledger"), Instant::now());
        let file = loop {
            match private::try_lock(&path)? {
                Some(file) => break file,
                None if started.elapsed() > patience => {
                    let cause = "another process keeps it locked";
                    return Err(io::Error::new(io::ErrorKind::ResourceBusy, cause));
                }
                None => std::thread::sleep(Duration::from_micros(50) + started.elapsed() / 8),
            }
        };
        let mut words: Words = [0; 3 + SHARDS];
        let read = (&file.0).read_exact(bytemuck::cast_slice_mut(&mut words));
        let is_intact = read.is_ok() && words[0] == checksum(&words);
        let [_, budget, oldest, shards @ ..] = if is_intact { words } else { [0; 3 + SHARDS] };
        let mut ledger = Self {
            root,
            file,
            budget,
            oldest,
            shards,
        };
        if !is_intact {
            ledger.recount();
            ledger.save()?;
        }
        Ok(ledger)
    }

    pub(super) fn save(&mut self) -> io::Result<()> {
        let mut words: Words = [0; 3 + SHARDS];
        (words[1], words[2]) = (self.budget, self.oldest);
        words[3..].copy_from_slice(&self.shards);
        words[0] = checksum(&words);
        self.file.0.rewind()?;
        self.file.0.write_all(bytemuck::cast_slice(&words))
    }

    pub(super) fn used(&self) -> u64 {
        self.shards.iter().copied().fold(0, u64::saturating_add)
    }

    /// What `used` would be if one of a shard's entries took `new` bytes in place of `old`.
    pub(super) fn used_with(&self, shard: usize, old: u64, new: u64) -> u64 {
        self.used() - self.shards[shard] + self.shard_with(shard, old, new)
    }

    pub(super) fn replace(&mut self, shard: usize, old: u64, new: u64) {
        self.shards[shard] = self.shard_with(shard, old, new);
    }

    fn shard_with(&self, shard: usize, old: u64, new: u64) -> u64 {
        self.shards[shard].saturating_sub(old).max(BLOCK) + new
    }

    pub(super) fn recount(&mut self) {
        (0..SHARDS).for_each(|shard| drop(self.list(shard)));
    }

    /// Deletes entries that were last used before `cutoff`, until no more than `most` bytes are in
    /// use or none is found.
    pub(super) fn evict(&mut self, cutoff: u64, most: u64) {
        if cutoff <= self.oldest {
            return;
        }
        let (first, mut kept, mut oldest) = (fastrand::usize(..SHARDS), 0, u64::MAX);
        for shard in (first..SHARDS).chain(0..first) {
            for Listed { used, room, path } in self.list(shard) {
                if self.used() <= most {
                    return;
                }
                if used < cutoff && fs::remove_file(path).is_ok() {
                    self.shards[shard] -= room;
                } else {
                    (kept, oldest) = (kept + 1, oldest.min(used));
                }
            }
            // Only an empty one goes.
            if self.shards[shard] == BLOCK && fs::remove_dir(shard_path(self.root, shard)).is_ok() {
                self.shards[shard] = 0;
            }
            if kept >= SEARCHED && most > 0 {
                break;
            }
        }
        self.oldest = oldest.min(nanoseconds(SystemTime::now()));
    }

    /// A shard's entries, oldest first.
    fn list(&mut self, shard: usize) -> Vec<Listed> {
        let path = shard_path(self.root, shard);
        let is_folder = fs::symlink_metadata(&path).is_ok_and(|facts| facts.is_dir());
        let files = is_folder.then(|| fs::read_dir(path).ok()).flatten();
        let describe = |file: io::Result<fs::DirEntry>| {
            let file = file
                .ok()
                .filter(|file| is_entry_name(file.file_name().as_encoded_bytes()))?;
            let facts = file.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(Listed {
                used: nanoseconds(facts.modified().ok()?),
                room: room_for(facts.len()),
                path: file.path(),
            })
        };
        let mut entries = Vec::from_iter(files.into_iter().flatten().filter_map(describe));
        entries.sort_unstable_by_key(|entry| entry.used);
        let rooms = entries.iter().map(|entry| entry.room);
        self.shards[shard] = rooms.fold(BLOCK * u64::from(is_folder), u64::saturating_add);
        entries
    }
}

fn checksum(words: &Words) -> u64 {
    xxh3_64(bytemuck::cast_slice(&words[1..]))
}
