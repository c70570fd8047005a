//! What H.264 and HEVC share.

mod framing;
mod order;
mod sei;
mod sets;
mod vui;

pub(crate) use framing::{Framing, take_sized};
pub(crate) use order::{OutputOrder, unwrap_count};
pub(crate) use sei::{FILM_GRAIN, Messages, write_x264_build};
pub(crate) use sets::{NEW_SEQUENCE, Origin, Sets};
pub(crate) use vui::Signal;
