//! Lists a zip, from its directory and each video's own header.

use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipLocator};

use super::cursor::Archive;
use super::member::{Member, is_video, refusal};
use crate::error::{Error, Result};

/// The record that ends a zip, with the longest comment that it can have.
const MOST_END_BYTES: u64 = 22 + 0xffff;
/// So many headers of a remote zip are fetched side by side.
const HEADERS_AT_ONCE: usize = 64;
/// A header's fixed part and its usual extra fields.
const HEADER_BYTES: u64 = 256;

pub(super) fn list(archive: &Archive) -> Result<Vec<Member>> {
    let mut buffer = vec![0; 4 * RECOMMENDED_BUFFER_SIZE];
    let locator = ZipLocator::new().max_search_space(MOST_END_BYTES);
    let zip: ZipArchive<_> = locator
        .locate_in_reader(
            archive,
            &mut buffer[..RECOMMENDED_BUFFER_SIZE],
            archive.bytes.len(),
        )
        .map_err(|(_, error)| damaged(error))?;
    let (mut entries, mut videos) = (zip.entries(&mut buffer), Vec::new());
    while let Some(entry) = entries.next_entry().map_err(damaged)? {
        let name = String::from_utf8_lossy(entry.file_path().as_bytes()).into_owned();
        if !is_video(&name) {
            continue;
        } else if entry.flags().is_encrypted() {
            return Err(refusal(&name, "is encrypted"));
        } else if entry.compression_method() != CompressionMethod::STORE {
            let cause = "is compressed, so it cannot be read in place; pack it with zip -0";
            return Err(refusal(&name, cause));
        } else if entry.mode().is_symlink() {
            return Err(refusal(&name, "is a link; pack it without --symlinks"));
        }
        videos.push((name, entry.local_header_offset(), entry.wayfinder()));
    }
    let mut members = Vec::with_capacity(videos.len());
    for batch in videos.chunks(HEADERS_AT_ONCE) {
        let headers = (batch.iter())
            .map(|(name, at, _)| *at..at.saturating_add(HEADER_BYTES + name.len() as u64));
        let _fetching = archive.bytes.prefetch(headers.collect(), archive.control);
        for (name, header_start, place) in batch {
            let (start, end) = zip
                .get_entry(*place)
                .map_err(damaged)?
                .compressed_data_range();
            let (bytes, control) = (archive.bytes, archive.control);
            members.push(Member::new(
                name.clone(),
                *header_start,
                start..end,
                bytes,
                control,
            )?);
        }
    }
    Ok(members)
}

fn damaged(error: rawzip::Error) -> Error {
    Error::format(format!("the zip archive is damaged or cut short: {error}"))
}
