//! A video's index.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::call;

#[pyclass(frozen, module = "framepick._native")]
pub struct Index(pub framepick::Index);

#[pymethods]
impl Index {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        call::run(py, || framepick::Index::load(path)).map(Self)
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        call::run(py, || framepick::Index::from_bytes(data)).map(Self)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        call::run(py, || self.0.save(path))
    }

    fn to_bytes(&self, py: Python<'_>) -> Vec<u8> {
        py.detach(|| self.0.to_bytes())
    }

    fn kind(&self) -> &'static str {
        self.0.kind().as_str()
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }
}
