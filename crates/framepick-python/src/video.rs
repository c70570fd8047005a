//! An open video.

use std::time::Duration;

use framepick::host;
use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Options, Selection, Watch, sources_from};
use crate::call::{self, Observer};
use crate::errors::OrRaise;
use crate::held::Held;
use crate::index::Index;
use crate::iterators::FrameIter;
use crate::output::Output;
use crate::results::{self, Array, ArrayType, Batch, Info, Stats};
use crate::sound::{self, Clips, Form};
use crate::source::Source;

#[pyclass(frozen, module = "framepick._native")]
pub struct Video {
    #[pyo3(get)]
    name: String,
    video: Held<framepick::Video>,
    observer: Held<Observer>,
}

impl Video {
    fn of(video: framepick::Video, observer: Observer) -> Self {
        Self {
            name: video.name().to_owned(),
            video: Held::new(video),
            observer: Held::new(observer),
        }
    }

    /// Reads something that takes no work, without giving up the GIL.
    fn peek<T>(&self, py: Python<'_>, look: impl FnOnce(&framepick::Video) -> T) -> PyResult<T> {
        let closed = || PyValueError::new_err(format!("{}: the video is closed", self.name));
        self.video.peek(py, look).ok_or_else(closed)
    }

    /// Works on a handle of its own, so that another thread may close the video meanwhile.
    pub fn work<T: Send>(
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
        let (source, index) = (source.take(py)?, options.index.clone());
        let video = call::run(py, || options.opener.open_indexed(source, index))?;
        Ok(Self::of(video, options.observer.clone()))
    }

    #[staticmethod]
    fn concat(
        py: Python<'_>,
        source_of: Py<PyAny>,
        indexes: Vec<Option<Py<Index>>>,
        options: &Options,
    ) -> PyResult<Self> {
        let source_of = sources_from(source_of);
        let indexes = Vec::from_iter(
            indexes
                .into_iter()
                .map(|index| Some(index?.get().0.clone())),
        );
        let video = call::run(py, || options.opener.concat_indexed(source_of, &indexes))?;
        Ok(Self::of(video, options.observer.clone()))
    }

    /// A handle for one request.
    fn watched(&self, py: Python<'_>, watch: Watch) -> PyResult<Self> {
        let usual = self.observer.peek(py, Clone::clone).unwrap_or_default();
        let (timeout, observer) = watch.split(&usual);
        let mut video = self.peek(py, |video| {
            video.with_timeout(timeout.unwrap_or(Duration::MAX))
        })?;
        if let Some(observer) = observer {
            video = video.with_observer(observer);
        }
        Ok(Self::of(video, usual))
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
        Ok(results::numbers(
            py,
            self.work(py, |video| Ok(video.keyframes()))?,
        ))
    }

    fn indexes(&self, py: Python<'_>) -> PyResult<Vec<Index>> {
        let indexes = self.work(py, |video| video.indexes())?;
        Ok(indexes.into_iter().map(Index).collect())
    }

    fn locate(&self, py: Python<'_>, index: i64) -> PyResult<(usize, usize)> {
        self.peek(py, |video| video.locate(video.frame_number(index)?))?
            .or_raise(py)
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
            self.video
                .set(py, Some(self.peek(py, |video| video.with_threads(1))?));
        }
        Ok(())
    }

    /// These frames. Negative numbers count from the end.
    fn numbered(&self, py: Python<'_>, indices: Vec<i64>) -> PyResult<Selection> {
        let frames: framepick::Result<Vec<_>> = self.peek(py, |video| {
            indices
                .iter()
                .map(|&index| video.frame_number(index))
                .collect()
        })?;
        Ok(Selection(frames.or_raise(py)?.into()))
    }

    fn array_type(
        &self,
        py: Python<'_>,
        selection: &Selection,
        output: &Output,
    ) -> PyResult<ArrayType> {
        let array = self.work(py, |video| video.array_type(&selection.0, &output.inner))?;
        Ok(results::array_type(array))
    }

    fn select<'py>(&self, py: Python<'py>, selection: &Selection) -> PyResult<Array<'py, i64>> {
        Ok(results::numbers(
            py,
            self.work(py, |video| video.select(&selection.0))?,
        ))
    }

    fn frame<'py>(&self, py: Python<'py>, index: i64, output: &Output) -> PyResult<Batch<'py>> {
        let frames = self.work(py, |video| {
            video.frame(video.frame_number(index)?, &output.inner)
        })?;
        results::batch(py, frames)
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
        self.work(py, |video| video.iter(&selection.0, &output.inner))
            .map(FrameIter::new)
    }

    fn planes<'py>(&self, py: Python<'py>, index: i64) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let planes = self.work(py, |video| video.planes(video.frame_number(index)?))?;
        planes
            .into_iter()
            .map(|plane| results::plane(py, plane))
            .collect()
    }

    fn plan<'py>(&self, py: Python<'py>, selection: &Selection) -> PyResult<Bound<'py, PyDict>> {
        results::plan(py, &self.work(py, |video| video.plan(&selection.0))?)
    }

    fn run_costs<'py>(
        &self,
        py: Python<'py>,
        selection: &Selection,
    ) -> PyResult<(Array<'py, i64>, Array<'py, f64>)> {
        let runs = self.work(py, |video| host::run_costs(video, &selection.0))?;
        let (firsts, costs): (_, Vec<_>) = runs.into_iter().unzip();
        Ok((results::numbers(py, firsts), costs.into_pyarray(py)))
    }

    fn verify<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(
            py,
            &self.work(py, |video| video.verify())?,
        )?)
    }

    fn tracks<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(
            py,
            &self.work(py, |video| video.tracks())?,
        )?)
    }

    fn audio<'py>(
        &self,
        py: Python<'py>,
        start: f64,
        end: Option<f64>,
        form: Form,
    ) -> PyResult<Clips<'py>> {
        sound::clips(
            py,
            self.work(py, |video| video.audio(start, end, &form.into()))?,
        )
    }

    fn audio_clips<'py>(
        &self,
        py: Python<'py>,
        starts: Vec<f64>,
        duration: f64,
        form: Form,
    ) -> PyResult<Clips<'py>> {
        let audio = self.work(py, |video| {
            video.audio_clips(&starts, duration, &form.into())
        })?;
        sound::clips(py, audio)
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
