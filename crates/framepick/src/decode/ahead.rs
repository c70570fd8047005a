//! Gives ascending frames one by one, while later ones are decoded within bounded memory.
//!
//! Short runs go to a crew of threads, which hold their results until their turn. Long runs would
//! need too much memory for that, so they are decoded one after another with the codec's threads.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use super::fast::{FastRun, note_doubt};
use super::{Engine, Shown, Stop, Walker};
use crate::container::Fetcher;
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Run, runs_for};
use crate::threads::{Crew, Pool, receive};

/// Results held for each thread.
const BYTES_PER_THREAD: usize = 64 << 20;
/// Tiny results still cost a queue slot each.
const MOST_HELD_PER_THREAD: usize = 1024;

type Results<T> = Receiver<Result<T, Stop>>;
type Finish<T> = Arc<dyn Fn(Shown) -> Result<T> + Send + Sync>;

pub(crate) struct Ahead<T> {
    engine: Arc<Engine>,
    finish: Finish<T>,
    /// Runs not begun.
    waiting: VecDeque<Run>,
    /// The frames that the current run still owes.
    owed: VecDeque<usize>,
    /// The current run fell back, so its frames come from the walker.
    is_doubted: bool,
    walker: Walker,
    supply: Supply<T>,
    _fetching: Option<Box<dyn Send>>,
    /// Counts the work of the crew and of downloads, and stops them.
    background: Control,
}

enum Supply<T> {
    Inline {
        threads: usize,
        fetcher: Box<Fetcher>,
        run: Option<Box<FastRun>>,
    },
    Crew(Team<T>),
}

struct Team<T> {
    /// Before `crew`, so that dropping them frees any thread that waits to hand a result over.
    current: Option<Results<T>>,
    begun: VecDeque<(Vec<usize>, Results<T>)>,
    crew: Crew,
    threads: usize,
    held_per_thread: usize,
    fetchers: Arc<Pool<Fetcher>>,
}

