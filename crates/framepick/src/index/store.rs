//! Index files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use super::saved::MAGIC;
use crate::error::{Error, Result};

/// The file's bytes. Of a file that is no index, which may be huge, only the first few.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    // Opening a pipe would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(Error::format("not a framepick index"));
    }
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    Read::by_ref(&mut file)
        .take(MAGIC.len() as u64)
        .read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// Readers see the old file or the new one, whole, however many processes write at once.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let occupied = || {
        Error::from(io::Error::new(
            io::ErrorKind::AlreadyExists,
            "exists and is not a framepick index, so it was left as it is",
        ))
    };
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    // Created like any other file, so that it gets the usual permissions.
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let mut draft = tempfile::Builder::new()
        .prefix(".framepick-")
        .make_in(folder, create)?;
    draft.write_all(bytes)?;
    draft.as_file().sync_data()?;
    let draft = match draft.persist_noclobber(&target) {
        Ok(_) => return Ok(()),
        Err(refused) => refused.file,
    };
    match read(&target) {
        // An empty file, as `mktemp` makes, holds nothing to lose.
        Ok(old) if old.is_empty() || old.starts_with(MAGIC) => {}
        Err(error)
            if error
                .io_error()
                .is_some_and(|cause| cause.kind() == io::ErrorKind::NotFound) => {}
        Err(error) if error.io_error().is_some() => return Err(error),
        _ => return Err(occupied()),
    }
    draft.persist(&target).map_err(|refused| refused.error)?;
    Ok(())
}
