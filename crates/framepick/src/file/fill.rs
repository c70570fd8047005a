//! Decoding a file's frames into the frame cache alone.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::cached::Cached;
use super::state::{Call, File};
use crate::cache::Writer;
use crate::control::lock;
use crate::decode::decode_all;
use crate::error::{Error, ErrorKind, Result};
use crate::request::Output;

impl File {
    /// The room that each frame takes in the cache. It decodes nothing.
    pub(crate) fn room_in_cache(&self, output: &Output, call: Call) -> Result<u64> {
        let cached = self.cached(&self.engine(), &[self.outline(output)?], call.control)?;
        Ok(required(cached, call)?.room_for_frame())
    }

    /// Stores those of these ascending frames that are missing, until the writer stops. `count` is
    /// called for each one that the cache then holds.
    pub(crate) fn fill_cache(
        &self,
        frames: &[usize],
        output: &Output,
        writer: &Writer,
        call: Call,
        count: &(dyn Fn() + Sync),
    ) -> Result<()> {
        let recipes = [self.recipe(output, call)?];
        let cached = required(self.cached(&self.engine(), &recipes, call.control)?, call)?;
        let missing = Mutex::new(BTreeSet::new());
        for &frame in frames {
            call.control.check()?;
            // Reading it checks it, and marks it as used.
            match cached.get(frame) {
                Some(_) => count(),
                None => drop(lock(&missing).insert(frame)),
            }
        }
        let filled = self.retrying(call, |engine| {
            let wanted = Vec::from_iter(
                lock(&missing)
                    .iter()
                    .copied()
                    .filter(|&frame| !engine.is_lost(frame)),
            );
            decode_all(engine, &wanted, call.threads, call.control, &|shown| {
                cached.keep(&shown, writer)?;
                if writer.has_stopped() {
                    return Err(Error::new(
                        ErrorKind::Limit,
                        "the frame cache takes no more",
                    ));
                }
                if lock(&missing).remove(&shown.frame) {
                    count();
                }
                Ok(())
            })
        });
        filled.or_else(|error| {
            if writer.has_stopped() {
                Ok(())
            } else {
                Err(error)
            }
        })
    }
}

fn required(cached: Option<Cached>, call: Call) -> Result<Cached> {
    cached.ok_or_else(|| {
        let reason = call.control.take_stats().fallbacks.pop();
        Error::invalid(reason.map(|reason| reason.to_string()).unwrap_or_default())
    })
}
