//! An iterator's place in a selection, in a video whose frame count may be corrected on the way.

use crate::control::Stats;
use crate::error::{ErrorKind, Result};
use crate::frames::Frames;
use crate::request::Limits;
use crate::select::{Footage, Selection};

pub(super) struct Cursor {
    selection: Selection,
    /// The video's frame count that `frames` were chosen for.
    count: usize,
    /// The size in bytes, by which growth is told from a correction.
    size: u64,
    frames: Vec<usize>,
    position: usize,
    has_failed: bool,
}

impl Cursor {
    pub(super) fn new(
        selection: &Selection,
        footage: &impl Footage,
        size: u64,
        limits: &Limits,
    ) -> Result<Self> {
        Ok(Self {
            selection: selection.clone(),
            count: footage.len(),
            size,
            frames: selection.resolve(footage, limits)?,
            position: 0,
            has_failed: false,
        })
    }

    /// The frames still to come.
    pub(super) fn rest(&self) -> &[usize] {
        let rest = self.frames.get(self.position..);
        rest.filter(|_| !self.has_failed).unwrap_or_default()
    }

    /// Chooses the frames again if the count was corrected. A selection that no longer fits is
    /// kept, to fail at the first frame that is gone.
    pub(super) fn follow(&mut self, footage: &impl Footage, size: u64, limits: &Limits) {
        if std::mem::replace(&mut self.count, footage.len()) == footage.len() || size != self.size {
            return;
        }
        let Ok(frames) = self.selection.resolve(footage, limits) else {
            return;
        };
        // A slice that counts from the end has moved, and must neither repeat nor skip a frame.
        let last = self
            .position
            .checked_sub(1)
            .and_then(|at| self.frames.get(at));
        if let (Selection::Slice(slice), Some(&last)) = (&self.selection, last) {
            let is_done = |&frame: &usize| frame == last || (frame < last) == slice.ascends();
            self.position = frames.partition_point(is_done);
        }
        self.frames = frames;
    }

    /// Turns a step's outcome into the iterator's item. Goes past a frame that was given or has no
    /// picture, and stays at one that was interrupted. Any other failure is the end.
    pub(super) fn advance(
        &mut self,
        outcome: Result<(Option<Frames>, Stats)>,
    ) -> Option<Result<Frames>> {
        match outcome.as_ref().map_err(|error| error.kind()) {
            Ok(_) | Err(ErrorKind::DamagedFrame) => self.position += 1,
            Err(ErrorKind::Cancelled | ErrorKind::Timeout) => {}
            Err(_) => self.has_failed = true,
        }
        let with_stats = |(frames, stats): (Option<Frames>, Stats)| {
            let mut frames = frames?;
            frames.info.stats = stats;
            Some(frames)
        };
        outcome.map(with_stats).transpose()
    }
}
