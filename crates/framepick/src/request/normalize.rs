//! A mean to subtract and a deviation to divide by.

use std::sync::Arc;

use crate::error::{Error, Result};

/// Turns each value, on the scale 0 to 1, into `(value - mean) / std`.
#[derive(Clone, Debug, PartialEq)]
pub struct Normalize(pub(crate) Arc<[Formula]>);

/// One channel's.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Formula {
    Standard {
        mean: f32,
        std: f32,
    },
    /// The value for every byte, as a host's own arithmetic gives it.
    Table(Box<[f32; 256]>),
}

impl Normalize {
    /// Takes a mean and a standard deviation for each channel, or one for all.
    pub fn new(mean: &[f32], std: &[f32]) -> Result<Self> {
        let are_finite = mean.iter().chain(std).all(|value| value.is_finite());
        let channels = mean.len().max(std.len());
        let fits = |values: &[f32]| values.len() == 1 || values.len() == channels;
        if !(fits(mean) && fits(std) && are_finite) || std.contains(&0.0) {
            return Err(Error::invalid(format!(
                "normalize needs as many means as deviations, all finite and no deviation 0, \
                 not {mean:?} and {std:?}"
            )));
        }
        let pairs = mean.iter().cycle().zip(std.iter().cycle()).take(channels);
        let formulas = pairs.map(|(&mean, &std)| Formula::Standard { mean, std });
        Ok(Self(formulas.collect()))
    }

    pub(crate) fn needs_bytes(&self) -> bool {
        matches!(self.0.first(), Some(Formula::Table(_)))
    }
}
