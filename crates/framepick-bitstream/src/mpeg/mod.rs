//! MPEG-1, MPEG-2, MPEG-4 part 2 and VC-1, in which B pictures lie between two references.

mod headers;
mod mpeg2;
mod mpeg4;
mod order;
mod vc1;
mod workarounds;

pub(crate) use mpeg2::Mpeg2;
pub(crate) use mpeg4::Mpeg4;
pub(crate) use vc1::Vc1;
pub use workarounds::Workarounds;
