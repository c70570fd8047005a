//! Linux and macOS.

use std::ffi::{OsString, c_int};
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::Errno;

/// The C library's number for "try again".
pub const EAGAIN: c_int = Errno::AGAIN.raw_os_error();
/// Whether a command's `*.mp4` reaches it as the names of files.
pub const SHELL_EXPANDS_PATTERNS: bool = true;

/// Opens for reading, without waiting for a pipe's writer.
pub fn open(path: &Path) -> io::Result<File> {
    let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed();
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    // Reads may block again: a pipe's are polled first.
    fcntl_setfl(&file, OFlags::empty())?;
    Ok(file)
}

/// Whether it can be read by position, unlike a pipe or a device. A folder is an error.
pub fn is_regular(file: &File) -> io::Result<bool> {
    match file.metadata()? {
        facts if facts.is_dir() => Err(Errno::ISDIR.into()),
        facts => Ok(facts.is_file()),
    }
}

/// The device, the inode, and the time of the last change of any kind, which no program can set.
pub fn inode(facts: &Metadata) -> Option<(u64, u64, Duration)> {
    let seconds = Duration::from_secs(facts.ctime().try_into().ok()?);
    let nanoseconds = Duration::from_nanos(facts.ctime_nsec().try_into().ok()?);
    Some((facts.dev(), facts.ino(), seconds + nanoseconds))
}

/// Fills `into`, whatever the file's own position. Threads may do so at once.
pub fn read_exact_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(into, offset)
}

/// The standard input, with a descriptor of its own.
pub fn standard_input() -> io::Result<File> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// The file behind one of Python's descriptors, if it can be read without moving its position.
///
/// # Safety
/// `descriptor` stays open during the call.
pub unsafe fn duplicate(descriptor: c_int) -> io::Result<Option<File>> {
    // SAFETY: open by the caller's promise.
    let borrowed = unsafe { BorrowedFd::borrow_raw(descriptor) };
    Ok(Some(borrowed.try_clone_to_owned()?.into()))
}

/// Has these run before each fork, and after it on both sides. Returns false if that failed.
pub fn on_fork(
    before: extern "C" fn(),
    in_parent: extern "C" fn(),
    in_child: extern "C" fn(),
) -> bool {
    // SAFETY: the handlers are safe functions, and stay valid until this library is unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) == 0 }
}

/// What the path of a `file://` URL names.
pub fn path_in_url(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// A pipe or a device whose reads give up with `Interrupted` after `patience`.
pub fn impatient(file: File, patience: Duration) -> io::Result<impl Read> {
    let patience = Timespec::try_from(patience).map_err(io::Error::other)?;
    Ok(Polled { file, patience })
}

struct Polled {
    file: File,
    patience: Timespec,
}

impl Read for Polled {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let readable = PollFd::new(&self.file, PollFlags::IN);
        match poll(&mut [readable], Some(&self.patience))? {
            0 => Err(io::ErrorKind::Interrupted.into()),
            _ => self.file.read(into),
        }
    }
}
