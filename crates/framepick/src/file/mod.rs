//! One opened file. Frame numbers and times here are the file's own.

mod appearance;
mod cached;
mod fill;
mod iter;
mod metadata;
mod open;
mod plan;
mod read;
mod refresh;
mod retry;
mod sound;
mod state;
mod steppers;
mod verify;

pub(crate) use iter::FileIter;
pub use metadata::Metadata;
pub use open::IndexSource;
pub use plan::{Plan, Run};
pub(crate) use read::{Mode, Outcome, Target, distinct};
pub(crate) use state::{Caches, Call, File};
pub(crate) use steppers::Steppers;
pub use verify::Verification;
