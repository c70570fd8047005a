//! Everything that must tell a forked child from its parent.
//!
//! A child has its parent's memory but none of its other threads. So it must not wait for them,
//! count them, or touch what they may have had locked.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use arc_swap::ArcSwapOption;

/// A process. One that was noted before a fork is not the child's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(pub u32);

impl Process {
    /// The one that this thread is in.
    pub fn current() -> Self {
        Self(std::process::id())
    }
}

/// A count of this process's threads or calls. It is 0 in a new child.
#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    /// Starts at 0.
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// Changes the count atomically, and returns what it was. `change` may be called again.
    pub fn update(&self, mut change: impl FnMut(u32) -> u32) -> u32 {
        // The process is in the upper half.
        let process = u64::from(Process::current().0);
        let own = |packed: u64| {
            if packed >> 32 == process {
                packed as u32
            } else {
                0
            }
        };
        let changed = |packed| Some(process << 32 | u64::from(change(own(packed))));
        self.0.fetch_update(SeqCst, SeqCst, changed).map_or(0, own)
    }
}

/// A value that each process makes for itself.
///
/// The parent's is leaked in a child, never used or dropped: its locks may be held by threads
/// that did not survive the fork, and its connections still belong to the parent.
pub(crate) struct PerProcess<T>(ArcSwapOption<(Process, Arc<T>)>);

impl<T: Default> PerProcess<T> {
    pub(crate) const fn new() -> Self {
        Self(ArcSwapOption::const_empty())
    }

    pub(crate) fn get(&self) -> Arc<T> {
        let process = Process::current();
        loop {
            let current = self.0.load_full();
            if let Some((_, value)) = current.as_deref().filter(|(owner, _)| *owner == process) {
                return Arc::clone(value);
            }
            let fresh = Some(Arc::new((process, Arc::default())));
            self.0.compare_and_swap(&current, fresh);
            mem::forget(current);
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let value = mem::take(&mut self.0).into_inner();
        mem::forget(value.filter(|value| value.0 != Process::current()));
    }
}

/// A slot for a value that owns threads. In a forked child the slot is empty, and the value leaks.
pub(crate) struct ForkGuard<T> {
    value: Option<T>,
    process: Process,
}

impl<T> ForkGuard<T> {
    pub(crate) fn empty() -> Self {
        Self {
            value: None,
            process: Process::current(),
        }
    }

    pub(crate) fn slot(&mut self) -> &mut Option<T> {
        if mem::replace(&mut self.process, Process::current()) != self.process {
            mem::forget(self.value.take());
        }
        &mut self.value
    }
}

impl<T> Drop for ForkGuard<T> {
    fn drop(&mut self) {
        self.slot();
    }
}
