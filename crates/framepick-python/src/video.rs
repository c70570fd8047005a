//! An open video.

use std::time::Duration;

use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Options, Selection, Watch};
use crate::call::{self, Observer};
use crate::held::Held;
use crate::index::Index;
use crate::iterators::FrameIter;
use crate::output::Output;
use crate::results::{self, Array, Batch, Info, Stats};
use crate::sound::{self, Clips, Form};
use crate::source::Source;

#[derive(Clone)]
pub enum Opened {
    One(framepick::Video),
    Many(framepick::Concat),
}

/// A closure over [`Opened`], for the methods that both kinds have.
macro_rules! either {
    (|$video:ident| $body:expr) => {
        |opened: &Opened| match opened {
            Opened::One($video) => $body,
            Opened::Many($video) => $body,
        }
    };
}

impl From<framepick::Video> for Opened {
    fn from(video: framepick::Video) -> Self {
        Self::One(video)
    }
}

impl From<framepick::Concat> for Opened {
    fn from(concat: framepick::Concat) -> Self {
        Self::Many(concat)
    }
}

#[pyclass(frozen, module = "framepick._native")]
pub struct Video {
    #[pyo3(get)]
    name: String,
    video: Held<Opened>,
    observer: Held<Observer>,
}

impl Video {
    pub fn of(opened: Opened, observer: Observer) -> Self {
        let name = either!(|video| video.name().to_owned());
        Self {
            name: name(&opened),
            video: Held::new(opened),
            observer: Held::new(observer),
        }
    }

    /// Reads something that takes no work, without giving up the GIL.
    pub fn peek<T>(&self, py: Python<'_>, look: impl FnOnce(&Opened) -> T) -> PyResult<T> {
        let closed = || PyValueError::new_err(format!("{}: the video is closed", self.name));
        self.video.peek(py, look).ok_or_else(closed)
    }

    /// Works on a handle of its own, so that another thread may close the video meanwhile.
    fn work_on<T: Send>(
        &self,
        py: Python<'_>,
        work: impl Send + FnOnce(&Opened) -> framepick::Result<T>,
    ) -> PyResult<T> {
        let opened = self.peek(py, Clone::clone)?;
        call::run(py, move || work(&opened))
    }

    /// Work that only a single file can do.
    fn work<T: Send>(
        &self,
        py: Python<'_>,
        work: impl Send + FnOnce(&framepick::Video) -> framepick::Result<T>,
    ) -> PyResult<T> {
        let done = self.work_on(py, |opened| match opened {
            Opened::One(video) => work(video).map(Some),
            Opened::Many(_) => Ok(None),
        });
        done?.ok_or_else(|| PyTypeError::new_err("this video is made of several files"))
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
        Ok(Self::of(video.into(), options.1.clone()))
    }

    /// A handle for one request.
    fn watched(&self, py: Python<'_>, watch: Watch) -> PyResult<Self> {
        let usual = self.observer.peek(py, Clone::clone).unwrap_or_default();
        let (timeout, observer) = watch.split(&usual);
        let watched = either!(|video| {
            let video = video.with_timeout(timeout.unwrap_or(Duration::MAX));
            match observer {
                Some(observer) => video.with_observer(observer).into(),
                None => video.into(),
            }
        });
        Ok(Self::of(self.peek(py, watched)?, usual))
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.peek(py, either!(|video| video.len()))
    }

    fn metadata<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(
            py,
            &self.peek(py, either!(|video| video.metadata()))?,
        )?)
    }

    fn timestamps<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        Ok(self
            .peek(py, either!(|video| video.timestamps()))?
            .into_pyarray(py))
    }

    fn durations<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        Ok(self
            .peek(py, either!(|video| video.durations()))?
            .into_pyarray(py))
    }

    fn keyframes<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, i64>> {
        let keyframes = self.work_on(py, either!(|video| Ok(video.keyframes())))?;
        Ok(results::numbers(py, keyframes))
    }

    fn index(&self, py: Python<'_>) -> PyResult<Index> {
        self.work(py, |video| video.index()).map(Index)
    }

    fn refresh(&self, py: Python<'_>) -> PyResult<usize> {
        self.work_on(py, either!(|video| video.refresh()))
    }

    fn stats(&self, py: Python<'_>) -> PyResult<Stats> {
        self.peek(py, either!(|video| video.stats()))
            .map(results::stats)
    }

    fn threads(&self, py: Python<'_>) -> PyResult<usize> {
        self.peek(py, either!(|video| video.threads()))
    }

    fn use_one_thread(&self, py: Python<'_>) -> PyResult<()> {
        if self.threads(py)? > 1 {
            let video = self.peek(py, either!(|video| video.with_threads(1).into()))?;
            self.video.set(py, Some(video));
        }
        Ok(())
    }

    fn frame_shape(&self, py: Python<'_>, output: &Output) -> PyResult<(usize, usize, usize)> {
        let shape = self.work_on(py, either!(|video| video.frame_shape(&output.inner)))?;
        Ok(shape.into())
    }

    fn select<'py>(&self, py: Python<'py>, selection: &Selection) -> PyResult<Array<'py, i64>> {
        let numbers = self.work_on(py, either!(|video| video.select(&selection.0)))?;
        Ok(results::numbers(py, numbers))
    }

    fn frame<'py>(&self, py: Python<'py>, index: i64, output: &Output) -> PyResult<Batch<'py>> {
        results::batch(
            py,
            self.work_on(py, either!(|video| video.frame(index, &output.inner)))?,
        )
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        selection: &Selection,
        output: &Output,
        serial: bool,
    ) -> PyResult<Batch<'py>> {
        let frames = self.work_on(
            py,
            either!(|video| match serial {
                true => video.serial(&selection.0, &output.inner),
                false => video.read(&selection.0, &output.inner),
            }),
        )?;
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
        let info = self.work_on(
            py,
            either!(|video| match serial {
                true => video.serial_into(&selection.0, &output.inner, out),
                false => video.read_into(&selection.0, &output.inner, out),
            }),
        )?;
        Ok(results::info(py, info))
    }

    fn iter(&self, py: Python<'_>, selection: &Selection, output: &Output) -> PyResult<FrameIter> {
        self.work_on(
            py,
            either!(|video| video.iter(&selection.0, &output.inner).map(FrameIter::new)),
        )
    }

    fn planes<'py>(&self, py: Python<'py>, index: i64) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let planes = self
            .work_on(py, either!(|video| video.planes(index)))?
            .into_iter();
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

    fn tracks<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let tracks = self.work(py, |video| video.tracks())?;
        Ok(pythonize::pythonize(py, &tracks)?)
    }

    fn audio<'py>(
        &self,
        py: Python<'py>,
        start: f64,
        end: Option<f64>,
        form: Form,
    ) -> PyResult<Clips<'py>> {
        let audio = self.work(py, |video| video.audio(Some(start), end, &form.into()))?;
        sound::clips(py, audio)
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
