//! Threads. None outlives its call or iterator, so a forked child never waits for a missing one.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};

use crate::control::{Control, POLL_INTERVAL, lock};
use crate::error::{Error, Result};
use crate::fork::Counter;

/// The threads at work in this process.
static AT_WORK: Counter = Counter::new();

/// How many threads a video's calls may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ThreadCap {
    pub most: usize,
    /// Leave out the cores that other calls in this process are using.
    polite: bool,
}

impl ThreadCap {
    pub(crate) fn new(threads: Option<usize>) -> Result<Self> {
        match threads {
            Some(0) => Err(Error::invalid("threads must be at least 1")),
            Some(most) => Ok(Self::exactly(most)),
            None => Ok(Self {
                most: thread::available_parallelism().map_or(1, usize::from),
                polite: true,
            }),
        }
    }

    pub(crate) fn exactly(most: usize) -> Self {
        Self {
            most: most.clamp(1, 1024),
            polite: false,
        }
    }

    /// Takes threads for one piece of work. The calling thread is always among them.
    pub(crate) fn lease(self) -> Lease {
        let share = |busy: u32| match self.polite {
            true => self.most.saturating_sub(busy as usize).max(1),
            false => self.most,
        };
        let threads = share(AT_WORK.update(|busy| busy + share(busy) as u32));
        Lease { threads }
    }
}

pub(crate) struct Lease {
    pub threads: usize,
}

impl Drop for Lease {
    fn drop(&mut self) {
        AT_WORK.update(|busy| busy.saturating_sub(self.threads as u32));
    }
}

/// Does `work` for each number below `count`, up to `most` at a time, each with its share of the
/// threads.
pub(crate) fn side_by_side<T: Send + Sync>(
    count: usize,
    most: usize,
    threads: ThreadCap,
    control: &Control,
    work: impl Fn(usize, ThreadCap) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    if count <= 1 {
        return (0..count).map(|only| work(only, threads)).collect();
    }
    let available = threads.lease().threads;
    let lanes = available.min(count).clamp(1, most);
    let results: Vec<_> = (0..count).map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let lane = |_| -> Result<()> {
        loop {
            let number = next.fetch_add(1, Relaxed);
            let Some(result) = results.get(number) else {
                return Ok(());
            };
            let value = work(number, ThreadCap::exactly(available / lanes));
            let _ = result.set(value.inspect_err(|_| next.store(count, Relaxed))?);
        }
    };
    run_lanes(lanes, control, || (), lane)?;
    Ok(results
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect())
}

/// Runs `work` for each lane, lane 0 on this thread, which then calls `waiting` now and then until
/// the others end. Returns the first failure.
pub(crate) fn run_lanes<E: From<Error> + Send>(
    lanes: usize,
    control: &Control,
    waiting: impl Fn(),
    work: impl Fn(usize) -> Result<(), E> + Sync,
) -> Result<(), E> {
    if lanes <= 1 {
        return work(0);
    }
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        let mut own_lanes = vec![0];
        for lane in 1..lanes {
            let (sender, work) = (sender.clone(), &work);
            if named()
                .spawn_scoped(scope, move || sender.send(work(lane)).is_ok())
                .is_err()
            {
                own_lanes.push(lane);
            }
        }
        drop(sender);
        let mut outcome = own_lanes.into_iter().try_for_each(&work);
        loop {
            match results.recv_timeout(POLL_INTERVAL) {
                Ok(result) => outcome = outcome.and(result),
                Err(RecvTimeoutError::Timeout) => {
                    waiting();
                    outcome = outcome.and(control.check().map_err(E::from));
                }
                Err(RecvTimeoutError::Disconnected) => return outcome,
            }
        }
    })
}

/// Waits for a message while staying interruptible. `None` once the sender is gone.
pub(crate) fn receive<T>(receiver: &Receiver<T>, control: &Control) -> Result<Option<T>> {
    loop {
        control.check()?;
        match receiver.recv_timeout(POLL_INTERVAL) {
            Ok(message) => return Ok(Some(message)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
        }
    }
}

fn named() -> thread::Builder {
    thread::Builder::new().name("framepick".into())
}

type Task = Box<dyn FnOnce() + Send>;

/// Background threads that take tasks in order. Dropping it waits for the tasks given so far.
pub(crate) struct Workers {
    tasks: Option<Sender<Task>>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub(crate) fn new(size: usize) -> Result<Self> {
        let (tasks, queue) = mpsc::channel::<Task>();
        let queue = Arc::new(Mutex::new(queue));
        let mut workers = Self {
            tasks: Some(tasks),
            threads: Vec::new(),
        };
        for _ in 0..size {
            let queue = queue.clone();
            let next_task = move || lock(&queue).recv().ok();
            workers.threads.push(
                named().spawn(move || std::iter::from_fn(next_task).for_each(|task| task()))?,
            );
        }
        Ok(workers)
    }

    pub(crate) fn submit(&self, task: impl FnOnce() + Send + 'static) {
        if let Some(tasks) = &self.tasks {
            // If every thread has died the task is dropped, which its result's receiver sees.
            let _ = tasks.send(Box::new(task));
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.tasks = None;
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

/// Things that are costly to make, kept for reuse. It never blocks, since a fork can copy a lock
/// that is held.
pub(crate) struct Pool<T>(Mutex<VecDeque<T>>);

impl<T> Pool<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    /// `None` if another thread keeps the items too long.
    pub(crate) fn with<R>(&self, action: impl FnOnce(&mut VecDeque<T>) -> Option<R>) -> Option<R> {
        let mut items =
            (0..64).find_map(|_| self.0.try_lock().inspect_err(|_| thread::yield_now()).ok())?;
        action(&mut items)
    }

    /// The most recently returned item that fits.
    pub(crate) fn take(&self, fits: impl Fn(&T) -> bool) -> Option<T> {
        self.with(|items| items.remove(items.iter().rposition(fits)?))
    }

    /// A copy of the item that fits, which then counts as the most recent.
    pub(crate) fn find(&self, fits: impl Fn(&T) -> bool) -> Option<T>
    where
        T: Clone,
    {
        self.with(|items| {
            let item = items.remove(items.iter().rposition(fits)?)?;
            items.push_back(item.clone());
            Some(item)
        })
    }

    /// Keeps `item`, and drops the oldest if there are more than `most`.
    pub(crate) fn put(&self, item: T, most: usize) {
        self.put_within(item, most, |_| 1);
    }

    /// Keeps `item`, and drops the oldest until the rest weigh no more than `budget`.
    pub(crate) fn put_within(&self, item: T, budget: usize, weight: impl Fn(&T) -> usize) {
        self.with(|items| {
            items.push_back(item);
            let mut total = 0;
            let excess = items.iter().rposition(|item| {
                total += weight(item);
                total > budget
            });
            // Returned, so that they are dropped outside the lock.
            Some(items.drain(..=excess?).collect::<Vec<_>>())
        });
    }
}
