//! From packets to pictures. Each codec's headers and traits are in `framepick-bitstream`.

mod fault;
mod feed;
pub(crate) mod idle;
mod setup;
mod start;
mod torn;

pub(crate) use fault::recurs;
pub(crate) use feed::{DecoderMode, Feeder};
pub(crate) use start::{Start, leads, reconfigure};
pub(crate) use torn::LastPacket;
