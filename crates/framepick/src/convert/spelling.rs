//! The names of the output options' values, as Python and the command spell them.

use std::str::FromStr;

use super::{Dtype, Format, Half, Interpolation, Layout, Output, Resampler};
use crate::error::{Error, Result, choose};

type Names<T> = &'static [(&'static str, T)];

const INTERPOLATIONS: Names<Interpolation> = &[
    ("bilinear", Interpolation::Bilinear),
    ("bicubic", Interpolation::Bicubic),
    ("area", Interpolation::Area),
    ("nearest", Interpolation::Nearest),
];
const RESAMPLERS: Names<Resampler> = &[
    ("fast", Resampler::Fast),
    ("torch", Resampler::Torch),
    ("pillow", Resampler::Pillow),
];
const FORMATS: Names<(Format, bool)> = &[
    ("rgb", (Format::Rgb, false)),
    ("bgr", (Format::Bgr, false)),
    ("rgba", (Format::Rgba, false)),
    ("gray", (Format::Gray, false)),
    ("raw", (Format::Gray, true)),
];
const DTYPES: Names<(Dtype, Option<Half>)> = &[
    ("uint8", (Dtype::U8, None)),
    ("uint16", (Dtype::U16, None)),
    ("float32", (Dtype::F32, None)),
    ("float16", (Dtype::U16, Some(Half::Float16))),
    ("bfloat16", (Dtype::U16, Some(Half::Bfloat16))),
];
const LAYOUTS: Names<(Layout, bool)> = &[
    ("NHWC", (Layout::Nhwc, false)),
    ("NCHW", (Layout::Nchw, false)),
    ("CNHW", (Layout::Nchw, true)),
];

/// An option of [`Output`] whose values have names. One name may stand for two fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// [`Output::interpolation`].
    Interpolation,
    /// [`Output::resampler`].
    Resampler,
    /// [`Output::format`] and [`Output::raw`].
    Format,
    /// [`Output::dtype`] and [`Output::half`].
    Dtype,
    /// [`Output::layout`] and [`Output::channels_first`].
    Layout,
}

impl Choice {
    /// The names of its values, the default first.
    pub fn names(self) -> Vec<&'static str> {
        fn all<T>(names: Names<T>) -> Vec<&'static str> {
            names.iter().map(|(name, _)| *name).collect()
        }
        match self {
            Self::Interpolation => all(INTERPOLATIONS),
            Self::Resampler => all(RESAMPLERS),
            Self::Format => all(FORMATS),
            Self::Dtype => all(DTYPES),
            Self::Layout => all(LAYOUTS),
        }
    }
}

impl Output {
    /// Sets an option to the value of that name.
    pub fn choose(&mut self, choice: Choice, name: &str) -> Result<()> {
        match choice {
            Choice::Interpolation => self.interpolation = name.parse()?,
            Choice::Resampler => self.resampler = choose("resampler", name, RESAMPLERS)?,
            Choice::Format => (self.format, self.raw) = choose("format", name, FORMATS)?,
            Choice::Dtype => (self.dtype, self.half) = choose("dtype", name, DTYPES)?,
            Choice::Layout => (self.layout, self.channels_first) = choose("layout", name, LAYOUTS)?,
        }
        Ok(())
    }

    /// The name of an option's value. It is empty where [`check`](Self::check) would refuse.
    pub fn chosen(&self, choice: Choice) -> &'static str {
        fn name_of<T: PartialEq>(names: Names<T>, value: T) -> &'static str {
            let found = names.iter().find(|(_, known)| *known == value);
            found.map_or("", |(name, _)| name)
        }
        match choice {
            Choice::Interpolation => name_of(INTERPOLATIONS, self.interpolation),
            Choice::Resampler => name_of(RESAMPLERS, self.resampler),
            Choice::Format => name_of(FORMATS, (self.format, self.raw)),
            Choice::Dtype => name_of(DTYPES, (self.dtype, self.half)),
            Choice::Layout => name_of(LAYOUTS, (self.layout, self.channels_first)),
        }
    }
}

/// Chooses among the names that leave the second field at its default.
fn choose_plain<T: Copy, U: Default + PartialEq>(
    setting: &str,
    text: &str,
    names: Names<(T, U)>,
) -> Result<T> {
    let plain = names
        .iter()
        .filter(|(_, (_, second))| *second == U::default());
    let plain: Vec<_> = plain.map(|(name, (value, _))| (*name, *value)).collect();
    choose(setting, text, &plain)
}

impl FromStr for Interpolation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose("interpolation", text, INTERPOLATIONS)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose_plain("format", text, FORMATS)
    }
}

impl FromStr for Dtype {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose_plain("dtype", text, DTYPES)
    }
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose_plain("layout", text, LAYOUTS)
    }
}
