//! From rows of channels to the caller's array, in its channel order, layout and type.

use super::color::each_sample;
use super::kernels::{self, vectorized};
use super::sample::Sample;
use super::{Dtype, Layout, Recipe};

/// Writes row `y` of a frame from its channels, which are in output order.
pub(super) fn write_row<T: Sample>(
    recipe: &Recipe,
    y: usize,
    channels: &[&[T]],
    scratch: &mut [T],
    frame: &mut [u8],
) {
    let (height, width) = recipe.size();
    let row_bytes = width * recipe.dtype().bytes();
    if recipe.layout == Layout::Nchw || channels.len() == 1 {
        for (channel, samples) in channels.iter().enumerate() {
            cast(
                samples,
                recipe.dtype(),
                &mut frame[(channel * height + y) * row_bytes..][..row_bytes],
            );
        }
        return;
    }
    let row = &mut frame[y * channels.len() * row_bytes..][..channels.len() * row_bytes];
    if recipe.dtype().bytes() == size_of::<T>() {
        interleave(channels, bytemuck::cast_slice_mut(row));
    } else {
        let pixels = &mut scratch[..channels.len() * width];
        interleave(channels, pixels);
        cast(pixels, recipe.dtype(), row);
    }
}

fn interleave<T: Sample>(channels: &[&[T]], into: &mut [T]) {
    let first = [channels[0], channels[1], channels[2]];
    match channels.get(3) {
        None => kernels::interleave3(first, into),
        Some(alpha) => kernels::interleave4([first[0], first[1], first[2], alpha], into),
    }
}

/// Changes the type of samples, taking black to black and white to white.
pub(super) fn cast<T: Sample>(samples: &[T], dtype: Dtype, into: &mut [u8]) {
    match dtype {
        _ if dtype.bytes() == size_of::<T>() => into.copy_from_slice(bytemuck::cast_slice(samples)),
        Dtype::U8 => vectorized!(each_sample(samples, into, |sample| (sample
            .into()
            .saturating_add(128)
            / 257)
            as u8)),
        Dtype::U16 => vectorized!(each_sample(
            samples,
            bytemuck::cast_slice_mut(into),
            |sample| sample.into() * 257_u16
        )),
        Dtype::F32 => vectorized!(each_sample(
            samples,
            bytemuck::cast_slice_mut(into),
            |sample| sample.to_f32() / T::MAX.to_f32()
        )),
    }
}
