//! Threads that decode later runs while an earlier one is being read.

use std::collections::VecDeque;
use std::sync::Arc;

use super::backlog::Backlog;
use crate::control::Control;
use crate::decode::{Ladder, Packets, Shown, Stop};
use crate::error::{Error, ErrorKind, Result};
use crate::plan::Run;
use crate::threads::{Pool, ThreadCap, Workers};

/// Finished frames are held up to this much for each thread.
const RESULT_BYTES_PER_THREAD: usize = 64 << 20;
/// Longer runs wait as pictures, which are smaller. Two threads can then share 720p in groups of
/// 250, which is x264's default.
const PICTURE_BYTES_PER_THREAD: usize = 192 << 20;
const SPARE_BYTES: usize = 16 << 20;
const MOST_BYTES: usize = 1 << 30;
/// What even a tiny result costs to hold.
const LEAST_BYTES: usize = 1 << 10;

/// Turns a picture into what the reader gets.
pub(super) type Finish<T> = Arc<dyn Fn(Shown) -> Result<T> + Send + Sync>;

/// How a team would work on some runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    lanes: usize,
    codec_threads: usize,
    budget: usize,
    /// The size of a result, if the team makes results. Otherwise the reader does.
    result_bytes: Option<usize>,
}

impl Shape {
    /// `None` if no two runs fit in memory side by side.
    pub(super) fn choose(
        runs: &[Run],
        threads: usize,
        result_bytes: usize,
        picture_bytes: usize,
    ) -> Option<Self> {
        // The length of the run that the average frame is in.
        let lengths = runs.iter().map(|run| run.wanted.len());
        let length = lengths.clone().map(|length| length * length).sum::<usize>()
            / lengths.sum::<usize>().max(1);
        let shape = |bytes: usize, per_thread: usize, result_bytes| {
            let (most, run_bytes) = (
                (per_thread * threads).min(MOST_BYTES),
                length.saturating_mul(bytes).max(1),
            );
            let lanes = (1 + most / run_bytes).min(threads).min(runs.len());
            // Each lane but the reader's own holds a run, and a little more evens their pace out.
            let budget = (lanes.saturating_sub(1) * run_bytes + lanes * SPARE_BYTES).min(most);
            // A lane's own thread counts against the cap beside its codec's.
            Self {
                lanes,
                codec_threads: (threads / lanes.max(1)).saturating_sub(1).max(1),
                budget,
                result_bytes,
            }
        };
        let finished = shape(result_bytes, RESULT_BYTES_PER_THREAD, Some(result_bytes));
        let unfinished = shape(picture_bytes, PICTURE_BYTES_PER_THREAD, None);
        Some(if finished.lanes >= unfinished.lanes {
            finished
        } else {
            unfinished
        })
        .filter(|shape| shape.lanes > 1)
    }
}

enum Item<T> {
    Finished(T),
    Unfinished(Shown),
    Stopped(Stop),
}

pub(super) struct Team<T> {
    stream: Arc<Packets>,
    finish: Finish<T>,
    shape: Shape,
    backlog: Arc<Backlog<Item<T>>>,
    /// The wanted frames of the runs begun, after the current one.
    begun: VecDeque<Vec<usize>>,
    has_current: bool,
    ladders: Arc<Pool<Ladder>>,
    workers: Workers,
}

impl<T: Send + 'static> Team<T> {
    pub(super) fn new(stream: &Packets, shape: Shape, finish: &Finish<T>) -> Result<Self> {
        Ok(Self {
            stream: stream.with_shared_memory(),
            finish: finish.clone(),
            shape,
            backlog: Arc::new(Backlog::new(shape.budget)),
            begun: VecDeque::new(),
            has_current: false,
            ladders: Arc::new(Pool::new()),
            workers: Workers::new(shape.lanes)?,
        })
    }

    /// Moves on to the next run, and returns its frames.
    pub(super) fn next_run(
        &mut self,
        waiting: &mut VecDeque<Run>,
        background: &Control,
    ) -> Vec<usize> {
        if std::mem::replace(&mut self.has_current, true) {
            self.backlog.drop_first();
        }
        let room = (4 * self.shape.lanes).saturating_sub(self.begun.len());
        for run in waiting.drain(..room.min(waiting.len())) {
            self.begin(run, background.clone());
        }
        self.begun.pop_front().unwrap_or_default()
    }

    /// The current run's next result.
    pub(super) fn next(&self, control: &Control) -> Result<T, Stop> {
        match self.backlog.take(control)? {
            Some(Item::Finished(result)) => Ok(result),
            Some(Item::Unfinished(shown)) => Ok((self.finish)(shown)?),
            Some(Item::Stopped(stop)) => Err(stop),
            None => Err(Error::new(ErrorKind::Io, "a decoding thread ended unexpectedly").into()),
        }
    }

    fn begin(&mut self, run: Run, control: Control) {
        self.begun.push_back(run.wanted.clone());
        let (stream, finish, ladders) = (
            self.stream.clone(),
            self.finish.clone(),
            self.ladders.clone(),
        );
        let (shape, queue) = (self.shape, self.backlog.add_queue());
        self.workers.submit(move || {
            let mut ladder = ladders
                .take(|_| true)
                .unwrap_or_else(|| Ladder::new(&stream));
            let mut work = || {
                control.check()?;
                ladder.begin(run.clone(), None, shape.codec_threads, &control)?;
                for &frame in &run.wanted {
                    // Other calls may have the cores while this waits for the reader.
                    let at_work = ThreadCap::exactly(shape.codec_threads).lease();
                    let shown = ladder.get(frame, &control)?;
                    let (bytes, item) = match shape.result_bytes {
                        Some(bytes) => (bytes, Item::Finished(finish(shown)?)),
                        None => (shown.picture.memory_bytes(), Item::Unfinished(shown)),
                    };
                    drop(at_work);
                    if !queue.push(item, bytes.max(LEAST_BYTES)) {
                        break;
                    }
                }
                Ok(())
            };
            if let Err(stop) = work() {
                queue.push(Item::Stopped(stop), 0);
            }
            ladders.put(ladder, shape.lanes);
        });
    }
}

impl<T> Drop for Team<T> {
    fn drop(&mut self) {
        self.backlog.close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::testing::map;
    use crate::plan::runs_for;

    const RGB: usize = 1280 * 720 * 3;

    fn shape(group: u32, threads: usize) -> Option<(usize, usize, bool)> {
        let runs = runs_for(&map(9000, group), &(0..9000).collect::<Vec<_>>());
        let shape = Shape::choose(&runs, threads, RGB, RGB / 2)?;
        Some((
            shape.lanes,
            shape.codec_threads,
            shape.result_bytes.is_some(),
        ))
    }

    #[test]
    fn longer_groups_wait_as_pictures_and_then_use_the_codecs_threads() {
        assert_eq!(shape(12, 2), Some((2, 1, true)));
        assert_eq!(shape(250, 2), Some((2, 1, false)));
        assert_eq!(shape(250, 64), Some((4, 15, false)));
        assert_eq!(shape(3000, 2), None);
        assert_eq!(shape(12, 1), None);
    }
}
