//! The engine's iterators, which work ahead on other threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::arguments::{Options, Selection, Watch};
use crate::gil::Lent;
use crate::held::Held;
use crate::output::Output;
use crate::results::{self, Batch};
use crate::source::Source;
use crate::{call, errors};

/// An iterator that one thread steps and any thread may close.
pub struct Stepped<I: Send> {
    iterator: Held<I>,
    closed: AtomicBool,
}

impl<I: Iterator<Item: Send> + Send> Stepped<I> {
    pub fn new(iterator: I) -> Self {
        Self {
            iterator: Held::new(iterator),
            closed: AtomicBool::new(false),
        }
    }

    pub fn next(&self, py: Python<'_>) -> PyResult<Option<I::Item>> {
        let Some(mut iterator) = self.iterator.take(py) else {
            return Ok(None);
        };
        let item = call::run(py, || Ok(iterator.next()));
        self.iterator.set(py, Some(iterator));
        if self.closed.load(Relaxed) {
            self.close(py);
        }
        item
    }

    pub fn close(&self, py: Python<'_>) {
        self.closed.store(true, Relaxed);
        self.iterator.set(py, None);
    }
}

#[pyclass(frozen, weakref, module = "framepick._native")]
pub struct FrameIter(Stepped<framepick::FrameIter>);

impl FrameIter {
    pub fn new(iterator: framepick::FrameIter) -> Self {
        Self(Stepped::new(iterator))
    }
}

#[pymethods]
impl FrameIter {
    fn next<'py>(&self, py: Python<'py>) -> PyResult<Option<Batch<'py>>> {
        match self.0.next(py)? {
            Some(Ok(frames)) => results::batch(py, frames).map(Some),
            Some(Err(error)) => Err(errors::to_python(py, &error)),
            None => Ok(None),
        }
    }

    fn close(&self, py: Python<'_>) {
        self.0.close(py);
    }
}

#[pyclass(frozen, module = "framepick._native")]
pub struct SampleMany(Stepped<framepick::SampleMany>);

#[pymethods]
impl SampleMany {
    #[new]
    fn new(
        py: Python<'_>,
        take: Py<PyAny>,
        selection: &Selection,
        output: &Output,
        options: &Options,
        watch: Watch,
    ) -> PyResult<Self> {
        let take = Lent::new(take);
        let next_source = move |py: Python<'_>| {
            let source: Option<Py<Source>> = take.call0(py)?.extract(py)?;
            source.map(|source| source.get().take(py)).transpose()
        };
        let sources = std::iter::from_fn(move || call::back(&next_source).flatten()).fuse();
        let (selection, output) = (selection.0.clone(), output.inner.clone());
        let (timeout, observer) = watch.split(&options.observer);
        let start = || {
            let mut many = options.opener.sample_many(sources, selection, output);
            if let Some(timeout) = timeout {
                many = many.with_timeout(timeout);
            }
            match observer {
                Some(observer) => many.with_observer(observer),
                None => many,
            }
        };
        Ok(Self(Stepped::new(call::run(py, || Ok(start()))?)))
    }

    /// One video's error is returned, to tell it from one that ends the whole loop.
    fn next<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let item = self.0.next(py)?.map(|item| match item {
            Ok(frames) => results::batch(py, frames)?.into_bound_py_any(py),
            Err(error) => errors::to_python(py, &error).into_bound_py_any(py),
        });
        item.transpose()
    }

    fn close(&self, py: Python<'_>) {
        self.0.close(py);
    }
}
