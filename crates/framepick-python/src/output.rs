//! The output options, built from Python's arguments.

use framepick::{Crop, Fit, Layout, Normalize, Patches, Size, host};
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::lazy::from_attributes;

pub type Rectangle = (usize, usize, usize, usize);

from_attributes! {
    /// Python's `_output._Checked`.
    struct Checked {
        size: Option<(usize, usize)>,
        short_side: Option<usize>,
        fit: Option<(usize, usize, usize)>,
        crop: Option<Rectangle>,
        center_crop: Option<(usize, usize)>,
        window: Option<Rectangle>,
        normalize: Option<(Vec<f32>, Vec<f32>)>,
        tables: Option<Vec<[f32; 256]>>,
        patches: Option<(usize, usize, usize)>,
        interpolation: String,
        resampler: String,
        format: String,
        dtype: Option<String>,
        layout: String,
        tone_map: bool,
        flip: bool,
        swscale: Option<bool>,
    }
}

pub fn crop((top, left, height, width): Rectangle) -> Crop {
    Crop {
        top,
        left,
        height,
        width,
    }
}

impl Checked {
    fn output(self) -> framepick::Result<framepick::Output> {
        let size = match (self.size, self.fit) {
            (Some((height, width)), _) => Some(Size::Exact { height, width }),
            (_, Some((most, least, step))) => Some(Size::Fit(Fit::new(most, least, step)?)),
            _ => self.short_side.map(Size::ShortSide),
        };
        let normalize = match self.normalize {
            Some((mean, std)) => Some(Normalize::new(&mean, &std)?),
            None => self.tables.as_deref().map(host::normalize_by_tables),
        };
        let layout = match self.patches {
            Some((size, frames, merge)) => Layout::Patches(Patches::new(size, frames, merge)?),
            None => self.layout.parse()?,
        };
        let mut output = framepick::Output::new()
            .tone_map(self.tone_map)
            .crop(self.crop.map(crop))
            .size(size)
            .interpolation(self.interpolation.parse()?)
            .resampler(self.resampler.parse()?)
            .center_crop(self.center_crop)
            .flip(self.flip)
            .format(self.format.parse()?)
            .normalize(normalize)
            .dtype(self.dtype.as_deref().map(str::parse).transpose()?)
            .layout(layout);
        if let Some(part) = self.window {
            output = host::with_window(output, crop(part));
        }
        if let Some(bt709) = self.swscale {
            output = host::with_swscale(output, bt709);
        }
        output.check().map(|()| output)
    }
}

#[pyclass(frozen, module = "framepick._native")]
pub struct Output {
    pub inner: framepick::Output,
    /// What this was made from.
    #[pyo3(get)]
    options: Py<PyAny>,
}

#[pymethods]
impl Output {
    #[new]
    fn new(options: Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self {
            inner: options
                .extract::<Checked>()?
                .output()
                .or_raise(options.py())?,
            options: options.unbind(),
        })
    }

    fn check_frames_apart(&self, py: Python<'_>) -> PyResult<()> {
        self.inner.check_frames_apart().or_raise(py)
    }
}
