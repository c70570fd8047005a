//! Repeats a call that has learned something about the index.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use super::Video;
use crate::container::PacketNo;
use crate::control::Control;
use crate::decode::{Engine, Stop};
use crate::error::{Error, Result};
use crate::fallback::Fallback;

/// The turn to index. It names a process, since a forked child must not wait for its parent's.
struct Turn<'a>(&'a AtomicU32);

impl<'a> Turn<'a> {
    fn wait(holder: &'a AtomicU32, control: &Control) -> Result<Self> {
        let process = std::process::id();
        while holder.swap(process, SeqCst) == process {
            control.check()?;
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(Self(holder))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.store(0, SeqCst);
    }
}

impl Video {
    pub(super) fn retrying<T>(
        &self,
        control: &Control,
        mut work: impl FnMut(&Arc<Engine>, &Control) -> Result<T, Stop>,
    ) -> Result<T> {
        loop {
            let engine = self.engine();
            let stop = match work(&engine, control) {
                Ok(value) => return Ok(value),
                Err(Stop::Lost(frames)) => engine
                    .packets()
                    .and_then(|stream| stream.look_around(&frames, control))
                    .err(),
                Err(stop) => Some(stop),
            };
            match stop {
                None | Some(Stop::Lost(_)) => {}
                Some(Stop::Failed(error)) => return Err(error),
                Some(Stop::Doubt(cause)) => return Err(undecodable(cause)),
                Some(Stop::WrongIndex(cause, packet)) => {
                    self.index_again(&engine, cause, packet, control)?
                }
            }
        }
    }

    fn index_again(
        &self,
        engine: &Arc<Engine>,
        cause: &'static str,
        suspect: PacketNo,
        control: &Control,
    ) -> Result<()> {
        let _turn = Turn::wait(&self.shared.indexing_process, control)?;
        // Another thread may have done it meanwhile.
        if Arc::ptr_eq(engine, &self.engine()) {
            control.note_fallback(Fallback::IndexedAgain(cause));
            let better = engine.improved(suspect, self.threads, control)?;
            self.shared
                .engine
                .store(Arc::new(better.ok_or_else(|| undecodable(cause))?));
        }
        Ok(())
    }
}

fn undecodable(cause: impl std::fmt::Display) -> Error {
    Error::format(format!(
        "decoding does not give what it gave when indexing ({cause}); the file or the decoder has changed"
    ))
}
