//! Files and folders that only their user may read or write, and a lock on one.

use std::fs::File;
use std::io;
use std::path::Path;

pub use system::*;

/// An open file that no other holder has. It is let go when dropped, or when the process dies.
pub struct Locked(pub File);

#[cfg(unix)]
mod system {
    use std::fs::{self, DirBuilder, Metadata, OpenOptions, Permissions};
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};

    use rustix::fs::{FlockOperation, flock};
    use rustix::io::Errno;

    use super::{Locked, Path, io};

    /// Makes a folder and its parents, or makes sure of one that exists.
    pub fn make_folder(path: &Path) -> io::Result<()> {
        let facts = fs::symlink_metadata(path).or_else(|_| {
            DirBuilder::new().recursive(true).mode(0o700).create(path)?;
            fs::symlink_metadata(path)
        })?;
        if !facts.is_dir() || !is_own(&facts) {
            return Err(io::Error::other("it is not a folder of this user's"));
        }
        match facts.mode() & 0o077 {
            0 => Ok(()),
            _ => fs::set_permissions(path, Permissions::from_mode(facts.mode() & 0o700)),
        }
    }

    /// Whether this process's user owns it.
    pub fn is_own(facts: &Metadata) -> bool {
        // SAFETY: the call has no arguments and cannot fail.
        facts.uid() == unsafe { libc::geteuid() }
    }

    /// Options that create private files, follow no link and wait for no pipe.
    pub fn options() -> OpenOptions {
        let mut options = OpenOptions::new();
        options
            .mode(0o600)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        options
    }

    /// Opens or creates a file, unless another holder has it.
    pub fn try_lock(path: &Path) -> io::Result<Option<Locked>> {
        let file = options().read(true).write(true).create(true).open(path)?;
        match flock(&file, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::WOULDBLOCK) => Ok(None),
            locked => Ok(locked.map(|()| Some(Locked(file)))?),
        }
    }

    impl Drop for Locked {
        fn drop(&mut self) {
            // Closing is not enough: a child that was forked meanwhile has the descriptor too.
            let _ = flock(&self.0, FlockOperation::Unlock);
        }
    }
}

#[cfg(windows)]
mod system {
    use std::fs::{self, Metadata, OpenOptions};
    use std::os::windows::fs::OpenOptionsExt;

    use super::{Locked, Path, io};

    const SHARING_VIOLATION: i32 = 32;

    /// Makes a folder and its parents. They get the access rules of the folder above.
    pub fn make_folder(path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    /// Whether this process's user owns it. Here the folder's access rules decide.
    pub fn is_own(_facts: &Metadata) -> bool {
        true
    }

    /// Options that create private files.
    pub fn options() -> OpenOptions {
        OpenOptions::new()
    }

    /// Opens or creates a file, unless another holder has it.
    pub fn try_lock(path: &Path) -> io::Result<Option<Locked>> {
        match options()
            .read(true)
            .write(true)
            .create(true)
            .share_mode(0)
            .open(path)
        {
            Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Ok(None),
            opened => opened.map(|file| Some(Locked(file))),
        }
    }
}
