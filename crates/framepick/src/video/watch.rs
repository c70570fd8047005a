//! The time limit and the observer of one request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::Video;
use crate::control::{Control, Observer};
use crate::error::{Error, ErrorKind, Result};
use crate::options::Options;

/// What a handle adds to the options that its video was opened with.
#[derive(Clone, Default)]
pub(crate) struct Watch {
    observer: Option<Arc<dyn Observer>>,
    allowances: Vec<Arc<Allowance>>,
    /// The call that this handle's calls are part of.
    outer: Option<Control>,
}

struct Allowance {
    total: Duration,
    spent_nanos: AtomicU64,
}

impl Allowance {
    fn left(&self) -> Duration {
        let spent = Duration::from_nanos(self.spent_nanos.load(Relaxed));
        self.total.saturating_sub(spent)
    }
}

impl Watch {
    pub(crate) fn within(control: &Control) -> Self {
        Self {
            outer: Some(control.clone()),
            ..Self::default()
        }
    }

    pub(crate) fn allow(&mut self, total: Duration) {
        let spent_nanos = AtomicU64::new(0);
        self.allowances
            .push(Arc::new(Allowance { total, spent_nanos }));
    }

    pub(crate) fn observe(&mut self, observer: Arc<dyn Observer>) {
        self.observer = Some(observer);
    }

    /// Runs one public call.
    pub(crate) fn run<T>(
        &self,
        options: &Options,
        work: impl FnOnce(&Control) -> Result<T>,
    ) -> Result<T> {
        if let Some(control) = &self.outer {
            return work(control);
        }
        let started = Instant::now();
        let left = self.allowances.iter().map(|allowance| allowance.left());
        let control = Control::new(
            self.observer.clone().or_else(|| options.observer.clone()),
            left.chain(options.limits.timeout).min(),
        );
        // The control first asks after a while, which a loop of quick calls would never reach.
        if self.observer.as_ref().is_some_and(|own| own.interrupted()) {
            control.cancel();
        }
        let outcome = control.check().and_then(|()| work(&control));
        let nanos = started.elapsed().as_nanos() as u64;
        for allowance in &self.allowances {
            allowance.spent_nanos.fetch_add(nanos, Relaxed);
        }
        let used_up = self.allowances.iter().find(|each| each.left().is_zero());
        match (outcome, used_up) {
            // The control knows only what was left of it.
            (Err(error), Some(allowance)) if error.kind() == ErrorKind::Timeout => {
                let message = format!("timed out after {} s", allowance.total.as_secs_f64());
                Err(Error::new(ErrorKind::Timeout, message))
            }
            (outcome, _) => outcome,
        }
    }
}

/// A flag that ends calls once it is set.
impl Observer for AtomicBool {
    fn interrupted(&self) -> bool {
        self.load(Relaxed)
    }
}

impl Video {
    /// The same video for one request, whose calls and iterators may together take this long, and
    /// then fail with [`ErrorKind::Timeout`]. The time between calls does not count, and
    /// [`Limits::timeout`](crate::Limits::timeout) still holds for each.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        let mut video = self.clone();
        video.watch.allow(timeout);
        video
    }

    /// The same video under another observer, which is also asked as each call starts. An
    /// `AtomicBool` is one: setting it ends calls with [`ErrorKind::Cancelled`].
    ///
    /// ```no_run
    /// # use std::sync::{Arc, atomic::AtomicBool};
    /// # let video = framepick::Video::open("talk.mp4")?;
    /// let hung_up = Arc::new(AtomicBool::new(false));
    /// let request = video.with_observer(hung_up.clone());
    /// request.read(&framepick::Sample::count(8).into(), &Default::default())?;
    /// # Ok::<(), framepick::Error>(())
    /// ```
    #[must_use]
    pub fn with_observer(&self, observer: Arc<dyn Observer>) -> Self {
        let mut video = self.clone();
        video.watch.observe(observer);
        video
    }

    pub(crate) fn watched<T>(&self, work: impl FnOnce(&Control) -> Result<T>) -> Result<T> {
        self.watch
            .run(&self.shared.options, work)
            .map_err(|error| error.about(self.name()))
    }
}
