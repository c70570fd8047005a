//! The clip loader.

use std::io;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use framepick::{Batches, LoaderOptions, Pixels, RandomCrop};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arguments::{Options, Selection, sources_from};
use crate::errors::{self, OrRaise};
use crate::exit;
use crate::gil::{self, Lent};
use crate::iterators::Stepped;
use crate::lazy::from_attributes;
use crate::output::{Output, Rectangle};
use crate::results::{self, ArrayType, Info};

from_attributes! {
    /// Python's `torch._Checked`.
    struct Checked {
        batch_size: usize,
        clips_per_video: usize,
        start: String,
        crop: Option<[f64; 4]>,
        flip: f64,
        shuffle: bool,
        seed: u64,
        drop_last: bool,
        rank: usize,
        world_size: usize,
        processes: usize,
        prefetch: usize,
    }
}

impl Checked {
    fn options(self, clip: framepick::Clips) -> framepick::Result<LoaderOptions> {
        let crop = self.crop.map(|[a, b, c, d]| RandomCrop::new(a..=b, c..=d));
        Ok(LoaderOptions::new(self.batch_size, clip)
            .clips_per_video(self.clips_per_video)
            .start(self.start.parse()?)
            .crop(crop.transpose()?)
            .flip(self.flip)
            .shuffle(self.shuffle)
            .seed(self.seed)
            .drop_last(self.drop_last)
            .rank(self.rank)
            .world_size(self.world_size)
            .processes(self.processes)
            .prefetch(self.prefetch))
    }
}

/// A batch's bytes: the loader's own, or a new array that only the loader has, such as a pinned one.
enum Memory {
    Own(Pixels),
    Given(NonNull<[u8]>, Lent<Py<PyArray1<u8>>>),
}

// SAFETY: nothing else uses the array's memory meanwhile, and it may be dropped on any thread.
unsafe impl Send for Memory {}

impl Deref for Memory {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Own(pixels) => pixels,
            // SAFETY: the array keeps the memory alive and in place, and is held here.
            Self::Given(bytes, _) => unsafe { bytes.as_ref() },
        }
    }
}

impl DerefMut for Memory {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Own(pixels) => pixels,
            // SAFETY: as above, and nothing else refers to it.
            Self::Given(bytes, _) => unsafe { bytes.as_mut() },
        }
    }
}

#[pyclass(frozen, module = "framepick._native")]
pub struct ClipLoader(framepick::ClipLoader);

#[pymethods]
impl ClipLoader {
    #[new]
    fn new(
        py: Python<'_>,
        sources: usize,
        given: Checked,
        clip: &Selection,
        output: &Output,
        options: &Options,
    ) -> PyResult<Self> {
        let framepick::Selection::Clips(clip) = clip.0.clone() else {
            return Err(PyTypeError::new_err("a loader needs clips"));
        };
        let (given, output) = (given.options(clip).or_raise(py)?, output.inner.clone());
        framepick::ClipLoader::new(&options.opener, sources, given, output)
            .map(Self)
            .or_raise(py)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn threads(&self) -> usize {
        self.0.threads()
    }

    fn epoch(
        &self,
        py: Python<'_>,
        epoch: u64,
        first_batch: usize,
        source_of: Py<PyAny>,
        allocate: Option<Py<PyAny>>,
        on_error: Option<Py<PyAny>>,
    ) -> ClipBatches {
        let (loader, allocate) = (self.0.clone(), allocate.map(Lent::new));
        let allocate = move |bytes| match &allocate {
            None => loader.allocate(bytes).map(Memory::Own),
            Some(allocate) => Ok(exit::enter_for_io(|py| {
                let array = allocate
                    .bind(py)
                    .call1((bytes,))?
                    .cast_into::<PyArray1<u8>>()?;
                let memory = NonNull::from(array.try_readwrite()?.as_slice_mut()?);
                Ok(Memory::Given(memory, Lent::new(array.unbind())))
            })?),
        };
        let mut batches = gil::detach(py, || {
            self.0
                .epoch_into(epoch, sources_from(source_of), allocate)
                .from_batch(first_batch)
        });
        if let Some(report) = on_error.map(Lent::new) {
            batches = batches.on_error(move |item, error| {
                let told: io::Result<_> = exit::enter_for_io(|py| {
                    report
                        .call1(py, (item, errors::to_python(py, &error)))
                        .map(drop)
                });
                Ok(told?)
            });
        }
        ClipBatches(Stepped::new(batches))
    }
}

/// The bytes, their type, the items, the crops, the flips and the frames.
type Batch<'py> = (
    Bound<'py, PyAny>,
    ArrayType,
    Vec<usize>,
    Vec<Rectangle>,
    Vec<bool>,
    Info<'py>,
);

#[pyclass(frozen, module = "framepick._native")]
pub struct ClipBatches(Stepped<Batches<Memory>>);

#[pymethods]
impl ClipBatches {
    fn next<'py>(&self, py: Python<'py>) -> PyResult<Option<Batch<'py>>> {
        let Some(batch) = self.0.next(py)?.transpose().or_raise(py)? else {
            return Ok(None);
        };
        let data = match batch.data {
            Memory::Own(pixels) => results::adopt::<u8>(py, pixels, &[batch.array.bytes()])?,
            Memory::Given(_, array) => array.bind(py).clone().into_any(),
        };
        let crops = batch
            .crops
            .iter()
            .map(|crop| (crop.top, crop.left, crop.height, crop.width));
        let (array, info) = (
            results::array_type(batch.array),
            results::info(py, batch.info),
        );
        Ok(Some((
            data,
            array,
            batch.items,
            crops.collect(),
            batch.flips,
            info,
        )))
    }

    fn close(&self, py: Python<'_>) {
        self.0.close(py);
    }
}
