//! Filling the frame cache.

use std::sync::Arc;

use framepick::Stage;
use pyo3::prelude::*;

use crate::arguments::{Options, Selection, sources_from};
use crate::output::Output;
use crate::{call, errors};

/// Python's signals, with the command's progress bar.
struct WithBar<B>(call::Observer, B);

impl<B: framepick::Observer> framepick::Observer for WithBar<B> {
    fn interrupted(&self) -> bool {
        self.0.interrupted()
    }

    fn progress(&self, stage: Stage, done: u64, total: u64) {
        self.1.progress(stage, done, total);
    }
}

/// Returns the frames that are held, and the errors of the videos that were left out.
#[pyfunction]
pub fn fill_cache(
    py: Python<'_>,
    sources: usize,
    source_of: Py<PyAny>,
    selection: &Selection,
    output: &Output,
    options: &Options,
    announce: Bound<'_, PyAny>,
) -> PyResult<(u64, Vec<PyErr>)> {
    let mut opener = options.opener.clone();
    if options.observer.progress.is_none() {
        let with_bar = WithBar(options.observer.clone(), framepick_cli::progress_bar());
        opener = opener.observer(Arc::new(with_bar));
    }
    let plan = || {
        opener.plan_fill(
            sources,
            sources_from(source_of),
            &selection.0,
            output.inner.clone(),
        )
    };
    let fill = call::run(py, plan)?;
    announce.call1((framepick_cli::describe_fill(&fill),))?;
    let filled = call::run(py, || fill.run())?;
    let errors = filled
        .errors
        .iter()
        .map(|error| errors::to_python(py, error));
    Ok((filled.frames, errors.collect()))
}
