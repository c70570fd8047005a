//! From a decoded picture to a returned frame: colour, crop, resize, rotation, layout and type.
//!
//! ```text
//! picture --(direct: its own planes)-------------+
//!    |                                           +--> resize or transpose --> colour --> rows
//!    +-----(libswscale: RGB, split into planes)--+
//!
//! rows --> exact: torch's or Pillow's resize --> pack: values, and their place in the result
//! ```
//!
//! HDR is tone-mapped in the colour step. `raw` takes the first plane as it is. A picture whose
//! matrix or range neither route knows is first made an RGB picture, by `to_rgb`.
//!
//! libswscale defines full-size RGB. The direct route gives such frames only for a kind of picture
//! on which it has matched the linked libswscale byte for byte, so the route never shows.

mod axis;
mod color;
mod converter;
mod deep;
mod direct;
mod exact;
mod failure;
mod filter;
mod geometry;
mod job;
mod kernels;
mod matrix;
mod pack;
mod places;
mod plane;
mod proof;
mod raw;
mod recipe;
mod render;
mod resample;
mod sample;
mod size;
mod stages;
mod swscale;
#[cfg(test)]
mod tests;
mod to_rgb;
mod tone;
mod transfer;
mod values;
mod weights;

pub(crate) use converter::convert;
pub(crate) use failure::dolby_vision_refusal;
pub(crate) use geometry::{Geometry, Orientation};
pub(crate) use places::{Batch, Place, Places};
pub(crate) use recipe::Recipe;
pub(crate) use tone::Hdr;
