//! Output is written under a hidden name, and takes its real one only when it is complete.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use framepick_platform::process::{hold, host_name};
use tempfile::TempDir;

use crate::failure::{Failure, Result};
use crate::signals::{self, Deferral};

/// The file in a hidden folder that its process holds for as long as it lives.
const HELD: &str = "held";
const UNFINISHED: &str = "unfinished";

/// A hidden folder on the target's file system. It goes, with all in it, when this is dropped.
pub(crate) struct Staging {
    // The fields are dropped in this order.
    _held: Option<File>,
    folder: TempDir,
    _deferral: Deferral,
}

impl Staging {
    pub(crate) fn near(target: &Path) -> io::Result<Self> {
        let target = std::path::absolute(target)?;
        let mut existing = target
            .ancestors()
            .filter(|path| path.exists() && (path.is_dir() || *path != target));
        let nearest = existing.next().unwrap_or(&target);
        // Locks on a network's file system may not reach other machines, so each clears up its own.
        let host = host_name().replace(|character: char| !character.is_alphanumeric(), "");
        let prefix = format!(".framepick-{host}-");
        // An earlier run may have started before the nearest folder was made.
        for folder in [nearest].into_iter().chain(existing.next()) {
            remove_abandoned(folder, &prefix);
        }
        let _deferral = Deferral::new();
        let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(nearest);
        // The library's message would name the hidden folder, of which the user knows nothing.
        let folder = folder.map_err(|error| error.kind())?;
        Ok(Self {
            // Where the file system has no locks, nobody can take the folder for abandoned either.
            _held: hold(&folder.path().join(HELD)).ok(),
            folder,
            _deferral,
        })
    }

    /// Where to make the file or folder.
    pub(crate) fn unfinished(&self) -> PathBuf {
        self.folder.path().join(UNFINISHED)
    }
}

/// Removes the hidden folders of runs that were killed. No output depends on it, so it never fails.
fn remove_abandoned(folder: &Path, prefix: &str) {
    // A run over many videos would otherwise list its growing folder for each.
    static SEEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SEEN
        .lock()
        .is_ok_and(|mut seen| seen.insert(folder.to_owned()))
    {
        return;
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        // A run holds its file before it begins its output.
        if entry.file_name().to_string_lossy().starts_with(prefix)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && path.join(UNFINISHED).exists()
            && hold(&path.join(HELD)).is_ok()
        {
            let _ = fs::remove_dir_all(path);
        }
    }
}

/// Where one video's output goes.
pub(crate) struct Destination {
    pub(crate) path: PathBuf,
    /// Whether a file that is there may be replaced. A folder follows rules of its own.
    pub(crate) may_replace: bool,
    pub(crate) video: PathBuf,
}

impl Destination {
    fn require_free(&self) -> Result {
        if self.may_replace || self.path.symlink_metadata().is_err() {
            return Ok(());
        }
        let cause = "exists; replace it with --overwrite, or choose another name with -o";
        Err(Failure::at(&self.path, cause))
    }
}

/// One output file.
pub(crate) struct StagedFile<'a> {
    writer: BufWriter<File>,
    staging: Staging,
    destination: &'a Destination,
    /// With links followed.
    target: PathBuf,
}

impl<'a> StagedFile<'a> {
    pub(crate) fn create(destination: &'a Destination) -> Result<Self> {
        let Destination { path, video, .. } = destination;
        let target = path.canonicalize().unwrap_or_else(|_| path.clone());
        if target.exists() && !target.is_file() {
            return Err(Failure::at(path, "exists, and is not a file"));
        }
        if video.canonicalize().is_ok_and(|video| video == target) {
            return Err(Failure::at(path, "is the video itself"));
        }
        destination.require_free()?;
        let failure = |error| Failure::at(path, error);
        let staging = Staging::near(&target).map_err(failure)?;
        Ok(Self {
            writer: BufWriter::new(File::create(staging.unfinished()).map_err(failure)?),
            staging,
            destination,
            target,
        })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result {
        self.writer
            .write_all(bytes)
            .map_err(|error| Failure::at(&self.destination.path, error))
    }

    /// What is never written stays a hole, which takes no room on most file systems.
    pub(crate) fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result {
        let sought = self.writer.seek(SeekFrom::Start(offset));
        sought.map_err(|error| Failure::at(&self.destination.path, error))?;
        self.write(bytes)
    }

    pub(crate) fn set_len(&mut self, len: u64) -> Result {
        let set = self.writer.get_ref().set_len(len);
        set.map_err(|error| Failure::at(&self.destination.path, error))
    }

    pub(crate) fn finish(mut self) -> Result {
        signals::check()?;
        let failure = |error| Failure::at(&self.destination.path, error);
        self.writer.flush().map_err(failure)?;
        let staged = self.staging.unfinished();
        self.target
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .map_err(failure)?;
        // Unlike a rename, a link never replaces a file that has appeared meanwhile.
        if !self.destination.may_replace && fs::hard_link(&staged, &self.target).is_ok() {
            return Ok(());
        }
        self.destination.require_free()?;
        fs::rename(staged, &self.target).map_err(failure)
    }
}
