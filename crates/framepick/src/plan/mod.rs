//! Which packets yield the wanted frames, and which thread decodes them. Pure.

mod runs;
mod schedule;

pub(crate) use runs::{Run, runs_for};
pub(crate) use schedule::{LEAST_TRADED, Load, Phase, most_useful_threads, schedule};
