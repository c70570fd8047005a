//! Results that wait for their turn, within a budget of memory.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::control::{Control, POLL_INTERVAL, lock};
use crate::error::Result;

/// One queue for each run. Threads fill them side by side, and one reader empties them in order.
pub(super) struct Backlog<T> {
    state: Mutex<State<T>>,
    filled: Condvar,
    emptied: Condvar,
    budget: usize,
}

struct State<T> {
    queues: VecDeque<Queue<T>>,
    /// The number of the first queue.
    first: usize,
    bytes: usize,
    is_closed: bool,
}

struct Queue<T> {
    items: VecDeque<(T, usize)>,
    is_complete: bool,
}

/// The writing end of one queue, which is complete when this is dropped.
pub(super) struct Writer<T> {
    backlog: Arc<Backlog<T>>,
    number: usize,
}

impl<T> State<T> {
    fn queue(&mut self, number: usize) -> Option<&mut Queue<T>> {
        self.queues
            .get_mut(number.checked_sub(self.first)?)
            .filter(|_| !self.is_closed)
    }
}

impl<T> Backlog<T> {
    pub(super) fn new(budget: usize) -> Self {
        let state = State {
            queues: VecDeque::new(),
            first: 0,
            bytes: 0,
            is_closed: false,
        };
        Self {
            state: Mutex::new(state),
            filled: Condvar::new(),
            emptied: Condvar::new(),
            budget,
        }
    }

    pub(super) fn add_queue(self: &Arc<Self>) -> Writer<T> {
        let mut state = lock(&self.state);
        state.queues.push_back(Queue {
            items: VecDeque::new(),
            is_complete: false,
        });
        Writer {
            backlog: self.clone(),
            number: state.first + state.queues.len() - 1,
        }
    }

    /// The next item of the first queue, or `None` if it has no more to come.
    pub(super) fn take(&self, control: &Control) -> Result<Option<T>> {
        loop {
            control.check()?;
            let mut state = lock(&self.state);
            let Some(queue) = state.queues.front_mut() else {
                return Ok(None);
            };
            if let Some((item, bytes)) = queue.items.pop_front() {
                state.bytes -= bytes;
                self.emptied.notify_all();
                return Ok(Some(item));
            }
            if queue.is_complete {
                return Ok(None);
            }
            drop(self.filled.wait_timeout(state, POLL_INTERVAL));
        }
    }

    /// Moves on to the next queue.
    pub(super) fn drop_first(&self) {
        let mut state = lock(&self.state);
        if let Some(queue) = state.queues.pop_front() {
            state.bytes -= queue.items.iter().map(|(_, bytes)| bytes).sum::<usize>();
            state.first += 1;
        }
        self.emptied.notify_all();
    }

    /// Turns every writer away.
    pub(super) fn close(&self) {
        lock(&self.state).is_closed = true;
        self.emptied.notify_all();
    }
}

impl<T> Writer<T> {
    /// Waits for room. Returns false if nobody will read the item.
    pub(super) fn push(&self, item: T, bytes: usize) -> bool {
        let mut state = lock(&self.backlog.state);
        loop {
            let (is_first, has_room) = (
                state.first == self.number,
                state.bytes + bytes <= self.backlog.budget,
            );
            let Some(queue) = state.queue(self.number) else {
                return false;
            };
            // The reader waits for the first queue, so that one must never starve.
            if has_room || (is_first && queue.items.len() < 2) {
                queue.items.push_back((item, bytes));
                state.bytes += bytes;
                if is_first {
                    self.backlog.filled.notify_one();
                }
                return true;
            }
            state = self
                .backlog
                .emptied
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
        }
    }
}

impl<T> Drop for Writer<T> {
    fn drop(&mut self) {
        if let Some(queue) = lock(&self.backlog.state).queue(self.number) {
            queue.is_complete = true;
        }
        self.backlog.filled.notify_one();
    }
}
