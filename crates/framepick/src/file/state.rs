//! What is kept of an open file.

use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};

use super::steppers::{StepperSlot, Steppers};
use crate::cache::{FrameCache, Key};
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
    pub(super) frame_cache: Option<FrameCache>,
    // These are found by the first call that needs them.
    pub(super) fingerprint: ArcSwapOption<Fingerprint>,
    pub(super) peak_light: ArcSwapOption<Option<u32>>,
    pub(super) content: ArcSwapOption<Content>,
    pub(super) sound: ArcSwapOption<Sound>,
}

/// How the frame cache knows the file's bytes.
#[derive(Clone, Copy)]
pub(super) struct Content {
    pub key: Key,
    pub len: u64,
    /// Whether the key comes from the source's identity, and not from a digest of its bytes.
    pub has_identity: bool,
}

/// What files that were opened together share.
#[derive(Clone)]
pub(crate) struct Caches {
    pub steppers: Arc<Steppers>,
    pub frames: Option<FrameCache>,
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
