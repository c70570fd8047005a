//! Decodes the wanted frames, checks them against the index, and falls back when in doubt.

mod approximate;
mod drive;
mod ending;
mod engine;
mod ladder;
mod outcome;
mod prune;
mod run;
mod walk;

pub(crate) use drive::{Ahead, Stepper, decode_all, decode_serially};
pub(crate) use engine::{Engine, Packets, Route};
pub(crate) use ladder::Ladder;
pub(crate) use outcome::{Shown, Stop};
pub(crate) use prune::forecast;
