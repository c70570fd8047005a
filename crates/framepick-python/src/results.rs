//! The engine's results as NumPy arrays, tuples and dicts.

use framepick::{Dtype, FrameInfo, Frames, Half, Pixels, Plan, Plane, Run, Verification};
use numpy::ndarray::ArrayViewMut4;
use numpy::{Element, IntoPyArray, PyArray1, PyArray4};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyRange};

/// A dict of the named fields of a struct.
macro_rules! fields {
    ($py:expr, $value:expr, $($field:ident),+ $(,)?) => {{
        let dict = PyDict::new($py);
        $(dict.set_item(stringify!($field), &$value.$field)?;)+
        dict
    }};
}

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;
pub type Stats = (u64, u64, Vec<String>);
pub type Info<'py> = (
    Array<'py, i64>,
    Array<'py, f64>,
    Array<'py, f64>,
    Array<'py, bool>,
    Stats,
);
pub type Batch<'py> = (Bound<'py, PyAny>, Info<'py>);

/// The base object of an array of frames.
#[pyclass(frozen, name = "Pixels", module = "framepick._native")]
struct Owner {
    _pixels: Pixels,
}

pub fn batch(py: Python<'_>, frames: Frames) -> PyResult<Batch<'_>> {
    let data = match frames.dtype {
        Dtype::U8 => adopt::<u8>(py, frames.data, frames.shape),
        Dtype::U16 => adopt::<u16>(py, frames.data, frames.shape),
        Dtype::F32 => adopt::<f32>(py, frames.data, frames.shape),
    };
    let data = match frames.half {
        Some(Half::Float16) => data?.call_method1("view", ("float16",)),
        _ => data,
    };
    Ok((data?, info(py, frames.info)))
}

/// A writable array over the pixels' own memory.
fn adopt<T: Element>(
    py: Python<'_>,
    mut pixels: Pixels,
    shape: [usize; 4],
) -> PyResult<Bound<'_, PyAny>> {
    if pixels.is_empty() {
        return Ok(PyArray4::<T>::zeros(py, shape, false).into_any());
    }
    let start = pixels.as_mut_ptr().cast::<T>();
    let size = shape.iter().product::<usize>() * size_of::<T>();
    assert!(start.is_aligned() && pixels.len() == size);
    let owner = Bound::new(py, Owner { _pixels: pixels })?.into_any();
    // SAFETY: size and alignment were just checked. The memory does not move with `Pixels`, and
    // lives as long as the owner, which the array holds and which never touches it.
    let array = unsafe {
        let view = ArrayViewMut4::from_shape_ptr(shape, start);
        PyArray4::borrow_from_array(&view, owner)
    };
    Ok(array.into_any())
}

pub fn info(py: Python<'_>, info: FrameInfo) -> Info<'_> {
    (
        numbers(py, info.indices),
        info.timestamps.into_pyarray(py),
        info.durations.into_pyarray(py),
        info.damaged.into_pyarray(py),
        stats(info.stats),
    )
}

pub fn numbers(py: Python<'_>, numbers: Vec<usize>) -> Array<'_, i64> {
    PyArray1::from_iter(py, numbers.into_iter().map(|number| number as i64))
}

pub fn stats(stats: framepick::Stats) -> Stats {
    (stats.pictures_decoded, stats.bytes_read, stats.fallbacks)
}

pub fn plane(py: Python<'_>, plane: Plane) -> PyResult<Bound<'_, PyAny>> {
    let dtype = format!("u{}", plane.bytes_per_sample);
    let samples = plane.data.into_pyarray(py).call_method1("view", (dtype,))?;
    samples.call_method1("reshape", (plane.height, plane.width))
}

pub fn plan<'py>(py: Python<'py>, plan: &Plan) -> PyResult<Bound<'py, PyDict>> {
    let dict = fields! {
        py, plan, num_frames, wanted, keyframes, pictures, bytes, serial_pictures, fallbacks
    };
    let runs = plan.runs.iter().map(|each| run(py, each));
    dict.set_item("runs", runs.collect::<PyResult<Vec<_>>>()?)?;
    Ok(dict)
}

fn run<'py>(py: Python<'py>, run: &Run) -> PyResult<Bound<'py, PyDict>> {
    let dict = fields! { py, run, wanted, decoded, skipped, pictures, bytes, threads };
    let packets = PyRange::new(py, run.packets.start as isize, run.packets.end as isize)?;
    dict.set_item("packets", packets)?;
    Ok(dict)
}

pub fn verification<'py>(py: Python<'py>, result: &Verification) -> PyResult<Bound<'py, PyDict>> {
    Ok(fields! { py, result, frames, requests, mismatches, damaged, fallbacks })
}
