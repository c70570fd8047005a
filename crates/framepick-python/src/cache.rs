//! The frame cache.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::call;

#[pyclass(frozen, module = "framepick._native")]
pub struct FrameCache(pub framepick::FrameCache);

#[pymethods]
impl FrameCache {
    #[new]
    fn new(py: Python<'_>, folder: PathBuf, max_bytes: Option<u64>) -> PyResult<Self> {
        call::run(py, || framepick::FrameCache::new(folder, max_bytes)).map(Self)
    }

    fn folder(&self) -> PathBuf {
        self.0.folder()
    }

    fn max_bytes(&self, py: Python<'_>) -> PyResult<u64> {
        call::run(py, || self.0.max_bytes())
    }

    fn size_bytes(&self, py: Python<'_>) -> PyResult<u64> {
        call::run(py, || self.0.size_bytes())
    }

    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        call::run(py, || self.0.clear())
    }
}
