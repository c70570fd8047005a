//! State that a forked child must not inherit.

use std::sync::Arc;
use std::{mem, process};

use arc_swap::ArcSwapOption;

/// A value that each process makes for itself.
///
/// The parent's is leaked in a child, never used or dropped: its locks may be held by threads
/// that did not survive the fork, and its connections still belong to the parent.
pub(crate) struct PerProcess<T>(ArcSwapOption<(u32, Arc<T>)>);

impl<T: Default> PerProcess<T> {
    pub(crate) const fn new() -> Self {
        Self(ArcSwapOption::const_empty())
    }

    pub(crate) fn get(&self) -> Arc<T> {
        let id = process::id();
        loop {
            let current = self.0.load_full();
            if let Some((_, value)) = current.as_deref().filter(|(owner, _)| *owner == id) {
                return Arc::clone(value);
            }
            let fresh = Some(Arc::new((id, Arc::default())));
            self.0.compare_and_swap(&current, fresh);
            mem::forget(current);
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let value = mem::take(&mut self.0).into_inner();
        mem::forget(value.filter(|value| value.0 != process::id()));
    }
}
