//! Cancellation, time limits, progress and the counters of one call.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind, Result};
use crate::fallback::Fallback;

/// How often the observer is consulted, and the longest that any wait may go without a check.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A kind of work that can take long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Copying a source that cannot seek to a temporary file, in bytes.
    Spooling,
    /// Reading every packet to build the index, in bytes.
    Scanning,
    /// Decoding to build the index, in packets.
    Verifying,
    /// Decoding the wanted frames, in frames.
    Decoding,
    /// Finding out how much room some videos need in the frame cache, in videos.
    Surveying,
    /// Filling the frame cache, in frames.
    Caching,
}

/// Watches long calls. Its methods run only on the thread that made the call.
pub trait Observer: Send + Sync {
    /// Asked about 20 times a second; `true` ends the call with [`ErrorKind::Cancelled`].
    fn interrupted(&self) -> bool {
        false
    }

    /// Told about 20 times a second, and when a stage ends. `total` is 0 when unknown.
    fn progress(&self, stage: Stage, done: u64, total: u64) {
        let _ = (stage, done, total);
    }
}

/// The work that a call did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Every coded picture that was reconstructed, wanted or not.
    pub pictures_decoded: u64,
    /// Bytes taken from the source.
    pub bytes_read: u64,
    /// The distinct frames that came from the frame cache.
    pub frames_from_cache: u64,
    /// The reason for each step down to a slower, surer path.
    pub fallbacks: Vec<Fallback>,
}

/// Keeps a list of reasons short and free of repeats.
pub(crate) fn add_reason(reasons: &mut Vec<Fallback>, reason: Fallback) {
    if reasons.len() < 64 && !reasons.contains(&reason) {
        reasons.push(reason);
    }
}

/// Locks a mutex whose data stays sound even if a holder panicked.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Shared by all the threads that work on one call.
#[derive(Clone)]
pub(crate) struct Control(Arc<State>);

struct State {
    observer: Option<Arc<dyn Observer>>,
    caller: ThreadId,
    started: Instant,
    timeout: Option<Duration>,
    cancelled: AtomicBool,
    next_poll_ms: AtomicU64,
    next_report_ms: AtomicU64,
    bytes_read: AtomicU64,
    pictures: AtomicU64,
    hits: AtomicU64,
    fallbacks: Mutex<Vec<Fallback>>,
}

impl Control {
    pub(crate) fn new(observer: Option<Arc<dyn Observer>>, timeout: Option<Duration>) -> Self {
        let interval = POLL_INTERVAL.as_millis() as u64;
        Self(Arc::new(State {
            observer,
            caller: thread::current().id(),
            started: Instant::now(),
            timeout,
            cancelled: AtomicBool::new(false),
            next_poll_ms: AtomicU64::new(interval),
            next_report_ms: AtomicU64::new(interval),
            bytes_read: AtomicU64::new(0),
            pictures: AtomicU64::new(0),
            hits: AtomicU64::new(0),
            fallbacks: Mutex::default(),
        }))
    }

    /// Fails once the call is cancelled or out of time. Cheap enough for every packet.
    pub(crate) fn check(&self) -> Result<()> {
        let state = &*self.0;
        if self
            .observer_if_due(&state.next_poll_ms)
            .is_some_and(Observer::interrupted)
        {
            self.cancel();
        }
        if let Some(timeout) = state
            .timeout
            .filter(|&limit| state.started.elapsed() >= limit)
        {
            let message = format!("timed out after {} s", timeout.as_secs_f64());
            return Err(Error::new(ErrorKind::Timeout, message));
        }
        if state.cancelled.load(Relaxed) {
            return Err(Error::new(ErrorKind::Cancelled, "cancelled"));
        }
        Ok(())
    }

    pub(crate) fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    pub(crate) fn progress(&self, stage: Stage, done: u64, total: u64) {
        let observer = if done == total {
            self.observer()
        } else {
            self.observer_if_due(&self.0.next_report_ms)
        };
        if let Some(observer) = observer {
            observer.progress(stage, done, total);
        }
    }

    /// Counts bytes that really came from the file, the reader or the network.
    pub(crate) fn count_bytes(&self, bytes: u64) {
        self.0.bytes_read.fetch_add(bytes, Relaxed);
    }

    pub(crate) fn count_pictures(&self, pictures: u64) {
        self.0.pictures.fetch_add(pictures, Relaxed);
    }

    pub(crate) fn count_hits(&self, frames: u64) {
        self.0.hits.fetch_add(frames, Relaxed);
    }

    pub(crate) fn note_fallback(&self, reason: Fallback) {
        add_reason(&mut lock(&self.0.fallbacks), reason);
    }

    /// Counts work that was done for this call under another control.
    pub(crate) fn add(&self, stats: Stats) {
        self.count_bytes(stats.bytes_read);
        self.count_pictures(stats.pictures_decoded);
        self.count_hits(stats.frames_from_cache);
        stats
            .fallbacks
            .into_iter()
            .for_each(|reason| self.note_fallback(reason));
    }

    /// The work counted since this was last asked.
    pub(crate) fn take_stats(&self) -> Stats {
        Stats {
            pictures_decoded: self.0.pictures.swap(0, Relaxed),
            bytes_read: self.0.bytes_read.swap(0, Relaxed),
            frames_from_cache: self.0.hits.swap(0, Relaxed),
            fallbacks: std::mem::take(&mut lock(&self.0.fallbacks)),
        }
    }

    fn observer(&self) -> Option<&dyn Observer> {
        self.0
            .observer
            .as_deref()
            .filter(|_| thread::current().id() == self.0.caller)
    }

    fn observer_if_due(&self, next_ms: &AtomicU64) -> Option<&dyn Observer> {
        let observer = self.observer()?;
        let now = self.0.started.elapsed().as_millis() as u64;
        (now >= next_ms.load(Relaxed)).then(|| {
            next_ms.store(now + POLL_INTERVAL.as_millis() as u64, Relaxed);
            observer
        })
    }
}
