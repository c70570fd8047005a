//! The public face of an opened video.

mod appearance;
mod audio;
mod concat;
mod cursor;
mod iter;
mod many;
mod metadata;
mod open;
mod read;
mod refresh;
mod report;
mod result;
mod retry;
mod shares;
mod totals;
mod verify;
mod watch;

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};

use arc_swap::{ArcSwap, ArcSwapOption};
pub use concat::{Concat, ConcatIter, concat};
pub use iter::FrameIter;
pub use many::{SampleMany, sample_many};
pub use metadata::Metadata;
pub use report::{Plan, Run};
use totals::Totals;
pub use verify::Verification;
use watch::Watch;

use crate::control::{Control, Stats};
use crate::decode::{Engine, Stepper, Stop};
use crate::error::Result;
use crate::index::{Fingerprint, Index};
use crate::options::Options;
use crate::select::{Footage, Selection};
use crate::sound::Sound;
use crate::threads::ThreadCap;

/// An opened video. Clones are cheap and share it; it closes when the last one is dropped.
///
/// It works from many threads at once, and in a forked child.
#[derive(Clone)]
pub struct Video {
    shared: Arc<Shared>,
    threads: ThreadCap,
    watch: Watch,
    /// The video's own, unless it is working for a call on many files.
    totals: Arc<Totals>,
}

/// Nothing here ever blocks, because a fork can copy a lock that another thread holds.
struct Shared {
    name: String,
    options: Options,
    appearance: appearance::Appearance,
    /// Replaced when a read proves the index wrong.
    engine: ArcSwap<Engine>,
    /// The process, if any, in which a thread is making a surer index.
    indexing_process: AtomicU32,
    fingerprint: ArcSwapOption<Fingerprint>,
    /// Only ever tried.
    stepper: Mutex<Option<Stepper>>,
    sound: ArcSwapOption<Sound>,
}

impl Video {
    /// How errors name it. A URL's credentials and query are left out.
    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// The number of frames.
    #[expect(
        clippy::len_without_is_empty,
        reason = "a video has at least one frame"
    )]
    pub fn len(&self) -> usize {
        self.engine().table.len()
    }

    /// Each frame's time, in seconds from frame 0. They never decrease.
    pub fn timestamps(&self) -> Vec<f64> {
        self.engine().table.timestamps()
    }

    /// Each frame's seconds on screen.
    pub fn durations(&self) -> Vec<f64> {
        self.engine().table.durations()
    }

    /// The frames at which decoding can start.
    pub fn keyframes(&self) -> Vec<usize> {
        self.engine().table.keyframes()
    }

    /// The size, the rate, the codec and so on.
    pub fn metadata(&self) -> Metadata {
        let engine = self.engine();
        Metadata::of(&engine, self.geometry(&engine))
    }

    /// The index in use. The first call reads a few pieces of the video, to tie it to them.
    pub fn index(&self) -> Result<Index> {
        let index = self.call(|engine, control| {
            let fingerprint = match self.shared.fingerprint.load_full() {
                // A refresh makes the file another.
                Some(known) if known.size == engine.container.bytes.len() => *known,
                _ => Fingerprint::of(&*engine.container.bytes, control)?,
            };
            self.shared.fingerprint.store(Some(Arc::new(fingerprint)));
            Ok(Index {
                table: engine.table.clone(),
                fingerprint,
            })
        });
        Ok(index?.0)
    }

    /// The most threads that a call uses.
    pub fn threads(&self) -> usize {
        self.threads.most
    }

    /// The same video under another cap on threads. A cap of 0 counts as 1.
    pub fn with_threads(&self, threads: usize) -> Self {
        Self {
            threads: ThreadCap::exactly(threads),
            ..self.clone()
        }
    }

    /// All the work done since opening began.
    pub fn stats(&self) -> Stats {
        self.totals.get()
    }

    /// The frame numbers that a selection means, without decoding.
    pub fn select(&self, selection: &Selection) -> Result<Vec<usize>> {
        selection
            .resolve(&self.engine().table, &self.shared.options.limits)
            .map_err(|error| error.about(self.name()))
    }

    fn engine(&self) -> Arc<Engine> {
        self.shared.engine.load_full()
    }

    /// Runs one public call. `work` starts again, with a better index, whenever it proves one wrong.
    fn call<T>(
        &self,
        work: impl FnMut(&Arc<Engine>, &Control) -> Result<T, Stop>,
    ) -> Result<(T, Stats)> {
        self.watched(|control| {
            let outcome = self.retrying(control, work);
            let stats = self.record(control);
            Ok((outcome?, stats))
        })
    }

    /// Adds a call's work to the totals, and returns it.
    fn record(&self, control: &Control) -> Stats {
        let stats = control.take_stats();
        self.totals.add(&stats);
        stats
    }
}

impl std::fmt::Debug for Video {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Video")
            .field("name", &self.name())
            .field("len", &self.len())
            .finish()
    }
}
