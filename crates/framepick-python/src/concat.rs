//! What only a video over many files has.

use framepick::Concat;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arguments::Options;
use crate::index::Index;
use crate::source::Source;
use crate::video::{Opened, Video};
use crate::{call, errors, gate};

#[pyfunction]
pub fn concat(
    py: Python<'_>,
    source_of: Py<PyAny>,
    indexes: Vec<Option<Py<Index>>>,
    options: &Options,
) -> PyResult<Video> {
    let source_of = move |number: usize| {
        gate::enter_for_io(|py| {
            let source: Py<Source> = source_of.call1(py, (number,))?.extract(py)?;
            source.get().take(py)
        })
    };
    let own = |index: Option<Py<Index>>| Some(index?.get().0.clone());
    let indexes = indexes.into_iter().map(own).collect();
    let concat = call::run(py, || {
        Concat::open_with(source_of, indexes, options.0.clone())
    })?;
    Ok(Video::of(Opened::Many(concat), options.1.clone()))
}

#[pyfunction]
pub fn locate(py: Python<'_>, video: &Video, index: i64) -> PyResult<(usize, usize)> {
    let located = with_concat(py, video, |concat| concat.locate(index))?;
    located.map_err(|error| errors::to_python(py, &error))
}

#[pyfunction]
pub fn indexes(py: Python<'_>, video: &Video) -> PyResult<Vec<Index>> {
    let indexes = with_concat(py, video, Concat::indexes)?;
    Ok(indexes.into_iter().map(Index).collect())
}

fn with_concat<T>(py: Python<'_>, video: &Video, look: impl FnOnce(&Concat) -> T) -> PyResult<T> {
    video.peek(py, |opened| match opened {
        Opened::Many(concat) => Ok(look(concat)),
        Opened::One(_) => Err(PyTypeError::new_err("this video is a single file")),
    })?
}
