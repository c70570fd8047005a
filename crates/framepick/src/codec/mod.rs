//! From packets to pictures. Each codec's headers and traits are in `framepick-bitstream`.

mod fault;
mod feed;
pub(crate) mod idle;
mod start;

pub(crate) use fault::recurs;
pub(crate) use feed::{DecoderMode, Feeder};
pub(crate) use start::{Start, leads, reconfigure};
