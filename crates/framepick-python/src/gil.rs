//! Letting go of the GIL, and of Python's objects without it.
//!
//! PyO3 queues an object that is dropped without the GIL, behind a lock. A fork must not copy that
//! lock while it is taken, so every object that the engine may drop is wrapped in [`Lent`].

use std::cell::Cell;
use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::Deref;

use pyo3::prelude::*;

thread_local! {
    static IS_DETACHED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` without the GIL.
pub fn detach<T: Send>(py: Python<'_>, work: impl Send + FnOnce() -> T) -> T {
    py.detach(|| marked(true, work))
}

/// Runs `code` with the GIL, if it can still be had.
pub fn attach<T>(code: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    marked(false, || Python::try_attach(code))
}

fn marked<T>(is_detached: bool, work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_DETACHED.set(self.0);
        }
    }
    let _restore = Restore(IS_DETACHED.replace(is_detached));
    work()
}

fn is_held() -> bool {
    // SAFETY: this function needs no GIL. The engine's own threads have a state only with it.
    !IS_DETACHED.get() && !unsafe { pyo3::ffi::PyGILState_GetThisThreadState() }.is_null()
}

/// A Python object or exception that may be dropped on any thread.
pub struct Lent<T>(ManuallyDrop<T>);

impl<T> Lent<T> {
    pub fn new(object: T) -> Self {
        Self(ManuallyDrop::new(object))
    }
}

impl<T> Drop for Lent<T> {
    fn drop(&mut self) {
        // With the GIL a destructor may run, which a fork that holds the GIL could not wait for.
        let _guard = (!is_held()).then(framepick::host::delay_fork);
        // SAFETY: the object is not used again.
        unsafe { ManuallyDrop::drop(&mut self.0) }
    }
}

impl<T> Deref for Lent<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl fmt::Debug for Lent<PyErr> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, formatter)
    }
}

impl fmt::Display for Lent<PyErr> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&**self, formatter)
    }
}

impl std::error::Error for Lent<PyErr> {}
