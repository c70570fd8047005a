//! Storing the entries of one read.

use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use framepick_platform::private;

use super::entry::Entry;
use super::folder::FrameCache;
use super::key::{Key, shard_path};
use super::ledger::{Ledger, nanoseconds, room_for};
use super::misses;

/// A read goes on without storing rather than wait longer for the lock.
const PATIENCE: Duration = Duration::from_secs(1);
/// A search for old entries frees this share of the budget, so that few stores need one.
const FREED_AT_ONCE: u64 = 128;

/// Once an entry is refused or fails, the rest are not tried.
pub(crate) struct Writer {
    cache: FrameCache,
    /// Stands for the read in the table of misses.
    read: Key,
    /// Entries that were last used before this may go.
    cutoff: OnceLock<u64>,
    has_stopped: AtomicBool,
    failure: OnceLock<io::ErrorKind>,
}

impl Writer {
    pub(crate) fn new(cache: FrameCache, read: Key) -> Self {
        Self {
            cache,
            read,
            cutoff: OnceLock::new(),
            has_stopped: AtomicBool::new(false),
            failure: OnceLock::new(),
        }
    }

    /// One whose entries displace any that have not been used since then.
    pub(crate) fn displacing(cache: FrameCache, unused_since: SystemTime) -> Self {
        Self {
            cutoff: nanoseconds(unused_since).into(),
            ..Self::new(cache, Key::of_build())
        }
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.has_stopped.load(Relaxed)
    }

    /// Why it has stopped, unless that was because the cache is full.
    pub(crate) fn failure(&self) -> Option<io::ErrorKind> {
        self.failure.get().copied()
    }

    pub(crate) fn store(&self, key: Key, entry: &mut Entry) {
        let stored = entry.sealed(key, |bytes| self.try_store(key, bytes));
        if let Err(error) = &stored {
            let _ = self.failure.set(error.kind());
        }
        self.has_stopped
            .fetch_or(!matches!(stored, Ok(true)), Relaxed);
    }

    /// The file is written in place. A reader that sees part of it fails the checksum, and two
    /// writers of one key write the same bytes.
    fn try_store(&self, key: Key, bytes: &[u8]) -> io::Result<bool> {
        let Some(mut file) = self.reserve(key, bytes.len() as u64)? else {
            return Ok(false);
        };
        // The system's own dates are too coarse to tell quick epochs apart.
        let written = file
            .write_all(bytes)
            .and_then(|()| file.set_modified(SystemTime::now()));
        written.map(|()| true).inspect_err(|_| {
            // On a full disk it would keep room that others need.
            let _ = fs::remove_file(key.path(&self.cache.root));
        })
    }

    /// An entry's file at its full length, counted first, so that a crash never breaks the budget.
    fn reserve(&self, key: Key, len: u64) -> io::Result<Option<File>> {
        let (root, shard, room) = (&*self.cache.root, key.shard(), room_for(len));
        let (mut ledger, path) = (Ledger::lock(root, PATIENCE)?, key.path(root));
        ledger.budget = self.cache.budget(&ledger);
        let capacity = FrameCache::capacity(ledger.budget);
        if ledger.used() > capacity {
            // The budget has been lowered.
            ledger.evict(u64::MAX, capacity);
        }
        let old = || fs::symlink_metadata(&path).map_or(0, |facts| room_for(facts.len()));
        let fits = |ledger: &Ledger| ledger.used_with(shard, old(), room) <= capacity;
        if !fits(&ledger) && room < capacity {
            let cutoff = match self.cutoff.get() {
                Some(&cutoff) => cutoff,
                None => misses::note(root, ledger.budget, self.read)?,
            };
            let _ = self.cutoff.set(cutoff);
            let wanted =
                ledger.used_with(shard, 0, room) - ledger.used() + capacity / FREED_AT_ONCE;
            ledger.evict(cutoff, capacity.saturating_sub(wanted).max(1));
        }
        if !fits(&ledger) {
            return ledger.save().map(|()| None);
        }
        ledger.replace(shard, old(), room);
        ledger.save()?;
        private::make_folder(&shard_path(root, shard))?;
        let file = private::options().write(true).create(true).open(path)?;
        file.set_len(len)?;
        Ok(Some(file))
    }
}
