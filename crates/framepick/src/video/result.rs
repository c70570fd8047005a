//! The memory that a read fills: new, or the caller's.

use crate::control::Stats;
use crate::convert::{Batch, Places, Recipe};
use crate::error::{Error, Result};
use crate::frames::{FrameInfo, Frames};
use crate::pixels::Pixels;
use crate::request::Limits;
use crate::select::{Clips, Selection};

/// A result that is known to be within the limits.
pub(super) struct Request {
    pub recipe: Recipe,
    batch: Batch,
    bytes: usize,
}

impl Request {
    pub(super) fn new(
        recipe: Recipe,
        selection: Option<&Selection>,
        frames: usize,
        limits: &Limits,
    ) -> Result<Self> {
        let batch = match selection {
            Some(
                Selection::Clips { starts, length, .. }
                | Selection::ClipsWith(Clips { starts, length, .. }),
            ) => Batch {
                clips: starts.len(),
                length: *length,
            },
            _ => Batch::of(frames),
        };
        let bytes = limits.check_output(recipe.room_for(batch), recipe.frame_bytes())?;
        Ok(Self {
            recipe,
            batch,
            bytes,
        })
    }
}

pub(super) trait Memory {
    type Filled;

    fn fill_from<E: From<Error>>(
        &mut self,
        request: &Request,
        write: impl FnOnce(&Places) -> Result<FrameInfo, E>,
    ) -> Result<Self::Filled, E>;

    fn with_stats(filled: Self::Filled, stats: Stats) -> Self::Filled;
}

/// Memory that is allocated once its size is known.
pub(super) struct New;

impl Memory for New {
    type Filled = Frames;

    fn fill_from<E: From<Error>>(
        &mut self,
        request: &Request,
        write: impl FnOnce(&Places) -> Result<FrameInfo, E>,
    ) -> Result<Frames, E> {
        let mut pixels = Pixels::new(request.bytes)?;
        let info = (&mut *pixels).fill_from(request, write)?;
        Ok(Frames::of_batch(
            pixels,
            &request.recipe,
            request.batch,
            info,
        ))
    }

    fn with_stats(mut frames: Frames, stats: Stats) -> Frames {
        frames.info.stats = stats;
        frames
    }
}

impl Memory for &mut [u8] {
    type Filled = FrameInfo;

    fn fill_from<E: From<Error>>(
        &mut self,
        request: &Request,
        write: impl FnOnce(&Places) -> Result<FrameInfo, E>,
    ) -> Result<FrameInfo, E> {
        if self.len() != request.bytes {
            let message = format!(
                "the output needs {} bytes, not {}",
                request.bytes,
                self.len()
            );
            return Err(Error::invalid(message).into());
        }
        write(&Places::of_result(&request.recipe, request.batch, self))
    }

    fn with_stats(info: FrameInfo, stats: Stats) -> FrameInfo {
        FrameInfo { stats, ..info }
    }
}
