//! The engine's results as NumPy arrays, tuples and dicts.

use framepick::{Dtype, Fallback, FrameInfo, Frames, Pixels, Plan, Plane, Run, Spelled};
use numpy::ndarray::ArrayViewMutD;
use numpy::{Element, IntoPyArray, PyArray1, PyArrayDyn};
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
pub type Stats = (u64, u64, Vec<String>, u64);
pub type Info<'py> = (
    Array<'py, i64>,
    Array<'py, f64>,
    Array<'py, f64>,
    Array<'py, bool>,
    Stats,
    bool,
);
type Grid = Option<(usize, usize, usize)>;
pub type Batch<'py> = (Bound<'py, PyAny>, Info<'py>, Grid);
pub type ArrayType = (Vec<usize>, Option<&'static str>, Grid);

/// The base object of an array of frames.
#[pyclass(frozen, name = "Pixels", module = "framepick._native")]
struct Owner {
    _pixels: Pixels,
}

pub fn batch(py: Python<'_>, frames: Frames) -> PyResult<Batch<'_>> {
    let Frames {
        data,
        array,
        info: rows,
        ..
    } = frames;
    let data = match array.dtype {
        Dtype::U8 => adopt::<u8>(py, data, &array.shape)?,
        Dtype::F32 => adopt::<f32>(py, data, &array.shape)?,
        // NumPy has no bfloat16, so that is left as its bits.
        Dtype::U16 | Dtype::Bf16 => adopt::<u16>(py, data, &array.shape)?,
        Dtype::F16 => adopt::<u16>(py, data, &array.shape)?.call_method1("view", ("float16",))?,
    };
    Ok((data, info(py, rows), array.grid.map(Into::into)))
}

pub fn array_type(array: framepick::ArrayType) -> ArrayType {
    (
        array.shape,
        array.dtype.spelling(),
        array.grid.map(Into::into),
    )
}

/// A writable array over the pixels' own memory.
pub fn adopt<'py, T: Element>(
    py: Python<'py>,
    mut pixels: Pixels,
    shape: &[usize],
) -> PyResult<Bound<'py, PyAny>> {
    if pixels.is_empty() {
        return Ok(PyArrayDyn::<T>::zeros(py, shape, false).into_any());
    }
    let start = pixels.as_mut_ptr().cast::<T>();
    let size = shape.iter().product::<usize>() * size_of::<T>();
    assert!(start.is_aligned() && pixels.len() == size);
    let owner = Bound::new(py, Owner { _pixels: pixels })?.into_any();
    // SAFETY: size and alignment were just checked. The memory does not move with `Pixels`, and
    // lives as long as the owner, which the array holds and which never touches it.
    let array = unsafe {
        let view = ArrayViewMutD::from_shape_ptr(shape, start);
        PyArrayDyn::borrow_from_array(&view, owner)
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
        info.truncated,
    )
}

pub fn numbers(py: Python<'_>, numbers: Vec<usize>) -> Array<'_, i64> {
    PyArray1::from_iter(py, numbers.into_iter().map(|number| number as i64))
}

pub fn stats(stats: framepick::Stats) -> Stats {
    (
        stats.pictures_decoded,
        stats.bytes_read,
        reasons(&stats.fallbacks),
        stats.frames_from_cache,
    )
}

fn reasons(fallbacks: &[Fallback]) -> Vec<String> {
    fallbacks.iter().map(Fallback::to_string).collect()
}

pub fn plane(py: Python<'_>, plane: Plane) -> PyResult<Bound<'_, PyAny>> {
    let dtype = format!("u{}", plane.bytes_per_sample);
    let samples = plane.data.into_pyarray(py).call_method1("view", (dtype,))?;
    samples.call_method1("reshape", (plane.height, plane.width))
}

pub fn plan<'py>(py: Python<'py>, plan: &Plan) -> PyResult<Bound<'py, PyDict>> {
    let dict = fields! {
        py, plan, num_frames, wanted, keyframes, pictures, bytes, serial_pictures
    };
    dict.set_item("fallbacks", reasons(&plan.fallbacks))?;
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
