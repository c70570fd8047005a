//! Memory for output.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Weak};

use memmap2::MmapMut;

use crate::error::{Error, ErrorKind, Result};
use crate::threads::Pool;

/// From this size on, huge pages save more in page faults than a fresh mapping costs.
const MAPPED_FROM: usize = 4 << 20;
const HUGE_PAGE: usize = 2 << 20;
const MOST_RECYCLED: usize = 64;
const LARGEST_SPARE: usize = 128 << 20;

/// The last output to be dropped. Servers and training loops ask for the same size again, and
/// having the kernel clear new pages takes up to a tenth of a request.
static SPARE: Pool<MmapMut> = Pool::new();

/// The bytes of some frames. They are aligned for every [`Dtype`](crate::Dtype) and never move.
pub struct Pixels {
    storage: Storage,
    len: usize,
    recycler: Weak<Recycler>,
}

/// Takes dropped [`Pixels`] back, to spare an iterator the page faults of new ones.
pub(crate) type Recycler = Pool<Storage>;

pub(crate) enum Storage {
    Heap(Vec<u64>),
    /// With the offset of its first huge page.
    Mapped(MmapMut, usize),
}

impl Pixels {
    /// Holds anything, so every byte must be written.
    pub(crate) fn new(len: usize) -> Result<Self> {
        let storage = if len < MAPPED_FROM {
            Storage::Heap(vec![0; len.div_ceil(8)])
        } else {
            let mapped_len = len.next_multiple_of(HUGE_PAGE) + HUGE_PAGE;
            // A spare of another size is dropped here, before the new one adds to the peak.
            let spare = SPARE
                .take(|_| true)
                .filter(|spare| spare.len() == mapped_len);
            let map = spare.map_or_else(|| map(mapped_len), Ok)?;
            let start = map.as_ptr().align_offset(HUGE_PAGE);
            Storage::Mapped(map, start)
        };
        Ok(Self {
            storage,
            len,
            recycler: Weak::new(),
        })
    }

    /// All pixels from one recycler must have the same length.
    pub(crate) fn recycled(len: usize, recycler: &Arc<Recycler>) -> Result<Self> {
        let mut pixels = match recycler.take(|_| true) {
            Some(storage) => Self {
                storage,
                len,
                recycler: Weak::new(),
            },
            None => Self::new(len)?,
        };
        pixels.recycler = Arc::downgrade(recycler);
        Ok(pixels)
    }
}

fn map(len: usize) -> Result<MmapMut> {
    let refused = |cause| {
        Error::new(
            ErrorKind::Limit,
            format!("no memory for an output of {len} bytes: {cause}"),
        )
    };
    let map = MmapMut::map_anon(len).map_err(refused)?;
    // Only a hint: without huge pages this is merely slower.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

impl Deref for Pixels {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.storage {
            Storage::Heap(words) => &bytemuck::cast_slice(words)[..self.len],
            Storage::Mapped(map, start) => &map[*start..][..self.len],
        }
    }
}

impl DerefMut for Pixels {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.storage {
            Storage::Heap(words) => &mut bytemuck::cast_slice_mut(words)[..self.len],
            Storage::Mapped(map, start) => &mut map[*start..][..self.len],
        }
    }
}

impl Drop for Pixels {
    fn drop(&mut self) {
        let storage = std::mem::replace(&mut self.storage, Storage::Heap(Vec::new()));
        match (self.recycler.upgrade(), storage) {
            (Some(recycler), storage) => recycler.put(storage, MOST_RECYCLED),
            (None, Storage::Mapped(map, _)) if self.len <= LARGEST_SPARE => SPARE.put(map, 1),
            _ => {}
        }
    }
}

impl std::fmt::Debug for Pixels {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Pixels({} bytes)", self.len)
    }
}
