//! Tells what kind of archive a source is, and lists it.

use super::cursor::Archive;
use super::member::Member;
use super::{tar, zip};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::source::origin::Source;

const TAR_MARK_AT: usize = 257;
const ZIP_MARKS: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];
const COMPRESSIONS: [(&[u8], &str); 7] = [
    (b"\x1f\x8b", "gzip"),
    (b"BZh", "bzip2"),
    (b"\xfd7zXZ\0", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\x04\x22\x4d\x18", "lz4"),
    (b"7z\xbc\xaf\x27\x1c", "7z"),
    (b"Rar!\x1a\x07", "RAR"),
];

pub(crate) fn members(
    archive: Source,
    max_spool_bytes: u64,
    control: &Control,
) -> Result<Vec<Member>> {
    let name = archive.name();
    let bytes = archive.open_part(0..u64::MAX, max_spool_bytes, control);
    let listed = bytes.and_then(|bytes| {
        let archive = Archive::new(&*bytes, control);
        let listed = list(&archive);
        archive.check().and(listed)
    });
    listed.map_err(|error| error.about(&name))
}

fn list(archive: &Archive) -> Result<Vec<Member>> {
    let mut head = [0; 512];
    archive.fill(0, &mut head)?;
    // A tar begins with a name, which may look like any other mark.
    if head[TAR_MARK_AT..].starts_with(b"ustar") && !head.starts_with(ZIP_MARKS[0]) {
        tar::list(archive)
    } else if ZIP_MARKS.iter().any(|mark| head.starts_with(mark)) {
        zip::list(archive)
    } else if let Some((_, kind)) = COMPRESSIONS.iter().find(|(mark, _)| head.starts_with(mark)) {
        Err(Error::format(format!(
            "it is compressed with {kind}, so its videos cannot be read in place; \
             make it a plain tar, or a zip with zip -0"
        )))
    } else {
        tar::list(archive)
    }
}
