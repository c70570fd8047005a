//! Who asks the ladder for which frames, and on which threads.

mod ahead;
mod backlog;
mod batch;
mod relay;
mod stepper;
mod team;

pub(crate) use ahead::Ahead;
pub(crate) use batch::decode_all;
pub(crate) use stepper::Stepper;
