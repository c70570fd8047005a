//! The hottest loops in AVX2. Holding a `V3` proves that the processor has it.
//!
//! A vector is two lanes of 16 bytes, and unpacking, packing and shuffling stay within a lane.

mod color;
mod resize;

pub(super) use color::{deep_bytes, interleave3, truncated_yuv};
pub(super) use pulp::x86::V3 as Simd;
pub(super) use resize::{filter, mix_bytes, mix_words, transpose, transpose_words};
