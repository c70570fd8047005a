//! The caller's own `Read + Seek`.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Condvar, Mutex, PoisonError, TryLockError};

use super::bytes::{Bytes, shrank};
use super::spool;
use crate::control::{Control, POLL_INTERVAL, lock};
use crate::error::{Error, ErrorKind, Result};
use crate::fork::PerProcess;

const BUSY_AT_FORK: &str = "it was being read when this process forked; open it again here";
const MOVED: &str = "something else moved its position during a read; \
                     give each video, and each process, a file object of its own";

pub(super) fn open(
    mut reader: impl Read + Seek + Send + 'static,
    max_spool_bytes: u64,
    control: &Control,
) -> Result<Arc<dyn Bytes>> {
    match reader.seek(SeekFrom::End(0)) {
        Err(error) if error.kind() == io::ErrorKind::NotSeekable => {
            spool::copy(reader, max_spool_bytes, control)
        }
        len => Ok(Arc::new(SharedReader {
            len: len?,
            queue: PerProcess::new(),
            reader: Mutex::new(reader),
        })),
    }
}

struct SharedReader<R> {
    len: u64,
    /// Threads wait here and never on `reader`, whose lock a child may inherit held for ever.
    queue: PerProcess<Queue>,
    reader: Mutex<R>,
}

impl<R: Read + Seek + Send> Bytes for SharedReader<R> {
    fn len(&self) -> u64 {
        self.len
    }

    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()> {
        let queue = self.queue.get();
        let _turn = queue.wait_for_turn(control)?;
        let mut reader = match self.reader.try_lock() {
            Ok(reader) => reader,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return Err(Error::new(ErrorKind::Io, BUSY_AT_FORK)),
        };
        reader.seek(SeekFrom::Start(offset))?;
        let mut filled = 0;
        while filled < into.len() {
            match spool::read_some(&mut *reader, &mut into[filled..], control)? {
                0 => return Err(shrank()),
                count => filled += count,
            }
        }
        control.count_bytes(filled as u64);
        // Forked processes share a file's offset, and bytes from elsewhere would decode wrongly.
        if reader.stream_position()? != offset + filled as u64 {
            return Err(Error::new(ErrorKind::Io, MOVED));
        }
        Ok(())
    }
}

/// A lock whose waiters can be cancelled.
#[derive(Default)]
struct Queue {
    taken: Mutex<bool>,
    freed: Condvar,
}

struct Turn<'a>(&'a Queue);

impl Queue {
    fn wait_for_turn(&self, control: &Control) -> Result<Turn<'_>> {
        loop {
            let (mut taken, _) = self
                .freed
                .wait_timeout_while(lock(&self.taken), POLL_INTERVAL, |taken| *taken)
                .unwrap_or_else(PoisonError::into_inner);
            if !*taken {
                *taken = true;
                return Ok(Turn(self));
            }
            drop(taken);
            control.check()?;
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *lock(&self.0.taken) = false;
        self.0.freed.notify_one();
    }
}