impl<T: Send + 'static> Ahead<T> {
    /// `wanted` is ascending and distinct, and none is lost. `finish` may run on any thread.
    pub(crate) fn new(
        engine: &Arc<Engine>,
        wanted: &[usize],
        threads: usize,
        result_bytes: usize,
        finish: Finish<T>,
    ) -> Result<Self> {
        let mut runs = runs_for(&engine.table, wanted);
        let held_per_thread =
            (BYTES_PER_THREAD / result_bytes.max(1)).clamp(2, MOST_HELD_PER_THREAD);
        let in_short_runs: usize = runs
            .iter()
            .map(|run| run.wanted.len())
            .filter(|&count| count <= held_per_thread)
            .sum();
        let supply = if threads > 1 && runs.len() > 1 && in_short_runs * 10 >= wanted.len() * 9 {
            let threads = threads.min(runs.len());
            let (crew, fetchers) = (Crew::new(threads)?, Arc::new(Pool::new()));
            Supply::Crew(Team {
                current: None,
                begun: VecDeque::new(),
                crew,
                threads,
                held_per_thread,
                fetchers,
            })
        } else {
            // Draining between adjoining runs would only stall the codec's threads.
            runs.dedup_by(|next, run| {
                let adjoins =
                    run.packets.end == next.packets.start && run.is_dense() && next.is_dense();
                if adjoins && engine.table.packets.side_data.is_empty() {
                    run.packets.end = next.packets.end;
                    run.wanted.append(&mut next.wanted);
                }
                next.wanted.is_empty()
            });
            Supply::Inline {
                threads,
                fetcher: Box::new(engine.fetcher()),
                run: None,
            }
        };
        let background = Control::new(None, None);
        Ok(Self {
            engine: engine.clone(),
            finish,
            _fetching: engine.prefetch(runs.iter(), &background),
            waiting: runs.into(),
            owed: VecDeque::new(),
            is_doubted: false,
            walker: Walker::new(engine),
            supply,
            background,
        })
    }

    /// The next frame's result. After a failure this is of no more use.
    pub(crate) fn next(&mut self, control: &Control) -> Result<T, Stop> {
        let result = self.next_checked(control);
        control.add(self.background.take_stats());
        result
    }

    fn next_checked(&mut self, control: &Control) -> Result<T, Stop> {
        if self.owed.is_empty() {
            self.is_doubted = false;
            let begun = self.begin_run(control);
            self.absorb_doubt(begun, control)?;
        }
        let frame = self
            .owed
            .pop_front()
            .ok_or_else(|| Error::invalid("no frames are left"))?;
        if !self.is_doubted {
            let fast = self.next_fast(frame, control);
            if let Some(Some(result)) = self.absorb_doubt(fast, control)? {
                return Ok(result);
            }
            self.is_doubted = true;
        }
        Ok((self.finish)(self.walker.get(frame, control, drop)?)?)
    }

    fn absorb_doubt<R>(
        &mut self,
        result: Result<R, Stop>,
        control: &Control,
    ) -> Result<Option<R>, Stop> {
        let Err(Stop::Doubt(reason)) = result else {
            return result.map(Some);
        };
        note_doubt(&reason, control);
        self.is_doubted = true;
        Ok(None)
    }

    fn begin_run(&mut self, control: &Control) -> Result<(), Stop> {
        match &mut self.supply {
            Supply::Inline {
                threads,
                fetcher,
                run: current,
            } => {
                *current = None;
                let Some(run) = self.waiting.pop_front() else {
                    return Ok(());
                };
                self.owed = run.wanted.clone().into();
                *current = Some(Box::new(FastRun::start(
                    &self.engine,
                    run,
                    *threads,
                    fetcher,
                    control,
                )?));
            }
            Supply::Crew(team) => {
                team.current = None;
                while let Some(run) = self.waiting.pop_front() {
                    if !team.has_room_for(&run) {
                        self.waiting.push_front(run);
                        break;
                    }
                    team.begin(&self.engine, run, &self.finish, &self.background);
                }
                if let Some((wanted, results)) = team.begun.pop_front() {
                    (self.owed, team.current) = (wanted.into(), Some(results));
                }
            }
        }
        Ok(())
    }

    /// `None` if the run gave up, having said why.
    fn next_fast(&mut self, frame: usize, control: &Control) -> Result<Option<T>, Stop> {
        match &mut self.supply {
            Supply::Inline {
                fetcher,
                run: Some(run),
                ..
            } => Ok(run
                .next_is(Some(frame), fetcher, control)?
                .map(&*self.finish)
                .transpose()?),
            Supply::Crew(Team {
                current: Some(results),
                ..
            }) => receive(results, control)?.transpose(),
            _ => Ok(None),
        }
    }
}

impl<T: Send + 'static> Team<T> {
    fn has_room_for(&self, run: &Run) -> bool {
        let held = |count: usize| count.min(self.held_per_thread);
        let promised: usize = self
            .begun
            .iter()
            .map(|(wanted, _)| held(wanted.len()))
            .sum();
        self.begun.len() < 4 * self.threads
            && promised + held(run.wanted.len()) <= self.threads * self.held_per_thread
    }

    fn begin(&mut self, engine: &Arc<Engine>, run: Run, finish: &Finish<T>, control: &Control) {
        let (sender, results) = sync_channel(self.held_per_thread.min(run.wanted.len()));
        self.begun.push_back((run.wanted.clone(), results));
        let (engine, finish, control) = (engine.clone(), finish.clone(), control.clone());
        let (fetchers, threads) = (self.fetchers.clone(), self.threads);
        self.crew.submit(move || {
            let mut fetcher = fetchers.take(|_| true).unwrap_or_else(|| engine.fetcher());
            let hand_over = |shown| {
                let abandoned = |_| Stop::Failed(Error::new(ErrorKind::Cancelled, "cancelled"));
                sender.send(Ok(finish(shown)?)).map_err(abandoned)
            };
            let outcome = control.check().map_err(Stop::from).and_then(|()| {
                FastRun::deliver(&engine, &run, 1, &mut fetcher, &control, hand_over)
            });
            if let Err(stop) = outcome {
                let _ = sender.send(Err(stop));
            }
            fetchers.put(fetcher, threads);
        });
    }
}

impl<T> Drop for Ahead<T> {
    fn drop(&mut self) {
        self.background.cancel();
    }
}
