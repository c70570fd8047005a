//! Repeats a call that has learned something about the index.

use std::sync::Arc;
use std::time::Duration;

use super::state::{Call, File};
use crate::container::PacketNo;
use crate::control::Control;
use crate::decode::{Engine, Stop};
use crate::error::{Error, Result};
use crate::fallback::Fallback;
use crate::fork::Counter;

/// The turn to replace the engine.
struct Turn<'a>(&'a Counter);

impl<'a> Turn<'a> {
    fn wait(holders: &'a Counter, control: &Control) -> Result<Self> {
        while holders.update(|_| 1) > 0 {
            control.check()?;
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(Self(holders))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.update(|_| 0);
    }
}

impl File {
    /// `work` starts again whenever it learns something about the stream.
    pub(super) fn retrying<T>(
        &self,
        call: Call,
        mut work: impl FnMut(&Arc<Engine>) -> Result<T, Stop>,
    ) -> Result<T> {
        loop {
            let engine = self.engine();
            let stop = match work(&engine) {
                Ok(value) => return Ok(value),
                Err(Stop::Lost(frames)) => engine
                    .packets()
                    .and_then(|stream| stream.look_around(&frames, call.control))
                    .err(),
                Err(stop) => Some(stop),
            };
            match stop {
                None | Some(Stop::Lost(_)) => {}
                Some(Stop::Failed(error)) => return Err(error),
                Some(Stop::Doubt(cause)) => return Err(undecodable(cause)),
                Some(Stop::WrongIndex(cause, packet)) => {
                    self.index_again(&engine, cause, packet, call)?
                }
            }
        }
    }

    fn index_again(
        &self,
        engine: &Arc<Engine>,
        cause: &'static str,
        suspect: PacketNo,
        Call { threads, control }: Call,
    ) -> Result<()> {
        let _turn = Turn::wait(&self.indexing, control)?;
        // Another thread may have done it meanwhile.
        if Arc::ptr_eq(engine, &self.engine()) {
            control.note_fallback(Fallback::IndexedAgain(cause));
            let better = engine.improved(suspect, threads, control)?;
            self.engine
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
