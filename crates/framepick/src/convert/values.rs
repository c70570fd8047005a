//! From samples to the values that are returned: their type, and normalisation.

use bytemuck::{Pod, cast_slice_mut};

use super::kernels::vectorized;
use super::sample::{Sample, each_sample};
use crate::request::{Dtype, Formula, Output};

/// How one channel's samples become values.
#[derive(Clone, Debug)]
pub(super) enum Values {
    /// Black stays black and white stays white.
    Scaled(Dtype),
    Floats {
        dtype: Dtype,
        /// The bits of the value for every byte.
        table: Box<[u32; 256]>,
        /// The mean and the deviation, unless there is only the table.
        standard: Option<(f32, f32)>,
    },
}

impl Values {
    pub(super) fn new(output: &Output, dtype: Dtype, channel: usize) -> Self {
        let standard = |mean, std| {
            let value = |byte: usize| standardized(byte as u8, mean, std);
            (std::array::from_fn(value), Some((mean, std)))
        };
        let formulas = output.normalize.as_ref().map(|normalize| &normalize.0);
        let (floats, standard) = match formulas.map(|all| &all[channel % all.len()]) {
            None if !matches!(dtype, Dtype::F16 | Dtype::Bf16) => return Self::Scaled(dtype),
            None => standard(0.0, 1.0),
            Some(&Formula::Standard { mean, std }) => standard(mean, std),
            Some(Formula::Table(values)) => (**values, None),
        };
        let table = Box::new(floats.map(|value| match dtype {
            Dtype::F16 => float16(value).into(),
            Dtype::Bf16 => bfloat16(value).into(),
            _ => value.to_bits(),
        }));
        Self::Floats {
            dtype,
            table,
            standard,
        }
    }

    /// Whether the values are the samples themselves.
    pub(super) fn keeps<T: Sample>(&self) -> bool {
        matches!(self, Self::Scaled(dtype) if dtype.bytes() == size_of::<T>())
    }

    pub(super) fn write<T: Sample>(&self, samples: &[T], into: &mut [u8]) {
        match *self {
            Self::Scaled(dtype) => cast(samples, dtype, into),
            Self::Floats {
                dtype,
                standard: Some((mean, std)),
                ..
            } if !T::IS_BYTE => {
                let value = |sample| standardized(sample, mean, std);
                match dtype {
                    Dtype::F16 => fill(samples, into, |sample| float16(value(sample))),
                    Dtype::Bf16 => fill(samples, into, |sample| bfloat16(value(sample))),
                    _ => fill(samples, into, value),
                }
            }
            Self::Floats {
                dtype, ref table, ..
            } => {
                // Not `vectorized!`: plain loads beat the gathers that it would bring.
                let bits = |sample: T| table[usize::from(sample.into() as u8)];
                match dtype {
                    Dtype::F32 => each_sample(samples, cast_slice_mut(into), bits),
                    _ => each_sample(samples, cast_slice_mut(into), |sample| bits(sample) as u16),
                }
            }
        }
    }
}

/// Changes the type of samples, taking black to black and white to white.
pub(super) fn cast<T: Sample>(samples: &[T], dtype: Dtype, into: &mut [u8]) {
    match dtype {
        _ if dtype.bytes() == size_of::<T>() => into.copy_from_slice(bytemuck::cast_slice(samples)),
        Dtype::U8 => fill(samples, into, |sample| {
            (sample.into().saturating_add(128) / 257) as u8
        }),
        Dtype::U16 => fill(samples, into, |sample| sample.into() * 257_u16),
        _ => fill(samples, into, |sample| sample.to_f32() / T::MAX.to_f32()),
    }
}

fn fill<T: Sample, U: Pod>(samples: &[T], into: &mut [u8], convert: impl Fn(T) -> U) {
    vectorized!(each_sample(samples, cast_slice_mut(into), convert));
}

#[inline(always)]
fn standardized<T: Sample>(sample: T, mean: f32, std: f32) -> f32 {
    (sample.to_f32() / T::MAX.to_f32() - mean) / std
}

/// Drops the low `bits`, rounding to the nearest and ties to even.
#[inline(always)]
fn round_off(value: u32, bits: u32) -> u32 {
    value.wrapping_add((1 << (bits - 1)) - 1 + (value >> bits & 1)) >> bits
}

#[inline(always)]
fn bfloat16(value: f32) -> u16 {
    round_off(value.to_bits(), 16) as u16
}

#[inline(always)]
fn float16(value: f32) -> u16 {
    const SMALLEST_NORMAL: f32 = 1.0 / 16384.0;
    // Anything from here on becomes infinity.
    let size = value.abs().min(65536.0);
    let bits = if size < SMALLEST_NORMAL {
        // Floats beside a half are 2^-24 apart, as the subnormal ones are.
        (size + 0.5).to_bits() - 0.5_f32.to_bits()
    } else {
        round_off(size.to_bits() - ((127 - 15) << 23), 13)
    };
    (value.to_bits() >> 16 & 0x8000 | bits) as u16
}
