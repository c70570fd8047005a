//! A file on a disk, which may grow while it is open but must not otherwise change.
//!
//! The system tells that a file was written to, but not where. A write that makes it longer is
//! taken for an append if the old end and a sample of the rest are still there. One that does not
//! may have changed any byte, and is refused.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{io, thread};

use arc_swap::ArcSwap;
use framepick_platform as platform;
use xxhash_rust::xxh3::xxh3_128;

use super::bytes::{Bytes, Identity, shrank};
use super::content_sample::ContentSample;
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};

/// A file up to this size is hashed whole, so that a new date alone does it no harm.
const SMALL_BYTES: u64 = 256 << 10;
const END_BYTES: u64 = 64;
/// A size that a writer fills in may lie in the old end.
const SIZE_FIELD_BYTES: usize = 8;
/// For this long after an append, a recorder may go back to complete its header.
const FINISHING_TIME: Duration = Duration::from_secs(10);
/// An append sets the date before the size, so the size is given this long to follow.
const APPEND_TIME: Duration = Duration::from_millis(500);
const APPEND_POLLS: u32 = 100;
/// Two writes within a tick of the file system's clock leave the same date. FAT's is 2 s.
const COARSE_TICK: Duration = Duration::from_secs(3);
const FINE_TICK: Duration = Duration::from_millis(50);

/// Changes with every write.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    len: u64,
    modified: SystemTime,
    inode: Option<(u64, u64, Duration)>,
}

impl Stamp {
    fn of(file: &File) -> io::Result<Self> {
        let facts = file.metadata()?;
        Ok(Self {
            len: facts.len(),
            modified: facts.modified()?,
            inode: platform::inode(&facts),
        })
    }

    /// `None` if a write after `now` could leave the same stamp.
    fn identity(&self, now: SystemTime) -> Option<Identity> {
        let (device, inode, changed) = self.inode?;
        let modified = self.modified.duration_since(UNIX_EPOCH).ok()?;
        let is_past = |time: Duration| {
            let tick = match time.subsec_nanos() {
                0 => COARSE_TICK,
                _ => FINE_TICK,
            };
            let now = now.duration_since(UNIX_EPOCH);
            now.is_ok_and(|now| now.saturating_sub(time) > tick)
        };
        let numbers = [device, inode, self.len].map(u64::to_le_bytes);
        let times = [modified, changed].map(|time| time.as_nanos().to_le_bytes());
        (is_past(modified) && is_past(changed))
            .then(|| Identity::new("file", &[numbers.as_flattened(), times.as_flattened()]))
    }
}

/// The file as it was when its content was last known to be the same.
#[derive(Clone, Copy)]
struct Checked {
    stamp: Stamp,
    /// The date of the last append that was seen.
    appended: Option<SystemTime>,
}

/// Read by position, since threads and forked children share the file's own offset.
pub(super) struct RegularFile {
    file: Arc<File>,
    opened: Stamp,
    /// Settled at opening, since what is read from then on must all be of one version.
    identity: Option<Identity>,
    checked: ArcSwap<Checked>,
    /// Never cleared: a file that is being written again passes for a grown one later.
    is_overwritten: Arc<AtomicBool>,
    end: Vec<u8>,
    hash: Option<u128>,
    sample: ContentSample,
}

impl RegularFile {
    pub(super) fn open(file: File) -> Result<Self> {
        let now = SystemTime::now();
        let stamp = Stamp::of(&file)?;
        Ok(Self {
            opened: stamp,
            identity: stamp.identity(now),
            checked: ArcSwap::from_pointee(Checked {
                stamp,
                appended: None,
            }),
            is_overwritten: Arc::default(),
            end: end_of(&file, stamp.len)?,
            hash: hash_of(&file, stamp.len)?,
            sample: ContentSample::default(),
            file: Arc::new(file),
        })
    }

    /// A file that no other process can open has no use for an identity.
    pub(super) fn temporary(file: File) -> Result<Self> {
        Ok(Self {
            identity: None,
            ..Self::open(file)?
        })
    }

    /// Fails if the file was overwritten. It may have grown.
    fn check_unchanged(&self) -> Result<()> {
        // In this order, so that another thread's later look is not taken for the past.
        let before = **self.checked.load();
        let now = Stamp::of(&self.file)?;
        if now.len < before.stamp.len {
            self.is_overwritten.store(true, Relaxed);
            return Err(shrank());
        }
        if now != before.stamp && !self.is_overwritten.load(Relaxed) {
            match self.check_change(before, now)? {
                Some(checked) => self.checked.store(Arc::new(checked)),
                None => self.is_overwritten.store(true, Relaxed),
            }
        }
        if self.is_overwritten.load(Relaxed) {
            let message = "it has been overwritten since it was opened, \
                           or its date says so; open it again";
            return Err(Error::new(ErrorKind::Io, message));
        }
        Ok(())
    }

