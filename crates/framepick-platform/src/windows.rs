//! Windows.

use std::ffi::c_int;
use std::fs::{File, Metadata};
use std::io::{self, Cursor, ErrorKind, Read};
use std::os::windows::fs::FileExt;
use std::os::windows::io::AsHandle;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::Duration;

/// The C library's number for "try again".
pub const EAGAIN: c_int = 11;
/// Whether a command's `*.mp4` reaches it as the names of files.
pub const SHELL_EXPANDS_PATTERNS: bool = false;

const RELAYED_BYTES: usize = 64 << 10;

/// Opens for reading, without waiting for a pipe's writer.
pub fn open(path: &Path) -> io::Result<File> {
    // Windows would only say that access is denied.
    File::open(path).map_err(|error| match path.is_dir() {
        true => ErrorKind::IsADirectory.into(),
        false => error,
    })
}

/// Whether it can be read by position, unlike a pipe or a device. A folder is an error.
pub fn is_regular(file: &File) -> io::Result<bool> {
    let is_on_disk = winapi_util::file::typ(file)?.is_disk();
    match is_on_disk && file.metadata()?.is_dir() {
        true => Err(ErrorKind::IsADirectory.into()),
        false => Ok(is_on_disk),
    }
}

/// Always `None`: a program can set every time that a file has here.
pub fn inode(_facts: &Metadata) -> Option<(u64, u64, Duration)> {
    None
}

/// Fills `into`, whatever the file's own position, which moves. Threads may do so at once.
pub fn read_exact_at(file: &File, mut into: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !into.is_empty() {
        let count = file.seek_read(into, offset)?;
        if count == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        into = &mut into[count..];
        offset += count as u64;
    }
    Ok(())
}

/// The standard input, with a handle of its own.
pub fn standard_input() -> io::Result<File> {
    Ok(io::stdin().as_handle().try_clone_to_owned()?.into())
}

/// Always `None`: reading a duplicate would move the position of Python's file.
///
/// # Safety
/// `descriptor` stays open during the call.
pub unsafe fn duplicate(_descriptor: c_int) -> io::Result<Option<File>> {
    Ok(None)
}

/// What the path of a `file://` URL names. A drive's letter follows a slash there.
pub fn path_in_url(bytes: Vec<u8>) -> PathBuf {
    let path = match &bytes[..] {
        [b'/', _, b':', ..] => &bytes[1..],
        whole => whole,
    };
    String::from_utf8_lossy(path).into_owned().into()
}

/// A pipe or a device whose reads give up with `Interrupted` after `patience`.
///
/// Pipes cannot be polled, so a thread reads. It ends with its first read after this is dropped.
pub fn impatient(mut file: File, patience: Duration) -> io::Result<impl Read> {
    let (sender, pieces) = sync_channel(1);
    thread::Builder::new().spawn(move || {
        loop {
            let mut piece = vec![0; RELAYED_BYTES];
            let outcome = file.read(&mut piece).map(|count| piece.truncate(count));
            if piece.is_empty() || sender.send(outcome.map(|()| piece)).is_err() {
                return;
            }
        }
    })?;
    Ok(Relayed {
        pieces,
        piece: Cursor::default(),
        patience,
    })
}

/// Windows has no forks, so the handlers never need to run.
pub fn on_fork(_: extern "C" fn(), _: extern "C" fn(), _: extern "C" fn()) -> bool {
    true
}

struct Relayed {
    pieces: Receiver<io::Result<Vec<u8>>>,
    piece: Cursor<Vec<u8>>,
    patience: Duration,
}

impl Read for Relayed {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.piece.position() == self.piece.get_ref().len() as u64 {
            match self.pieces.recv_timeout(self.patience) {
                Ok(piece) => self.piece = Cursor::new(piece?),
                Err(RecvTimeoutError::Timeout) => return Err(ErrorKind::Interrupted.into()),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            }
        }
        self.piece.read(into)
    }
}
