//! Options and selections, built from Python's arguments.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use framepick::{Clips, IndexSource, Sample, Slice, Times};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::call::Observer;
use crate::errors;
use crate::index::Index;

fn parse<T: FromStr<Err = framepick::Error>>(py: Python<'_>, text: &str) -> PyResult<T> {
    text.parse().map_err(|error| errors::to_python(py, &error))
}

pub fn default_limits(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let limits = framepick::Limits::default();
    [
        ("max_pixels", limits.max_pixels),
        ("max_frames", limits.max_frames),
        ("max_output_bytes", limits.max_output_bytes),
        ("max_spool_bytes", limits.max_spool_bytes),
    ]
    .into_py_dict(py)
}

#[derive(FromPyObject)]
struct Limits {
    max_pixels: u64,
    max_frames: u64,
    max_output_bytes: u64,
    max_spool_bytes: u64,
    timeout: Option<f64>,
}

impl From<Limits> for framepick::Limits {
    fn from(given: Limits) -> Self {
        let mut limits = Self::default();
        limits.max_pixels = given.max_pixels;
        limits.max_frames = given.max_frames;
        limits.max_output_bytes = given.max_output_bytes;
        limits.max_spool_bytes = given.max_spool_bytes;
        limits.timeout = time_limit(given.timeout);
        limits
    }
}

/// A time too long to represent, such as infinity, is no limit.
fn time_limit(seconds: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds?).ok()
}

/// A read's `timeout`, and the `is_set` of its `cancel`.
#[derive(FromPyObject)]
pub struct Watch(Option<f64>, Option<Py<PyAny>>);

impl Watch {
    /// The time limit, and an observer to use in place of `usual`.
    pub fn split(self, usual: &Observer) -> (Option<Duration>, Option<Arc<Observer>>) {
        let observer = self.1.map(|is_cancelled| Observer {
            progress: usual.progress.clone(),
            is_cancelled: Some(Arc::new(is_cancelled)),
        });
        (time_limit(self.0), observer.map(Arc::new))
    }
}

#[pyclass(frozen, module = "framepick._native")]
pub struct Options(pub framepick::Options, pub Observer);

#[pymethods]
impl Options {
    #[new]
    #[pyo3(signature = (
        *, stream, threads, seek, on_damage, geometry, limits, cache_bytes, index, index_path, progress
    ))]
    #[expect(clippy::too_many_arguments, reason = "Python's keyword arguments")]
    fn new(
        py: Python<'_>,
        stream: Option<usize>,
        threads: Option<usize>,
        seek: &str,
        on_damage: &str,
        geometry: &str,
        limits: Option<Limits>,
        cache_bytes: Option<usize>,
        index: Option<&Index>,
        index_path: Option<PathBuf>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let mut options = framepick::Options::default();
        options.stream = stream;
        options.threads = threads;
        options.seek = parse(py, seek)?;
        options.on_damage = parse(py, on_damage)?;
        options.geometry = parse(py, geometry)?;
        options.limits = limits.map(Into::into).unwrap_or_default();
        options.cache_bytes = cache_bytes.unwrap_or(options.cache_bytes);
        options.index = index
            .map(|index| IndexSource::Loaded(index.0.clone()))
            .or(index_path.map(IndexSource::File));
        let observer = Observer {
            progress: progress.map(Arc::new),
            is_cancelled: None,
        };
        options.observer = Some(Arc::new(observer.clone()));
        Ok(Self(options, observer))
    }
}

#[pyclass(frozen, module = "framepick._native")]
pub struct Selection(pub framepick::Selection);

#[pymethods]
impl Selection {
    #[staticmethod]
    fn frames(indices: Vec<i64>) -> Self {
        Self(framepick::Selection::Frames(indices))
    }

    #[staticmethod]
    fn slice(
        py: Python<'_>,
        start: Option<i64>,
        stop: Option<i64>,
        step: Option<i64>,
    ) -> PyResult<Self> {
        let slice = Slice::new(start, stop, step).map_err(|error| errors::to_python(py, &error))?;
        Ok(Self(slice.into()))
    }

    #[staticmethod]
    fn times(
        py: Python<'_>,
        seconds: Vec<f64>,
        rule: &str,
        tolerance: Option<f64>,
        epsilon: f64,
    ) -> PyResult<Self> {
        let mut times = Times::new(seconds);
        (times.rule, times.tolerance, times.epsilon) = (parse(py, rule)?, tolerance, epsilon);
        Ok(Self(times.into()))
    }

    #[staticmethod]
    fn clips(
        py: Python<'_>,
        starts: Vec<i64>,
        length: usize,
        stride: usize,
        slack: f64,
        short: &str,
    ) -> PyResult<Self> {
        let mut clips = Clips::new(starts, length);
        (clips.stride, clips.slack, clips.short) = (stride, slack, parse(py, short)?);
        Ok(Self(clips.into()))
    }

    #[staticmethod]
    #[pyo3(signature = (*, count, fps, min_frames, max_frames, start, end, keyframes_only, slack, epsilon))]
    #[expect(clippy::too_many_arguments, reason = "Python's keyword arguments")]
    fn sample(
        count: Option<usize>,
        fps: Option<f64>,
        min_frames: usize,
        max_frames: Option<usize>,
        start: Option<f64>,
        end: Option<f64>,
        keyframes_only: bool,
        slack: f64,
        epsilon: f64,
    ) -> Self {
        let mut sample = Sample::default();
        sample.count = count;
        sample.fps = fps;
        sample.min_frames = min_frames;
        sample.max_frames = max_frames;
        sample.start = start;
        sample.end = end;
        sample.keyframes_only = keyframes_only;
        sample.slack = slack;
        sample.epsilon = epsilon;
        Self(sample.into())
    }
}
