//! The output options, built from Python's arguments.

use framepick::{Choice, Crop, Fit, Normalize, Patches, Resampler, Size};
use pyo3::prelude::*;

use crate::errors;

type Rectangle = (usize, usize, usize, usize);

/// Python's `_output._Checked`.
#[derive(FromPyObject)]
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
    interpolation: Option<String>,
    resampler: Option<String>,
    format: Option<String>,
    dtype: Option<String>,
    layout: Option<String>,
    tone_map: bool,
    swscale: Option<bool>,
}

fn crop((top, left, height, width): Rectangle) -> Crop {
    Crop {
        top,
        left,
        height,
        width,
    }
}

impl Checked {
    fn output(self) -> framepick::Result<framepick::Output> {
        let mut output = framepick::Output::default();
        let exact = self
            .size
            .map(|(height, width)| Size::Exact { height, width });
        output.size = exact.or(self.short_side.map(Size::ShortSide));
        output.fit = self
            .fit
            .map(|(most, least, step)| Fit::new(most, least, step))
            .transpose()?;
        output.crop = self.crop.map(crop);
        output.center_crop = self.center_crop;
        output.window = self.window.map(crop);
        output.normalize = match self.normalize {
            Some((mean, std)) => Some(Normalize::new(&mean, &std)?),
            None => self.tables.as_deref().map(Normalize::from_tables),
        };
        let patches = |(size, frames, merge)| Patches::new(size, frames, merge);
        output.patches = self.patches.map(patches).transpose()?;
        for (choice, name) in [
            (Choice::Interpolation, self.interpolation),
            (Choice::Resampler, self.resampler),
            (Choice::Format, self.format),
            (Choice::Dtype, self.dtype),
            (Choice::Layout, self.layout),
        ] {
            name.map_or(Ok(()), |name| output.choose(choice, &name))?;
        }
        output.tone_map = self.tone_map;
        if let Some(bt709) = self.swscale {
            output.resampler = Resampler::Swscale { bt709 };
        }
        output.check()?;
        Ok(output)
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
        let inner = options.extract::<Checked>()?.output();
        Ok(Self {
            inner: inner.map_err(|error| errors::to_python(options.py(), &error))?,
            options: options.unbind(),
        })
    }

    #[getter]
    fn format(&self) -> &'static str {
        self.inner.chosen(Choice::Format)
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        self.inner.chosen(Choice::Dtype)
    }

    #[getter]
    fn layout(&self) -> &'static str {
        self.inner.chosen(Choice::Layout)
    }

    #[getter]
    fn channels(&self) -> usize {
        self.inner.format.channels()
    }
}
