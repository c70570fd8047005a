//! Leaves no lazy cell of PyO3's or NumPy's to be filled by a later call.
//!
//! A thread lets go of the GIL while it fills one. If another thread forks just then, the child
//! waits for that cell for ever.

use std::path::Path;

use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::errors;

/// Declares a struct that is read from an object's attributes. PyO3's own derive would keep each
/// name in a lazy cell.
macro_rules! from_attributes {
    ($(#[$doc:meta])* $scope:vis struct $name:ident { $($field:ident: $kind:ty,)+ }) => {
        $(#[$doc])*
        $scope struct $name {
            $($field: $kind,)+
        }

        impl FromPyObject<'_, '_> for $name {
            type Error = PyErr;

            fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
                Ok(Self {
                    $($field: $crate::lazy::attribute(&object, stringify!($field))?,)+
                })
            }
        }
    };
}
pub(crate) use from_attributes;

pub fn attribute<'py, T: FromPyObjectOwned<'py>>(
    object: &Bound<'py, PyAny>,
    name: &str,
) -> PyResult<T> {
    let value = object.getattr(name)?.extract().map_err(Into::<PyErr>::into);
    value.map_err(|error| PyTypeError::new_err(format!("{name}: {}", error.value(object.py()))))
}

/// Uses each of the other cells once, as the module is imported.
pub fn fill_cells(py: Python<'_>) -> PyResult<()> {
    fn array<T: Element>(py: Python<'_>) -> PyResult<()> {
        PyArray1::<T>::from_vec(py, Vec::new()).try_readwrite()?;
        Ok(())
    }
    array::<bool>(py)?;
    array::<u8>(py)?;
    array::<u16>(py)?;
    array::<i64>(py)?;
    array::<f32>(py)?;
    array::<f64>(py)?;
    errors::import_types(py);
    Path::new("").into_pyobject(py)?;
    PyTypeError::new_err("").to_string();
    Ok(())
}
