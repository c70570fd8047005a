//! The frame cache: a folder of checked entries, shared by processes with no server.
//!
//! The file system is the store. An entry is a file named after its key, whose date says when it
//! was last used, so a hit takes no lock. Only the count of bytes in use needs one.

mod entry;
mod folder;
mod key;
mod ledger;
mod misses;
mod writer;

pub(crate) use entry::Entry;
pub use folder::FrameCache;
pub(crate) use key::Key;
pub(crate) use writer::Writer;
