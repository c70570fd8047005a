//! Keeps other threads out of Python while it exits.
//!
//! Before 3.14, an exiting interpreter kills any thread that asks for the GIL. Doing that to Python
//! code called from Rust aborts the process, so such calls have to be over by then.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{io, thread};

use framepick::host::Counter;
use pyo3::prelude::*;

use crate::gil::{self, Lent};

/// A read that takes longer is stuck, and so unlikely to want the GIL in the moment that is left.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

static CLOSED: AtomicBool = AtomicBool::new(false);
static CALLS: Counter = Counter::new();

thread_local! {
    static IS_EXITING_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Runs Python code from engine work on any thread, unless the interpreter is exiting.
pub fn enter<T>(code: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    if IS_EXITING_THREAD.get() {
        return gil::attach(code);
    }
    CALLS.update(|calls| calls + 1);
    let result = (!CLOSED.load(SeqCst)).then(|| gil::attach(code));
    CALLS.update(|calls| calls.saturating_sub(1));
    result.flatten()
}

/// Like [`enter`]. An exception rides in the I/O error, to be raised again by
/// [`crate::errors::to_python`].
pub fn enter_for_io<T>(code: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    let result = enter(code).ok_or_else(|| io::Error::other("Python is shutting down"))?;
    result.map_err(|error| io::Error::other(Lent::new(error)))
}

/// Python's `atexit` calls this.
#[pyfunction]
pub fn close(py: Python<'_>) {
    IS_EXITING_THREAD.set(true);
    CLOSED.store(true, SeqCst);
    let started = Instant::now();
    py.detach(|| {
        while CALLS.update(|calls| calls) > 0 && started.elapsed() < LONGEST_WAIT {
            thread::sleep(Duration::from_millis(1));
        }
    });
}
