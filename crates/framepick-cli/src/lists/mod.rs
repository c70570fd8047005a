//! The lists of `--frames` and `--at`: typed with commas, or in a file named after `@`.

mod cells;
mod header;
mod heading;
mod items;
mod kind;
mod read;
mod table;

pub(crate) use items::Subscript;
#[cfg(feature = "fuzzing")]
pub use read::fuzz_list;
pub(crate) use read::{read, unit};
