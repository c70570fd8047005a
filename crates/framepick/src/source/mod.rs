//! Bytes at an offset, from files, memory, readers, streams, archives and servers.

mod archive;
mod bytes;
mod content_sample;
mod file;
mod location;
mod memory;
mod origin;
mod part;
mod pictures;
mod reader;
mod redact;
mod regular_file;
#[cfg(feature = "remote")]
pub(crate) mod remote;
mod spool;
#[cfg(test)]
mod tests;

pub use self::archive::Member;
pub(crate) use self::archive::members;
pub(crate) use self::bytes::Bytes;
pub use self::origin::Source;
