//! Gives ascending frames one by one, while later ones are decoded within bounded memory.
//!
//! Runs that fit in memory side by side go to a team of threads. Longer ones are decoded one after
//! another, with the codec's threads.

use std::collections::VecDeque;
use std::sync::Arc;

use framepick_ffmpeg::bit_depth_of;

use super::fast::{FastRun, note_doubt};
use super::team::{Shape, Team};
use super::{Engine, Shown, Stop, Walker};
use crate::container::Fetcher;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::plan::{Run, runs_for};

pub(super) type Finish<T> = Arc<dyn Fn(Shown) -> Result<T> + Send + Sync>;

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
    /// Counts the work of the team and of downloads, and stops them.
    background: Control,
}

enum Supply<T> {
    Inline {
        threads: usize,
        fetcher: Box<Fetcher>,
        run: Option<Box<FastRun>>,
    },
    Team(Team<T>),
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
        let description = &engine.table.description;
        // As if it were 4:2:0; the backlog itself counts true sizes.
        let sample_bytes = usize::from(bit_depth_of(&description.pixel_format).div_ceil(8));
        let picture_bytes =
            description.width as usize * description.height as usize * sample_bytes * 3 / 2;
        let supply = if let Some(shape) = Shape::choose(&runs, threads, result_bytes, picture_bytes)
        {
            Supply::Team(Team::new(engine, shape, &finish)?)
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
            Supply::Team(team) => {
                self.owed = team.next_run(&mut self.waiting, &self.background).into()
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
            Supply::Team(team) => team.next(control),
            _ => Ok(None),
        }
    }
}

impl<T> Drop for Ahead<T> {
    fn drop(&mut self) {
        self.background.cancel();
    }
}
