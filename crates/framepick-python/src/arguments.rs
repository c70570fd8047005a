//! Options and selections, built from Python's arguments.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use framepick::{Clips, IndexSource, Opener, Sample, Slice, Times};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::cache::FrameCache;
use crate::call::Observer;
use crate::errors::OrRaise;
use crate::exit;
use crate::gil::Lent;
use crate::index::Index;
use crate::lazy::from_attributes;
use crate::output::{Rectangle, crop};
use crate::source::Source;

fn parse<T: FromStr<Err = framepick::Error>>(py: Python<'_>, text: &str) -> PyResult<T> {
    text.parse().or_raise(py)
}

/// Asks a Python function for the source of each number, from any thread.
pub fn sources_from(source_of: Py<PyAny>) -> impl Fn(usize) -> std::io::Result<framepick::Source> {
    let source_of = Lent::new(source_of);
    move |number| {
        exit::enter_for_io(|py| {
            let source: Py<Source> = source_of.call1(py, (number,))?.extract(py)?;
            source.get().take(py)
        })
    }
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

from_attributes! {
    struct Limits {
        max_pixels: u64,
        max_frames: u64,
        max_output_bytes: u64,
        max_spool_bytes: u64,
        timeout: Option<f64>,
    }
}

impl From<Limits> for framepick::Limits {
    fn from(given: Limits) -> Self {
        Self::new()
            .max_pixels(given.max_pixels)
            .max_frames(given.max_frames)
            .max_output_bytes(given.max_output_bytes)
            .max_spool_bytes(given.max_spool_bytes)
            .timeout(time_limit(given.timeout))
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
            is_cancelled: Some(Arc::new(Lent::new(is_cancelled))),
        });
        (time_limit(self.0), observer.map(Arc::new))
    }
}

from_attributes! {
    /// Python's `_options._Checked`.
    pub struct Checked {
        stream: Option<usize>,
        threads: Option<usize>,
        seek: String,
        frame_rate: Option<f64>,
        on_damage: String,
        geometry: String,
        limits: Limits,
        cache_bytes: Option<usize>,
        frame_cache: Option<Py<FrameCache>>,
        index: Option<Py<Index>>,
        index_path: Option<PathBuf>,
        progress: Option<Py<PyAny>>,
    }
}

#[pyclass(frozen, module = "framepick._native")]
pub struct Options {
    pub opener: Opener,
    pub observer: Observer,
    pub index: Option<IndexSource>,
}

#[pymethods]
impl Options {
    /// Videos that are opened `beside` others share their budget for pictures.
    #[new]
    fn new(py: Python<'_>, given: Checked, beside: Option<&Self>) -> PyResult<Self> {
        let options = framepick::Options::new()
            .stream(given.stream)
            .threads(given.threads)
            .seek(parse(py, &given.seek)?)
            .frame_rate(given.frame_rate)
            .on_damage(parse(py, &given.on_damage)?)
            .geometry(parse(py, &given.geometry)?)
            .limits(given.limits.into())
            .cache_bytes(given.cache_bytes);
        let opener = match beside {
            Some(others) => others.opener.clone().options(options),
            None => Opener::new(options),
        };
        let observer = Observer {
            progress: given.progress.map(Lent::new).map(Arc::new),
            is_cancelled: None,
        };
        let loaded = given
            .index
            .map(|index| IndexSource::Loaded(index.get().0.clone()));
        Ok(Self {
            opener: opener
                .frame_cache(given.frame_cache.map(|cache| cache.get().0.clone()))
                .observer(Arc::new(observer.clone())),
            observer,
            index: loaded.or(given.index_path.map(IndexSource::File)),
        })
    }
}

#[pyclass(frozen, module = "framepick._native")]
pub struct Selection(pub framepick::Selection);

#[pymethods]
impl Selection {
    #[staticmethod]
    fn slice(
        py: Python<'_>,
        start: Option<i64>,
        stop: Option<i64>,
        step: Option<i64>,
    ) -> PyResult<Self> {
        Ok(Self(Slice::new(start, stop, step).or_raise(py)?.into()))
    }

    #[staticmethod]
    fn times(
        py: Python<'_>,
        seconds: Vec<f64>,
        rule: &str,
        tolerance: Option<f64>,
        epsilon: f64,
    ) -> PyResult<Self> {
        let times = Times::new(seconds).rule(parse(py, rule)?);
        Ok(Self(times.tolerance(tolerance).epsilon(epsilon).into()))
    }

    #[staticmethod]
    #[pyo3(signature = (starts, length, stride, slack, short, fps=None, crops=None, flips=None))]
    #[expect(clippy::too_many_arguments, reason = "Python's keyword arguments")]
    fn clips(
        py: Python<'_>,
        starts: Vec<usize>,
        length: usize,
        stride: usize,
        slack: f64,
        short: &str,
        fps: Option<f64>,
        crops: Option<Vec<Rectangle>>,
        flips: Option<Vec<bool>>,
    ) -> PyResult<Self> {
        let clips = Clips::new(starts, length)
            .slack(slack)
            .short(parse(py, short)?)
            .crops(crops.map(|crops| crops.into_iter().map(crop).collect()))
            .flips(flips);
        Ok(Self(match fps {
            None => clips.stride(stride).into(),
            Some(fps) if stride == 1 => clips.fps(fps).into(),
            Some(_) => return Err(PyValueError::new_err("give a stride or fps, not both")),
        }))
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
    ) -> PyResult<Self> {
        let sample = match (count, fps) {
            (Some(count), None) => Sample::count(count),
            (None, Some(fps)) => Sample::fps(fps),
            (None, None) if keyframes_only => Sample::keyframes(),
            (None, None) => return Err(PyValueError::new_err("give a count or fps")),
            _ => return Err(PyValueError::new_err("give a count or fps, not both")),
        };
        let sample = sample
            .min_frames(min_frames)
            .max_frames(max_frames)
            .start(start)
            .end(end);
        Ok(Self(
            sample
                .keyframes_only(keyframes_only)
                .slack(slack)
                .epsilon(epsilon)
                .into(),
        ))
    }
}
