//! The two widths in which pictures are worked on.

use bytemuck::Pod;

/// `u8` for streams of up to 8 bits, and `u16` for deeper ones.
pub(super) trait Sample: Pod + Into<u16> {
    const MAX: Self;
    const IS_BYTE: bool = size_of::<Self>() == 1;

    /// Keeps the low bits.
    fn wrap(value: u32) -> Self;

    #[inline(always)]
    fn to_f32(self) -> f32 {
        f32::from(self.into())
    }

    /// Rounds, and clamps to the range of the type.
    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        // Adding 2^23 leaves the rounded integer in the low bits. Unlike a cast, it vectorises.
        let max = Self::MAX.to_f32();
        let value = if value > 0.0 { value } else { 0.0 };
        let value = if value < max { value } else { max };
        Self::wrap((value + 8_388_608.0).to_bits())
    }
}

impl Sample for u8 {
    const MAX: Self = Self::MAX;

    #[inline(always)]
    fn wrap(value: u32) -> Self {
        value as Self
    }
}

impl Sample for u16 {
    const MAX: Self = Self::MAX;

    #[inline(always)]
    fn wrap(value: u32) -> Self {
        value as Self
    }
}

#[inline(always)]
pub(super) fn each_sample<T: Copy, U>(from: &[T], into: &mut [U], convert: impl Fn(T) -> U) {
    for (into, &from) in into.iter_mut().zip(from) {
        *into = convert(from);
    }
}
