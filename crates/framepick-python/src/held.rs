//! An engine object that a Python object owns.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

use crate::gil;

/// A slot whose value is dropped without the GIL, since dropping may wait for a thread that is
/// itself waiting for the GIL to read a Python file.
///
/// The lock is only ever held together with the GIL, as is a fork: no child finds it taken.
pub struct Held<T: Send>(Mutex<Option<T>>);

impl<T: Send> Held<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(Some(value)))
    }

    /// Looks at the value, if there is one. `look` must be quick and must not run Python code.
    pub fn peek<R>(&self, py: Python<'_>, look: impl FnOnce(&T) -> R) -> Option<R> {
        self.slot(py).as_ref().map(look)
    }

    pub fn take(&self, py: Python<'_>) -> Option<T> {
        self.slot(py).take()
    }

    pub fn set(&self, py: Python<'_>, value: Option<T>) {
        let previous = std::mem::replace(&mut *self.slot(py), value);
        if previous.is_none() {
            return;
        }
        // SAFETY: this function may be called at any time.
        if unsafe { pyo3::ffi::Py_IsInitialized() } == 0 {
            // An exiting interpreter never hands the GIL to those threads again.
            std::mem::forget(previous);
        } else {
            gil::detach(py, || drop(previous));
        }
    }

    fn slot(&self, _py: Python<'_>) -> MutexGuard<'_, Option<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Send> Drop for Held<T> {
    fn drop(&mut self) {
        Python::attach(|py| self.set(py, None));
    }
}