    /// `None` if the bytes that the file had at opening may have changed.
    fn check_change(&self, before: Checked, mut now: Stamp) -> Result<Option<Checked>> {
        let is_finishing = (before.appended)
            .and_then(|appended| now.modified.duration_since(appended).ok())
            .is_some_and(|since| since < FINISHING_TIME);
        if now.len == before.stamp.len && !is_finishing {
            let is_same = match self.hash.filter(|_| before.appended.is_none()) {
                Some(hash) => hash_of(&self.file, self.len())? == Some(hash),
                // Renaming a file, or changing its mode, leaves this date as it was.
                None => now.modified == before.stamp.modified,
            };
            if !is_same {
                now = self.wait_for_growth(now)?;
                if now.len <= before.stamp.len {
                    return Ok(None);
                }
            }
        }
        let end = end_of(&self.file, self.len())?;
        let changed = end.iter().zip(&self.end).filter(|(now, then)| now != then);
        let read = |offset, into: &mut [u8]| platform::read_exact_at(&self.file, into, offset);
        let is_kept = changed.count() <= SIZE_FIELD_BYTES && self.sample.agrees(read)?;
        let appended = (now.len > before.stamp.len).then_some(now.modified);
        Ok(is_kept.then_some(Checked {
            stamp: now,
            appended: appended.or(before.appended),
        }))
    }

    fn wait_for_growth(&self, from: Stamp) -> io::Result<Stamp> {
        for _ in 0..APPEND_POLLS {
            thread::sleep(APPEND_TIME / APPEND_POLLS);
            let now = Stamp::of(&self.file)?;
            if now.len != from.len {
                return Ok(now);
            }
        }
        Ok(from)
    }
}

fn read(file: &File, offset: u64, into: &mut [u8]) -> Result<()> {
    match platform::read_exact_at(file, into, offset) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(shrank()),
        outcome => Ok(outcome?),
    }
}

fn end_of(file: &File, len: u64) -> Result<Vec<u8>> {
    let mut end = vec![0; len.min(END_BYTES) as usize];
    read(file, len.saturating_sub(END_BYTES), &mut end)?;
    Ok(end)
}

/// `None` unless the file is small.
fn hash_of(file: &File, len: u64) -> Result<Option<u128>> {
    if len > SMALL_BYTES {
        return Ok(None);
    }
    let mut content = vec![0; len as usize];
    read(file, 0, &mut content)?;
    Ok(Some(xxh3_128(&content)))
}

impl Bytes for RegularFile {
    fn len(&self) -> u64 {
        self.opened.len
    }

    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()> {
        let outcome = read(&self.file, offset, into);
        // Afterwards, so that no write can slip in between.
        self.check_unchanged()?;
        outcome?;
        control.count_bytes(into.len() as u64);
        self.sample.remember(offset, into, self.len());
        Ok(())
    }

    fn identity(&self) -> Option<Identity> {
        let is_as_opened = Stamp::of(&self.file).ok()? == self.opened;
        self.identity.filter(|_| is_as_opened)
    }

    fn grown(&self) -> Result<Option<Arc<dyn Bytes>>> {
        self.check_unchanged()?;
        let checked = self.checked.load_full();
        if checked.stamp.len == self.len() {
            return Ok(None);
        }
        Ok(Some(Arc::new(Self {
            file: Arc::clone(&self.file),
            opened: checked.stamp,
            identity: None,
            end: end_of(&self.file, checked.stamp.len)?,
            checked: ArcSwap::new(checked),
            is_overwritten: Arc::clone(&self.is_overwritten),
            hash: None,
            sample: self.sample.thinned(),
        })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_has_no_identity_within_a_tick_of_the_last_change() {
        let identity = |changed_ms, now_ms| {
            let stamp = Stamp {
                len: 1,
                modified: UNIX_EPOCH,
                inode: Some((1, 2, Duration::from_millis(changed_ms))),
            };
            stamp.identity(UNIX_EPOCH + Duration::from_millis(now_ms))
        };
        for (changed, fresh, settled) in [(9_001, 9_010, 9_100), (9_000, 11_000, 13_000)] {
            assert_eq!(identity(changed, changed - 1), None);
            assert_eq!(identity(changed, fresh), None);
            assert!(identity(changed, settled).is_some());
            assert_eq!(identity(changed, settled), identity(changed, 99_000));
        }
        assert_ne!(identity(9_001, 99_000), identity(9_002, 99_000));
    }
}
