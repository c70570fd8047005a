//! What is kept of an open file.

use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};

use super::steppers::{StepperSlot, Steppers};
use crate::control::Control;
use crate::decode::Engine;
use crate::fork::Counter;
use crate::index::Fingerprint;
use crate::request::Options;
use crate::sound::Sound;
use crate::threads::ThreadCap;

/// Nothing here ever blocks, because a fork can copy a lock that another thread holds.
pub(crate) struct File {
    pub name: String,
    pub(super) options: Options,
    /// Replaced when the file grows, or a read learns more about it.
    pub(super) engine: ArcSwap<Engine>,
    /// 1 while a thread is replacing the engine.
    pub(super) indexing: Counter,
    pub(super) stepper: StepperSlot,
    // These are found by the first call that needs them.
    pub(super) fingerprint: ArcSwapOption<Fingerprint>,
    pub(super) peak_light: ArcSwapOption<Option<u32>>,
    pub(super) sound: ArcSwapOption<Sound>,
}

/// What files that were opened together share.
#[derive(Clone)]
pub(crate) struct Caches {
    pub steppers: Arc<Steppers>,
}

/// The part of a public call that falls to one file.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub threads: ThreadCap,
    pub control: &'a Control,
}

impl File {
    pub(crate) fn engine(&self) -> Arc<Engine> {
        self.engine.load_full()
    }
}
