//! Batches of random clips for training, decoded ahead on threads.

mod batches;
mod draw;
mod options;
mod schedule;

pub use batches::{Batches, ClipBatch, ClipLoader};
pub use options::{ClipStart, LoaderOptions, RandomCrop};
