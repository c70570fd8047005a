//! An open video.

use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Options, Selection, Watch};
use crate::call::{self, Observer};
use crate::held::Held;
use crate::index::Index;
use crate::iterators::FrameIter;
use crate::output::Output;
use crate::results::{self, Array, Batch, Info, Stats};
use crate::source::Source;

#[pyclass(frozen, module = "framepick._native")]
pub struct Video {
    name: String,
    video: Held<framepick::Video>,
    observer: Held<Observer>,
}

impl Video {
    /// Reads something that takes no work, without giving up the GIL.
    fn peek<T>(&self, py: Python<'_>, look: impl FnOnce(&framepick::Video) -> T) -> PyResult<T> {
        let closed = || PyValueError::new_err(format!("{}: the video is closed", self.name));
        self.video.peek(py, look).ok_or_else(closed)
    }

    /// Works on a handle of its own, so that another thread may close the video meanwhile.
    fn work<T: Send>(
        &self,
        py: Python<'_>,
        work: impl Send + FnOnce(&framepick::Video) -> framepick::Result<T>,
    ) -> PyResult<T> {
        let video = self.peek(py, Clone::clone)?;
        call::run(py, move || work(&video))
    }
}

#[pymethods]
impl Video {
    #[new]
    fn new(py: Python<'_>, source: &Source, options: &Options) -> PyResult<Self> {
        let source = source.take(py)?;
        let video = call::run(py, || {
            framepick::Video::open_with(source, options.0.clone())
        })?;
        Ok(Self {
            name: video.name().to_owned(),
            video: Held::new(video),
            observer: Held::new(options.1.clone()),
        })
    }

    /// A handle for one request.
    fn watched(&self, py: Python<'_>, watch: Watch) -> PyResult<Self> {
        let mut video = self.peek(py, Clone::clone)?;
        let usual = self.observer.peek(py, Clone::clone).unwrap_or_default();
        let (timeout, observer) = watch.split(&usual);
        if let Some(timeout) = timeout {
            video = video.with_timeout(timeout);
        }
        if let Some(observer) = observer {
            video = video.with_observer(observer);
        }
        Ok(Self {
            name: self.name.clone(),
            video: Held::new(video),
            observer: Held::new(usual),
        })
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.peek(py, |video| video.len())
    }

    fn metadata<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(
            py,
            &self.peek(py, |video| video.metadata())?,
        )?)
    }

    fn timestamps<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        Ok(self.peek(py, |video| video.timestamps())?.into_pyarray(py))
    }

    fn durations<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        Ok(self.peek(py, |video| video.durations())?.into_pyarray(py))
    }

    fn keyframes<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, i64>> {
        let keyframes = self.work(py, |video| Ok(video.keyframes()))?;
        Ok(results::numbers(py, keyframes))
    }

    fn index(&self, py: Python<'_>) -> PyResult<Index> {
        self.work(py, |video| video.index()).map(Index)
    }

    fn refresh(&self, py: Python<'_>) -> PyResult<usize> {
        self.work(py, |video| video.refresh())
    }

    fn stats(&self, py: Python<'_>) -> PyResult<Stats> {
        self.peek(py, |video| video.stats()).map(results::stats)
    }

    fn threads(&self, py: Python<'_>) -> PyResult<usize> {
        self.peek(py, |video| video.threads())
    }

    fn use_one_thread(&self, py: Python<'_>) -> PyResult<()> {
        if self.threads(py)? > 1 {
            let video = self.peek(py, |video| video.with_threads(1))?;
            self.video.set(py, Some(video));
        }
        Ok(())
    }

    fn frame_shape(&self, py: Python<'_>, output: &Output) -> PyResult<(usize, usize, usize)> {
        let shape = self.work(py, |video| video.frame_shape(&output.inner))?;
        Ok(shape.into())
    }

    fn select<'py>(&self, py: Python<'py>, selection: &Selection) -> PyResult<Array<'py, i64>> {
        let numbers = self.work(py, |video| video.select(&selection.0))?;
        Ok(results::numbers(py, numbers))
    }

    fn frame<'py>(&self, py: Python<'py>, index: i64, output: &Output) -> PyResult<Batch<'py>> {
        results::batch(
            py,
            self.work(py, |video| video.frame(index, &output.inner))?,
        )
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        selection: &Selection,
        output: &Output,
        serial: bool,
    ) -> PyResult<Batch<'py>> {
        let frames = self.work(py, |video| match serial {
            true => video.serial(&selection.0, &output.inner),
            false => video.read(&selection.0, &output.inner),
        })?;
        results::batch(py, frames)
    }

    fn read_into<'py>(
        &self,
        py: Python<'py>,
        selection: &Selection,
        output: &Output,
        serial: bool,
        out: Bound<'py, PyArray1<u8>>,
    ) -> PyResult<Info<'py>> {
        let mut out = out
            .try_readwrite()
            .map_err(|_| PyValueError::new_err("out is being filled by another call"))?;
        let out = out.as_slice_mut()?;
        let info = self.work(py, |video| match serial {
            true => video.serial_into(&selection.0, &output.inner, out),
            false => video.read_into(&selection.0, &output.inner, out),
        })?;
        Ok(results::info(py, info))
    }

    fn iter(&self, py: Python<'_>, selection: &Selection, output: &Output) -> PyResult<FrameIter> {
        let iterator = self.work(py, |video| video.iter(&selection.0, &output.inner))?;
        Ok(iterator.into())
    }

    fn planes<'py>(&self, py: Python<'py>, index: i64) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let planes = self.work(py, |video| video.planes(index))?.into_iter();
        planes.map(|plane| results::plane(py, plane)).collect()
    }

    fn plan<'py>(&self, py: Python<'py>, selection: &Selection) -> PyResult<Bound<'py, PyDict>> {
        results::plan(py, &self.work(py, |video| video.plan(&selection.0))?)
    }

    fn run_costs<'py>(
        &self,
        py: Python<'py>,
        selection: &Selection,
    ) -> PyResult<(Array<'py, i64>, Array<'py, f64>)> {
        let runs = self.work(py, |video| video.run_costs(&selection.0))?;
        let (firsts, costs): (_, Vec<_>) = runs.into_iter().unzip();
        Ok((results::numbers(py, firsts), costs.into_pyarray(py)))
    }

    fn verify<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        results::verification(py, &self.work(py, |video| video.verify())?)
    }

    fn check_open(&self, py: Python<'_>) -> PyResult<()> {
        self.peek(py, |_| ())
    }

    fn closed(&self, py: Python<'_>) -> bool {
        self.check_open(py).is_err()
    }

    fn close(&self, py: Python<'_>) {
        self.video.set(py, None);
        self.observer.set(py, None);
    }
}
