//! The rows that kernels work on, and the blocks that they are cut into.

use bytemuck::Pod;

/// The samples of a row that are mixed at once.
pub(in crate::convert) const BLOCK: usize = 64;
/// The rows that are filtered along their length at once.
pub(in crate::convert) const STRIP: usize = 32;
/// The side of the squares that are transposed at once.
pub(in crate::convert) const TILE: usize = 16;

/// Where a row of colours goes.
pub(in crate::convert) enum RgbRow<'a> {
    Planes([&'a mut [u8]; 3]),
    Pixels(&'a mut [u8]),
}

/// What makes one row of an even number of pixels.
#[derive(Clone, Copy)]
pub(in crate::convert) struct DeepRow<'a> {
    pub(in crate::convert) luma: &'a [u16],
    /// Four rows each of U and V, and their weights.
    pub(in crate::convert) chroma: [[&'a [u16]; 4]; 2],
    pub(in crate::convert) weights: [i16; 4],
    pub(in crate::convert) depth: u8,
}

/// Where blocks of `size` start so as to cover `length`, which is no less. The last may overlap.
#[inline(always)]
pub(super) fn block_starts(length: usize, size: usize) -> impl Iterator<Item = usize> {
    (0..length.div_ceil(size)).map(move |block| (block * size).min(length - size))
}

#[inline(always)]
pub(super) fn load<V: Pod>(bytes: &[u8], at: usize) -> V {
    bytemuck::pod_read_unaligned(&bytes[at..][..size_of::<V>()])
}

#[inline(always)]
pub(super) fn store<V: Pod>(bytes: &mut [u8], at: usize, vector: V) {
    bytes[at..][..size_of::<V>()].copy_from_slice(bytemuck::bytes_of(&vector));
}
