//! One range of an object, readable while it arrives.

use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::cache::Piece;
use super::download::Download;
use super::failure::Failure;
use super::network::{Network, Task};
use crate::control::{Control, POLL_INTERVAL, lock};
use crate::error::Result;

/// Dropping it ends its download.
pub(super) struct Segment {
    range: Range<u64>,
    arrival: Arc<Arrival>,
    task: Task,
}

#[derive(Default)]
struct Arrival {
    state: Mutex<Arrived>,
    advanced: Condvar,
}

#[derive(Default)]
struct Arrived {
    bytes: Vec<u8>,
    failure: Option<Failure>,
}

impl Arrival {
    fn update(&self, change: impl FnOnce(&mut Arrived)) {
        change(&mut lock(&self.state));
        self.advanced.notify_all();
    }
}

impl Segment {
    pub(super) fn start(network: &Arc<Network>, download: Download) -> Arc<Self> {
        let range = download.missing();
        let len = (range.end - range.start) as usize;
        let arrival = Arc::<Arrival>::default();
        let (shared, through) = (Arc::clone(&arrival), Arc::clone(network));
        let task = network.spawn(async move {
            lock(&shared.state).bytes.reserve_exact(len);
            let deliver =
                |bytes: &[u8]| shared.update(|state| state.bytes.extend_from_slice(bytes));
            if let Err(failure) = download.run(&through, deliver).await {
                shared.update(|state| state.failure = Some(failure));
            }
        });
        Arc::new(Self {
            range,
            arrival,
            task,
        })
    }

    /// Waits for as much of `into` as lies in this segment, copies it and gives its length.
    pub(super) fn copy(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<usize> {
        let start = (offset - self.range.start) as usize;
        let len = into.len().min((self.range.end - offset) as usize);
        let Arrival { state, advanced } = &*self.arrival;
        loop {
            let was_finished = self.task.is_finished();
            let is_awaited =
                |state: &mut Arrived| state.bytes.len() < start + len && state.failure.is_none();
            let (state, _) = advanced
                .wait_timeout_while(lock(state), POLL_INTERVAL, is_awaited)
                .unwrap_or_else(PoisonError::into_inner);
            if let Some(bytes) = state.bytes.get(start..start + len) {
                into[..len].copy_from_slice(bytes);
                return Ok(len);
            }
            if let Some(failure) = state.failure.clone().or(was_finished.then(Task::died)) {
                return Err(failure.into());
            }
            // The observer may take long, and the network thread must not wait for it.
            drop(state);
            control.check()?;
        }
    }
}

impl Piece for Arc<Segment> {
    fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    fn is_complete(&self) -> bool {
        lock(&self.arrival.state).bytes.len() as u64 == self.range.end - self.range.start
    }

    fn has_failed(&self) -> bool {
        lock(&self.arrival.state).failure.is_some()
    }
}
