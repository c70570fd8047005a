//! Lists a tar, by stepping from header to header.

use std::collections::HashMap;
use std::io::Read;

use tar::{Entry, EntryType};

use super::cursor::Archive;
use super::member::{Member, is_video, refusal};
use crate::error::{Error, Result};

const BLOCK_BYTES: u64 = 512;

pub(super) fn list(archive: &Archive) -> Result<Vec<Member>> {
    let mut tar = tar::Archive::new(archive.cursor());
    let mut members: Vec<Member> = Vec::new();
    // A file that was packed under two names is stored once.
    let mut numbers: HashMap<String, usize> = HashMap::new();
    let mut header_start = 0;
    for entry in tar.entries_with_seek()? {
        let mut entry = entry.map_err(|_| unreadable(header_start))?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let start = entry.raw_file_position();
        let data = start..start.saturating_add(stored_size(&entry));
        if data.end > archive.bytes.len() {
            return Err(refusal(&name, "is cut short"));
        }
        let kind = entry.header().entry_type();
        if is_video(&name) && !kind.is_dir() {
            let member = if is_sparse(&mut entry) {
                return Err(refusal(
                    &name,
                    "is stored in pieces; pack it without --sparse",
                ));
            } else if kind.is_file() || kind.is_contiguous() {
                Member::new(
                    name,
                    header_start,
                    data.clone(),
                    archive.bytes,
                    archive.control,
                )?
            } else {
                let target = entry.link_name_bytes().filter(|_| kind.is_hard_link());
                match target.and_then(|target| numbers.get(&*String::from_utf8_lossy(&target))) {
                    Some(&number) => Member {
                        name,
                        ..members[number].clone()
                    },
                    None => {
                        let cause = "is a link; pack it with --dereference --hard-dereference";
                        return Err(refusal(&name, cause));
                    }
                }
            };
            numbers.insert(member.name.clone(), members.len());
            members.push(member);
        }
        header_start = data.end.next_multiple_of(BLOCK_BYTES);
    }
    // A whole tar ends in blocks of zeros.
    match header_start < archive.bytes.len() {
        true => Ok(members),
        false => Err(unreadable(header_start)),
    }
}

fn stored_size(entry: &Entry<impl Read>) -> u64 {
    match entry.header().entry_type() {
        EntryType::GNUSparse => entry.header().entry_size().unwrap_or(0),
        _ => entry.size(),
    }
}

fn is_sparse(entry: &mut Entry<impl Read>) -> bool {
    let kind = entry.header().entry_type();
    let mut extensions = entry
        .pax_extensions()
        .into_iter()
        .flatten()
        .flatten()
        .flatten();
    kind.is_gnu_sparse() || extensions.any(|one| one.key_bytes().starts_with(b"GNU.sparse."))
}

fn unreadable(offset: u64) -> Error {
    Error::format(match offset {
        0 => "not a tar or a zip archive".to_owned(),
        _ => format!("the tar archive is damaged or cut short at byte {offset}"),
    })
}
