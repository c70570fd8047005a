//! Memory for output.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Weak};

use framepick_platform::HugePages;

use crate::error::{Error, ErrorKind, Result};
use crate::threads::Pool;

/// From this size on, huge pages save more in page faults than a fresh mapping costs.
const MAPPED_FROM: usize = 4 << 20;
const MOST_RECYCLED: usize = 64;
const LARGEST_SPARE: usize = 128 << 20;

/// The last output to be dropped. Servers and training loops ask for the same size again, and
/// having the kernel clear new pages takes up to a tenth of a request.
static SPARE: Pool<HugePages> = Pool::new();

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
    Mapped(HugePages),
}

impl Pixels {
    /// Holds anything, so every byte must be written.
    pub(crate) fn new(len: usize) -> Result<Self> {
        let storage = if len < MAPPED_FROM {
            Storage::Heap(vec![0; len.div_ceil(8)])
        } else {
            // A spare of another size is dropped here, before the new one adds to the peak.
            let spare = SPARE.take(|_| true).filter(|spare| spare.suits(len));
            Storage::Mapped(spare.map_or_else(|| map(len), Ok)?)
        };
        Ok(Self {
            storage,
            len,
            recycler: Weak::new(),
        })
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let mut copy = Self::new(self.len)?;
        copy.copy_from_slice(self);
        Ok(copy)
    }

    pub(crate) fn recycled(len: usize, recycler: &Arc<Recycler>) -> Result<Self> {
        let mut pixels = match recycler.take(|storage| match storage {
            Storage::Heap(words) => words.len() == len.div_ceil(8),
            Storage::Mapped(pages) => pages.suits(len),
        }) {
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

fn map(len: usize) -> Result<HugePages> {
    HugePages::new(len).map_err(|cause| {
        let message = format!("no memory for an output of {len} bytes: {cause}");
        Error::new(ErrorKind::Limit, message)
    })
}

impl Deref for Pixels {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.storage {
            Storage::Heap(words) => &bytemuck::cast_slice(words)[..self.len],
            Storage::Mapped(pages) => &pages.map[pages.start..][..self.len],
        }
    }
}

impl DerefMut for Pixels {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.storage {
            Storage::Heap(words) => &mut bytemuck::cast_slice_mut(words)[..self.len],
            Storage::Mapped(pages) => &mut pages.map[pages.start..][..self.len],
        }
    }
}

impl Drop for Pixels {
    fn drop(&mut self) {
        let storage = std::mem::replace(&mut self.storage, Storage::Heap(Vec::new()));
        match (self.recycler.upgrade(), storage) {
            (Some(recycler), storage) => recycler.put(storage, MOST_RECYCLED),
            (None, Storage::Mapped(pages)) if self.len <= LARGEST_SPARE => SPARE.put(pages, 1),
            _ => {}
        }
    }
}

impl std::fmt::Debug for Pixels {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Pixels({} bytes)", self.len)
    }
}
