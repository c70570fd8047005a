//! Where a video lies in its archive.

use std::ops::Range;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};
use crate::folder::{has_video_extension, is_hidden};
use crate::source::bytes::Bytes;
use crate::source::origin::Source;
use crate::source::part;

/// Holds a header with any real name.
const MOST_HEADER_BYTES: u16 = 4096;

/// A video in a tar or a zip, as [`Opener::members`](crate::Opener::members) lists it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Its path in the archive.
    pub name: String,
    /// Where its bytes begin in the archive.
    pub offset: u64,
    /// The number of its bytes.
    pub size: u64,
    /// The length and the hash of the header before `offset`, by which opening notices that the
    /// archive was packed again.
    pub header: (u16, u64),
}

impl Member {
    pub(super) fn new(
        name: String,
        header_start: u64,
        data: Range<u64>,
        archive: &dyn Bytes,
        control: &Control,
    ) -> Result<Self> {
        if data.end > archive.len() {
            return Err(refusal(&name, "is cut short"));
        }
        let len = (data.start.saturating_sub(header_start)).min(MOST_HEADER_BYTES.into()) as u16;
        let hash = hash(archive, data.start - u64::from(len), len, control)?;
        Ok(Self {
            name,
            offset: data.start,
            size: data.end - data.start,
            header: (len, hash),
        })
    }

    /// The video, read in place from the archive that it was listed in. Nothing else is read.
    pub fn source(&self, archive: impl Into<Source>) -> Source {
        let archive = archive.into();
        let (len, listed) = self.header;
        let start = self.offset.saturating_sub(len.into());
        let (end, size) = (self.offset.saturating_add(self.size), self.size);
        let name = format!("{}/{}", archive.name(), self.name);
        Source::new(name, move |limit, control| {
            let entry = archive.open_part(start..end, limit, control)?;
            let is_whole = entry.len().checked_sub(len.into()) == Some(size);
            if !is_whole || hash(&*entry, 0, len, control)? != listed {
                let message = "the archive has changed since its members were listed";
                return Err(Error::new(ErrorKind::Io, message));
            }
            Ok(part::of(entry, len.into()..u64::MAX))
        })
    }
}

fn hash(bytes: &dyn Bytes, offset: u64, len: u16, control: &Control) -> Result<u64> {
    let mut header = vec![0; len.into()];
    bytes.read_at(offset, &mut header, control)?;
    Ok(xxh3_64(&header))
}

/// As in a folder. That also leaves out the `._a.mp4` that macOS packs beside `a.mp4`.
pub(super) fn is_video(name: &str) -> bool {
    !name.ends_with('/') && has_video_extension(Path::new(name)) && !is_hidden(Path::new(name))
}

pub(super) fn refusal(name: &str, cause: &str) -> Error {
    Error::format(format!("its member {name:?} {cause}"))
}
