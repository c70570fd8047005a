//! Who asks the ladder for which frames, and on which threads.

mod ahead;
mod backlog;
mod batch;
mod queue;
mod serial;
mod stepper;
mod team;

pub(crate) use ahead::Ahead;
pub(crate) use batch::decode_all;
pub(crate) use serial::decode_serially;
pub(crate) use stepper::Stepper;
