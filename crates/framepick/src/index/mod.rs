//! Where the frames are: made from tables, by a scan or by decoding, and saved.

mod audit;
mod build;
mod description;
mod estimate;
mod extend;
mod fingerprint;
mod from_avi;
mod from_tables;
mod handle;
mod headers;
mod kind;
mod lost;
mod map;
mod order;
mod preambles;
mod rate;
mod replay;
mod resolve;
mod saved;
mod scan;
mod store;
mod survey;
mod table;
#[cfg(test)]
pub(crate) mod testing;
mod timeline;
mod unsettled;
mod wire;

pub(crate) use audit::Audit;
pub(crate) use build::build;
pub(crate) use extend::extend;
pub(crate) use fingerprint::Fingerprint;
pub use handle::Index;
pub(crate) use headers::read_headers;
pub use kind::IndexKind;
pub(crate) use map::Map;
#[cfg(feature = "fuzzing")]
pub(crate) use saved::seal;
pub(crate) use table::{Layout, Table};
pub(crate) use timeline::Timeline;
