//! Sound: its options, its results, and files that need have no video.

use framepick::{AudioOptions, host};
use numpy::{IntoPyArray, PyArray3, PyArrayMethods};
use pyo3::prelude::*;

use crate::arguments::Options;
use crate::call;
use crate::held::Held;
use crate::results::{self, Stats};
use crate::source::Source;

/// The sample rate, the channels, the stream, and whether the mix is unscaled.
#[derive(FromPyObject)]
pub struct Form(Option<u64>, Option<usize>, Option<usize>, bool);

impl From<Form> for AudioOptions {
    fn from(Form(rate, channels, stream, unscaled_mix): Form) -> Self {
        let rate = rate.map(|rate| rate.try_into().unwrap_or(u32::MAX));
        let options = Self::new()
            .sample_rate(rate)
            .channels(channels)
            .stream(stream);
        host::with_unscaled_mix(options, unscaled_mix)
    }
}

/// The samples, their rate, the damaged spans and the work.
pub type Clips<'py> = (Bound<'py, PyArray3<f32>>, u32, Vec<(f64, f64)>, Stats);

pub fn clips(py: Python<'_>, audio: framepick::Audio) -> PyResult<Clips<'_>> {
    let damaged = audio.damaged.iter().map(|span| (span.start, span.end));
    Ok((
        audio.data.into_pyarray(py).reshape(audio.shape)?,
        audio.sample_rate,
        damaged.collect(),
        results::stats(audio.stats),
    ))
}

#[pyclass(frozen, module = "framepick._native")]
pub struct SoundFile(Held<host::SoundFile>);

impl SoundFile {
    fn work<T: Send>(
        &self,
        py: Python<'_>,
        work: impl Send + FnOnce(&host::SoundFile) -> framepick::Result<T>,
    ) -> PyResult<T> {
        let file = self.0.peek(py, Clone::clone);
        let file = file.expect("it is held until this is dropped");
        call::run(py, move || work(&file))
    }
}

#[pymethods]
impl SoundFile {
    #[new]
    fn new(py: Python<'_>, source: &Source, options: &Options) -> PyResult<Self> {
        let source = source.take(py)?;
        let file = call::run(py, || host::SoundFile::open(source, options.opener.clone()))?;
        Ok(Self(Held::new(file)))
    }

    fn tracks<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let tracks = self.work(py, |file| file.tracks())?;
        Ok(pythonize::pythonize(py, &tracks)?)
    }

    fn facts<'py>(&self, py: Python<'py>, stream: Option<usize>) -> PyResult<Bound<'py, PyAny>> {
        let facts = self.work(py, |file| file.facts(stream))?;
        Ok(pythonize::pythonize(py, &facts)?)
    }

    fn audio_clips<'py>(
        &self,
        py: Python<'py>,
        starts: Vec<f64>,
        duration: f64,
        form: Form,
    ) -> PyResult<Clips<'py>> {
        let audio = self.work(py, |file| file.audio_clips(&starts, duration, &form.into()))?;
        clips(py, audio)
    }
}
