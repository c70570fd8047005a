//! The time limit and the observer of one request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::control::{Control, Observer};
use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Default)]
pub(super) struct Watch {
    observer: Option<Arc<dyn Observer>>,
    /// Whether the observer is the request's own, and so is asked as each call starts.
    asks_first: bool,
    /// For each call.
    timeout: Option<Duration>,
    /// Each is for all calls together.
    allowances: Vec<Arc<Allowance>>,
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
    pub(super) fn new(observer: Option<Arc<dyn Observer>>, timeout: Option<Duration>) -> Self {
        Self {
            observer,
            timeout,
            ..Self::default()
        }
    }

    pub(super) fn allowing(mut self, total: Duration) -> Self {
        let spent_nanos = AtomicU64::new(0);
        self.allowances
            .push(Arc::new(Allowance { total, spent_nanos }));
        self
    }

    pub(super) fn observed_by(self, observer: Arc<dyn Observer>) -> Self {
        Self {
            observer: Some(observer),
            asks_first: true,
            ..self
        }
    }

    /// Runs one public call.
    pub(super) fn run<T>(&self, work: impl FnOnce(&Control) -> Result<T>) -> Result<T> {
        let started = Instant::now();
        let left = self.allowances.iter().map(|allowance| allowance.left());
        let control = Control::new(self.observer.clone(), left.chain(self.timeout).min());
        // The control first asks after a while, which a loop of quick calls would never reach.
        if self.asks_first && self.observer.as_ref().is_some_and(|own| own.interrupted()) {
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
