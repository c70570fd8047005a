//! `framepick._native`: the engine, for the Python package. `_native.pyi` is its interface.
//!
//! Arguments arrive already checked by the Python layer. All engine work runs without the GIL.

mod arguments;
mod cache;
mod call;
mod drawing;
mod errors;
mod exit;
mod fill;
mod gil;
mod held;
mod index;
mod iterators;
mod lazy;
mod loader;
mod output;
mod results;
mod sound;
mod source;
mod video;

use std::ffi::OsString;
use std::path::PathBuf;

use errors::OrRaise;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The version of the FFmpeg libraries in use.
#[pyfunction]
fn ffmpeg_version() -> String {
    framepick::ffmpeg_version()
}

#[pyfunction]
fn parse_time(py: Python<'_>, text: &str) -> PyResult<f64> {
    framepick::parse_time(text).or_raise(py)
}

#[pyfunction]
fn parse_size(text: &str) -> PyResult<u64> {
    framepick_cli::parse_size(text).map_err(PyValueError::new_err)
}

#[pyfunction]
fn videos_in(py: Python<'_>, location: PathBuf) -> PyResult<Vec<PathBuf>> {
    call::run(py, || framepick::parts_in(&location))
}

#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| framepick_cli::run(arguments))
}

// `Held` relies on the GIL.
#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    lazy::fill_cells(module.py())?;
    let atexit = module.py().import("atexit")?;
    atexit.call_method1("register", (wrap_pyfunction!(exit::close, module)?,))?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("DEFAULT_LIMITS", arguments::default_limits(module.py())?)?;
    module.add("LONGEST_REQUEST", framepick::Selection::LONGEST)?;
    module.add("VIDEO_EXTENSIONS", framepick::VIDEO_EXTENSIONS)?;
    module.add_function(wrap_pyfunction!(videos_in, module)?)?;
    module.add_function(wrap_pyfunction!(ffmpeg_version, module)?)?;
    module.add_function(wrap_pyfunction!(parse_size, module)?)?;
    module.add_function(wrap_pyfunction!(parse_time, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_function(wrap_pyfunction!(drawing::contact_sheet, module)?)?;
    module.add_function(wrap_pyfunction!(drawing::plan_svg, module)?)?;
    module.add_class::<arguments::Options>()?;
    module.add_class::<output::Output>()?;
    module.add_class::<arguments::Selection>()?;
    module.add_function(wrap_pyfunction!(fill::fill_cache, module)?)?;
    module.add_class::<cache::FrameCache>()?;
    module.add_class::<loader::ClipBatches>()?;
    module.add_class::<loader::ClipLoader>()?;
    module.add_class::<index::Index>()?;
    module.add_class::<iterators::FrameIter>()?;
    module.add_class::<iterators::SampleMany>()?;
    module.add_class::<sound::SoundFile>()?;
    module.add_class::<source::Source>()?;
    module.add_class::<video::Video>()
}
