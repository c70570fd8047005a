//! The decoders and pictures that stepping keeps, within one budget for many files.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::decode::{Engine, Stepper};
use crate::threads::Pool;

const DEFAULT_BUDGET: usize = 512 << 20;
/// Whatever the budget, so many files keep their decoders. Without them, stepping through several
/// cameras side by side would start each group again for every frame.
const KEPT_DECODERS: usize = 8;

/// Each file's stepper while it is not in use, with the most recently used last.
pub(crate) struct Steppers {
    pub budget: usize,
    idle: Pool<(u64, Stepper)>,
    next_key: AtomicU64,
}

impl Steppers {
    pub(crate) fn new(budget: Option<usize>) -> Self {
        Self {
            budget: budget.unwrap_or(DEFAULT_BUDGET),
            idle: Pool::new(),
            next_key: AtomicU64::new(0),
        }
    }

    /// Frees what was used longest ago, until `bytes` more would fit.
    fn make_room(&self, bytes: usize) {
        let mut total = bytes;
        self.idle.with(|idle| {
            let mut dropped = Vec::new();
            for (age, at) in (0..idle.len()).rev().enumerate() {
                let stepper = &mut idle[at].1;
                total = total.saturating_add(stepper.bytes());
                if total > self.budget && age + 1 < KEPT_DECODERS {
                    stepper.drop_pictures();
                } else if total > self.budget {
                    dropped.push(idle.remove(at));
                }
            }
            // Returned, so that they are dropped outside the lock.
            Some(dropped)
        });
    }
}

/// One file's place among the steppers.
pub(super) struct StepperSlot {
    pub all: Arc<Steppers>,
    key: u64,
}

impl StepperSlot {
    pub(super) fn new(all: Arc<Steppers>) -> Self {
        let key = all.next_key.fetch_add(1, Relaxed);
        Self { all, key }
    }

    /// Lends the file's stepper for a step to `frame`. While another thread has it, one is made.
    pub(super) fn with<T>(
        &self,
        engine: &Arc<Engine>,
        frame: usize,
        work: impl FnOnce(&mut Stepper) -> T,
    ) -> T {
        let kept = self.take().filter(|kept| Arc::ptr_eq(&kept.engine, engine));
        let mut stepper = kept.unwrap_or_else(|| Stepper::new(engine, self.all.budget));
        self.all.make_room(stepper.bytes_after(frame));
        let outcome = work(&mut stepper);
        drop(self.take());
        self.all.make_room(stepper.bytes());
        self.all.idle.put((self.key, stepper), usize::MAX);
        outcome
    }

    fn take(&self) -> Option<Stepper> {
        Some(self.all.idle.take(|(key, _)| *key == self.key)?.1)
    }
}

impl Drop for StepperSlot {
    fn drop(&mut self) {
        while self.take().is_some() {}
    }
}
