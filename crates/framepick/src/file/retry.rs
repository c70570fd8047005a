//! Repeats a call that has learned something about the stream.

use std::sync::Arc;
use std::time::Duration;

use super::state::{Call, File};
use crate::control::Control;
use crate::decode::{Engine, Stop};
use crate::error::{Error, Result};
use crate::fallback::Fallback;
use crate::fork::Counter;

/// The turn to read all headers, which need be done only once.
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
    /// `work` starts again whenever it learns something about the stream. That never changes the
    /// engine's table.
    pub(super) fn retrying<T>(
        &self,
        call: Call,
        mut work: impl FnMut(&Arc<Engine>) -> Result<T, Stop>,
    ) -> Result<T> {
        loop {
            let engine = self.engine();
            let stop = match work(&engine) {
                Ok(value) => return Ok(value),
                Err(Stop::Lost(frames)) => (engine.packets())
                    .and_then(|stream| stream.look_around(&frames, call.control).err()),
                Err(stop) => Some(stop),
            };
            match stop {
                None | Some(Stop::Lost(_)) => {}
                Some(Stop::Failed(error)) => return Err(error),
                Some(Stop::Doubt(cause)) => {
                    return Err(Error::format(format!(
                        "the stream cannot be decoded ({cause})"
                    )));
                }
                Some(Stop::NeedsHeaders(cause)) => {
                    self.read_headers(&engine, cause, call.control)?
                }
            }
        }
    }

    fn read_headers(
        &self,
        engine: &Arc<Engine>,
        cause: &'static str,
        control: &Control,
    ) -> Result<()> {
        let _turn = Turn::wait(&self.indexing, control)?;
        // Another thread may have done it meanwhile.
        if Arc::ptr_eq(engine, &self.engine()) {
            control.note_fallback(Fallback::HeadersRead(cause));
            let better = Arc::new(engine.with_headers_read(control)?);
            // A refresh does not wait for the turn, and must not be undone.
            self.engine.compare_and_swap(engine, better);
        }
        Ok(())
    }
}
