//! Gives ascending frames one by one, while later ones are decoded within bounded memory.
//!
//! Runs that fit in memory side by side go to a team of threads. Longer ones are decoded one after
//! another, with the codec's threads.

use std::collections::VecDeque;
use std::sync::Arc;

use framepick_ffmpeg::bit_depth_of;

use super::team::{Finish, Shape, Team};
use crate::control::Control;
use crate::decode::{Ladder, Packets, Stop};
use crate::error::{Error, Result};
use crate::plan::{Run, runs_for};
use crate::threads::ThreadCap;

pub(crate) struct Ahead<T> {
    finish: Finish<T>,
    threads: usize,
    /// Runs not begun.
    waiting: VecDeque<Run>,
    /// The frames that the current run still owes.
    owed: VecDeque<usize>,
    producer: Producer<T>,
    _fetching: Option<Box<dyn Send>>,
    /// Counts the work of the team and of downloads, and stops them.
    background: Control,
}

enum Producer<T> {
    Inline(Box<Ladder>),
    Team(Team<T>),
}

impl<T: Send + 'static> Ahead<T> {
    /// `wanted` is ascending and distinct, and none is lost. `finish` may run on any thread.
    pub(crate) fn new(
        stream: &Arc<Packets>,
        wanted: &[usize],
        threads: usize,
        result_bytes: usize,
        finish: Finish<T>,
    ) -> Result<Self> {
        let mut runs = runs_for(&stream.map, wanted);
        // As if it were 4:2:0; the backlog itself counts true sizes.
        let description = &stream.table.description;
        let sample_bytes = usize::from(bit_depth_of(&description.pixel_format).div_ceil(8));
        let picture_bytes = description.pixels() * sample_bytes * 3 / 2;
        let producer =
            if let Some(shape) = Shape::choose(&runs, threads, result_bytes, picture_bytes) {
                Producer::Team(Team::new(stream, shape, &finish)?)
            } else {
                // Draining between adjoining runs would only stall the codec's threads.
                runs.dedup_by(|next, run| {
                    let adjoins =
                        run.packets.end == next.packets.start && run.is_dense() && next.is_dense();
                    if adjoins && stream.map.packets.side_data.is_empty() {
                        run.packets.end = next.packets.end;
                        run.wanted.append(&mut next.wanted);
                    }
                    next.wanted.is_empty()
                });
                Producer::Inline(Box::new(Ladder::new(stream)))
            };
        let background = Control::new(None, None);
        Ok(Self {
            finish,
            threads,
            _fetching: stream.prefetch(runs.iter(), &background),
            waiting: runs.into(),
            owed: VecDeque::new(),
            producer,
            background,
        })
    }

    /// Whether cores that were busy when this began have fallen idle, and no work would be lost by
    /// beginning again.
    pub(crate) fn is_outgrown(&self, cap: ThreadCap) -> bool {
        self.owed.is_empty()
            && matches!(self.producer, Producer::Inline(_))
            && cap.lease().threads > self.threads
    }

    /// The next frame's result. After a failure this is of no more use.
    pub(crate) fn next(&mut self, control: &Control) -> Result<T, Stop> {
        let result = self.next_checked(control);
        control.add(self.background.take_stats());
        result
    }

    fn next_checked(&mut self, control: &Control) -> Result<T, Stop> {
        let none_left = || Error::invalid("no frames are left");
        match &mut self.producer {
            Producer::Team(team) => {
                if self.owed.is_empty() {
                    self.owed = team.next_run(&mut self.waiting, &self.background).into();
                }
                self.owed.pop_front().ok_or_else(none_left)?;
                team.next(control)
            }
            Producer::Inline(ladder) => {
                let _at_work = ThreadCap::exactly(self.threads).lease();
                if self.owed.is_empty() {
                    let run = self.waiting.pop_front().ok_or_else(none_left)?;
                    self.owed = run.wanted.clone().into();
                    ladder.begin(run, None, self.threads, control)?;
                }
                let frame = self.owed.pop_front().ok_or_else(none_left)?;
                Ok((self.finish)(ladder.get(frame, control)?)?)
            }
        }
    }
}

impl<T> Drop for Ahead<T> {
    fn drop(&mut self) {
        self.background.cancel();
    }
}
