//! Running the engine without the GIL, while Ctrl-C and progress callbacks still work.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use framepick::Stage;
use framepick::host::Process;
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::exit;
use crate::gil::{self, Lent};

thread_local! {
    /// What Python code raised during the call that this thread is in.
    static RAISED: RefCell<Option<Lent<PyErr>>> = const { RefCell::new(None) };
    /// The process in which this thread was found not to be Python's main thread.
    static NOT_MAIN_IN: Cell<Option<Process>> = const { Cell::new(None) };
}

/// Runs engine work, and raises its error.
pub fn run<T: Send>(
    py: Python<'_>,
    work: impl Send + FnOnce() -> framepick::Result<T>,
) -> PyResult<T> {
    let outcome = gil::detach(py, || {
        let result = work();
        // Dropping a result may wait for threads, so that too happens here.
        RAISED.take().map_or(Ok(result), Err)
    });
    outcome.map_err(|error| error.clone_ref(py))?.or_raise(py)
}

/// Runs Python code from within engine work. An exception ends the call, and is what it raises.
pub fn back<T>(code: impl FnOnce(Python<'_>) -> PyResult<T>) -> Option<T> {
    if has_raised() {
        return None;
    }
    let result = exit::enter(code)?;
    result
        .map_err(|error| RAISED.set(Some(Lent::new(error))))
        .ok()
}

fn has_raised() -> bool {
    RAISED.with_borrow(Option::is_some)
}

/// Relays signals and cancellation to the engine, and its progress to Python.
#[derive(Clone, Default)]
pub struct Observer {
    pub progress: Option<Arc<Lent<Py<PyAny>>>>,
    pub is_cancelled: Option<Arc<Lent<Py<PyAny>>>>,
}

impl framepick::Observer for Observer {
    fn interrupted(&self) -> bool {
        // Only the main thread handles signals; others would wait for the GIL for nothing.
        // The answer is kept per process because a fork makes its thread the main one.
        let process = Some(Process::current());
        if NOT_MAIN_IN.get() != process {
            back(|py| {
                py.check_signals()?;
                NOT_MAIN_IN.set(if on_main_thread(py)? { None } else { process });
                Ok(())
            });
        }
        let ask = |is_set: &Arc<Lent<Py<PyAny>>>| back(|py| is_set.call0(py)?.is_truthy(py));
        self.is_cancelled.as_ref().and_then(ask) == Some(true) || has_raised()
    }

    fn progress(&self, stage: Stage, done: u64, total: u64) {
        let Some(progress) = &self.progress else {
            return;
        };
        let stage = format!("{stage:?}").to_lowercase();
        back(|py| progress.call1(py, (stage, done, total)).map(drop));
    }
}

fn on_main_thread(py: Python<'_>) -> PyResult<bool> {
    let threading = py.import("threading")?;
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    main.eq(threading.call_method0("get_ident")?)
}
