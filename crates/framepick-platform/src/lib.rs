//! All that differs between operating systems. An internal part of framepick.
//!
//! `unix.rs` and `windows.rs` have the same names.

pub mod private;
pub mod process;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io;

use memmap2::MmapMut;
pub use system::*;

const HUGE_PAGE: usize = 2 << 20;

/// Fresh memory that starts on a huge page, and is backed by such pages where the system can.
pub struct HugePages {
    /// The whole mapping.
    pub map: MmapMut,
    /// Where its first huge page begins.
    pub start: usize,
}

impl HugePages {
    /// Maps room for `len` bytes after `start`.
    pub fn new(len: usize) -> io::Result<Self> {
        let map = MmapMut::map_anon(Self::mapped_len(len))?;
        // Only a hint: without huge pages this is merely slower.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        let start = map.as_ptr().align_offset(HUGE_PAGE);
        Ok(Self { map, start })
    }

    /// Whether `new(len)` would map just as much.
    pub fn suits(&self, len: usize) -> bool {
        self.map.len() == Self::mapped_len(len)
    }

    fn mapped_len(len: usize) -> usize {
        len.next_multiple_of(HUGE_PAGE) + HUGE_PAGE
    }
}
