//! Which entries may make room for a new one, once the cache is full.
//!
//! An epoch uses every item once, so the entry that was used longest ago is needed soonest, and a
//! cache does best to keep what it has. But it must let go of a dataset that nobody reads any more.
//! Three misses of one item span a whole epoch, however it is shuffled. So an entry that has lain
//! unused from the first of them to the third is not part of the dataset, and may go.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use framepick_platform::private;

use super::key::Key;
use super::ledger::{BLOCK, nanoseconds};

pub(super) const FILE_NAME: &str = "misses";
/// An entry that has lain unused for this long may go at once.
const ABANDONED: Duration = Duration::from_secs(48 * 3600);

/// A key's number, and the times of its last two misses.
type Slot = [u64; 3];

fn slots(budget: u64) -> u64 {
    (budget >> 13).clamp(BLOCK / size_of::<Slot>() as u64, 1 << 23)
}

/// The room that the table of misses takes.
pub(super) fn room(budget: u64) -> u64 {
    (slots(budget) * size_of::<Slot>() as u64).next_multiple_of(BLOCK)
}

/// Notes a miss, and returns the time before which entries may go for it. A slot that is lost or
/// torn only makes that a worse guess.
pub(super) fn note(root: &Path, budget: u64, key: Key) -> io::Result<u64> {
    let path = root.join(FILE_NAME);
    let mut file = private::options()
        .read(true)
        .write(true)
        .create(true)
        .open(path)?;
    let place = SeekFrom::Start(key.number() % slots(budget) * size_of::<Slot>() as u64);
    let mut slot: Slot = [0; 3];
    file.seek(place)?;
    let read = file.read_exact(bytemuck::cast_slice_mut(&mut slot));
    let is_own = read.is_ok() && slot[0] == key.number();
    let [_, last, before_last] = if is_own { slot } else { [0; 3] };
    let now = nanoseconds(SystemTime::now());
    file.seek(place)?;
    file.write_all(bytemuck::cast_slice(&[key.number(), now, last]))?;
    Ok(before_last.clamp(now.saturating_sub(ABANDONED.as_nanos() as u64), now))
}
