//! Output is written under a hidden name, and takes its real one only when it is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::failure::{Failure, Result};
use crate::signals::{self, Deferral};

/// A hidden folder on the target's file system. It goes, with all in it, when this is dropped.
pub(crate) struct Staging {
    folder: TempDir,
    // After `folder`, so that it is dropped after it.
    _deferral: Deferral,
}

impl Staging {
    pub(crate) fn near(target: &Path) -> io::Result<Self> {
        let target = std::path::absolute(target)?;
        let nearest = target
            .ancestors()
            .find(|path| path.exists() && (path.is_dir() || *path != target));
        let _deferral = Deferral::new();
        let folder = tempfile::Builder::new()
            .prefix(".framepick-")
            .tempdir_in(nearest.unwrap_or(&target));
        // The library's message would name the hidden folder, of which the user knows nothing.
        Ok(Self {
            folder: folder.map_err(|error| error.kind())?,
            _deferral,
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Renames, making any missing parent folders.
pub(crate) fn move_into_place(staged: &Path, target: &Path) -> io::Result<()> {
    // A rename refuses a name that ends in `/.`.
    let target: PathBuf = target.components().collect();
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(staged, target)
}

/// One output file.
pub(crate) struct StagedFile {
    writer: BufWriter<File>,
    staging: Staging,
    /// As the user gave it, and with links followed.
    name: PathBuf,
    target: PathBuf,
}

impl StagedFile {
    const STAGED_NAME: &str = "unfinished";

    pub(crate) fn create(name: &Path, video: &Path) -> Result<Self> {
        let target = name.canonicalize().unwrap_or_else(|_| name.to_owned());
        if target.exists() && !target.is_file() {
            return Err(Failure::at(name, "exists, and is not a file"));
        }
        if video.canonicalize().is_ok_and(|video| video == target) {
            return Err(Failure::at(name, "is the video itself"));
        }
        let failure = |error| Failure::at(name, error);
        let staging = Staging::near(&target).map_err(failure)?;
        let file = File::create(staging.path().join(Self::STAGED_NAME)).map_err(failure)?;
        Ok(Self {
            writer: BufWriter::new(file),
            staging,
            name: name.to_owned(),
            target,
        })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result {
        self.writer
            .write_all(bytes)
            .map_err(|error| Failure::at(&self.name, error))
    }

    pub(crate) fn finish(mut self) -> Result {
        signals::check()?;
        let staged = self.staging.path().join(Self::STAGED_NAME);
        let moved = self
            .writer
            .flush()
            .and_then(|()| move_into_place(&staged, &self.target));
        moved.map_err(|error| Failure::at(&self.name, error))
    }
}
