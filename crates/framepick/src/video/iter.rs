//! Frames one by one, in bounded memory.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Video;
use super::cursor::Cursor;
use super::read::{Target, Way, convert, describe, needs_numbers};
use crate::control::Control;
use crate::convert::{Output, Places, Recipe};
use crate::decode::{Ahead, Engine, Ladder, Route, Shown, Stop};
use crate::error::{Error, Result};
use crate::frames::Frames;
use crate::pixels::{Pixels, Recycler};
use crate::request::Limits;
use crate::select::{Selection, frame_number};
use crate::threads::ForkGuard;

/// Frames that do not ascend are read in batches of this size.
const BATCH_BYTES: usize = 256 << 20;

/// Gives the selected frames one by one. See [`Video::iter`].
///
/// After [`DamagedFrame`](crate::ErrorKind::DamagedFrame) it goes on with the next frame, after a cancellation or a
/// timeout with the same one, and after any other error it ends.
/// If the frame count is corrected on the way, the frames still to come are chosen again.
pub struct FrameIter {
    pub(super) video: Video,
    output: Output,
    way: Way,
    cursor: Cursor,
    supply: ForkGuard<Open>,
    /// The next frame, where it repeats the last one.
    repeat: Option<Frames>,
}

type Finish = Arc<dyn Fn(Shown) -> Result<Frames> + Send + Sync>;

/// A supply, and how much was known of the video when it began.
struct Open {
    engine: Arc<Engine>,
    losses: usize,
    supply: Supply,
}

enum Supply {
    Ahead(Box<Ahead<Frames>>),
    Serial(Box<Ladder>, Finish),
    Batch(VecDeque<Frames>),
}

impl Video {
    /// The selected frames one by one, decoded ahead on all threads within bounded memory.
    pub fn iter(&self, selection: &Selection, output: &Output) -> Result<FrameIter> {
        self.iter_by(selection, output, Way::Planned)
    }

    /// Like [`iter`](Self::iter), by one serial decode. The frames must ascend.
    pub fn serial_iter(&self, selection: &Selection, output: &Output) -> Result<FrameIter> {
        self.iter_by(selection, output, Way::Serial)
    }

    fn iter_by(&self, selection: &Selection, output: &Output, way: Way) -> Result<FrameIter> {
        let (cursor, _) = self.call(|engine, _| {
            needs_numbers(engine, way)?;
            check_iterable(&self.recipe(engine, output)?, &engine.container.limits)?;
            let cursor = Cursor::new(
                selection,
                &engine.table,
                engine.container.bytes.len(),
                &engine.container.limits,
            )?;
            if way == Way::Serial && !cursor.rest().is_sorted_by(|a, b| a < b) {
                return Err(Error::invalid("a serial decode gives ascending frames only").into());
            }
            Ok(cursor)
        })?;
        Ok(FrameIter {
            video: self.clone(),
            output: output.clone(),
            way,
            cursor,
            supply: ForkGuard::empty(),
            repeat: None,
        })
    }
}

impl FrameIter {
    fn produce(
        &mut self,
        engine: &Arc<Engine>,
        next: usize,
        control: &Control,
    ) -> Result<Frames, Stop> {
        let frame = frame_number(next as i64, engine.table.len())?;
        if engine.is_lost(frame) {
            let shown = self.video.step(engine, frame as i64, control)?;
            return Ok(finisher(engine, self.video.recipe(engine, &self.output)?)(
                shown,
            )?);
        }
        // Taken out, so that a failure leaves none behind.
        let kept = self.supply.slot().take().filter(|open| {
            let is_spent = match &open.supply {
                Supply::Ahead(ahead) => {
                    self.repeat.is_none() && ahead.is_outgrown(self.video.threads)
                }
                Supply::Serial(..) => false,
                Supply::Batch(frames) => frames.is_empty(),
            };
            Arc::ptr_eq(&open.engine, engine) && open.losses == engine.losses() && !is_spent
        });
        let repeat = self.repeat.take().filter(|_| kept.is_some());
        let mut open = match kept {
            Some(open) => open,
            None => Open {
                engine: engine.clone(),
                losses: engine.losses(),
                supply: self.start(engine, control)?,
            },
        };
        let frames = match &mut open.supply {
            Supply::Ahead(ahead) => {
                let frames = repeat.map_or_else(|| ahead.next(control), Ok)?;
                let repeats = self.cursor.rest().get(1) == Some(&frame);
                self.repeat = repeats.then(|| frames.try_clone()).transpose()?;
                frames
            }
            Supply::Serial(ladder, finish) => finish(ladder.get(frame, control)?)?,
            Supply::Batch(frames) => frames
                .pop_front()
                .ok_or_else(|| Error::invalid("no frames are left"))?,
        };
        *self.supply.slot() = Some(open);
        Ok(frames)
    }

    /// A supply of the frames from here on that have a picture.
    fn start(&self, engine: &Arc<Engine>, control: &Control) -> Result<Supply, Stop> {
        let recipe = self.video.recipe(engine, &self.output)?;
        let (frame_bytes, rest) = (recipe.frame_bytes(), self.cursor.rest());
        let wanted = rest
            .iter()
            .copied()
            .take_while(|&frame| frame < engine.table.len())
            .filter(|&frame| !engine.is_lost(frame));
        Ok(match &engine.route {
            _ if self.way == Way::Serial => Supply::Serial(
                Box::new(Ladder::serial(engine.packets()?)?),
                finisher(engine, recipe),
            ),
            Route::ByPacket(stream) if rest.is_sorted() => {
                let (mut wanted, threads) = (
                    wanted.collect::<Vec<_>>(),
                    self.video.threads.lease().threads,
                );
                wanted.dedup();
                Supply::Ahead(Box::new(Ahead::new(
                    stream,
                    &wanted,
                    threads,
                    frame_bytes,
                    finisher(engine, recipe),
                )?))
            }
            _ => {
                let batch: Vec<_> = wanted
                    .take((BATCH_BYTES / frame_bytes).clamp(1, 4096))
                    .collect();
                Supply::Batch(self.batch(engine, &batch, control)?.into())
            }
        })
    }

    fn batch(
        &self,
        engine: &Arc<Engine>,
        frames: &[usize],
        control: &Control,
    ) -> Result<Vec<Frames>, Stop> {
        let recipe = self.video.recipe(engine, &self.output)?;
        let mut pixels = frames
            .iter()
            .map(|_| Pixels::new(recipe.frame_bytes()))
            .collect::<Result<Vec<_>>>()?;
        let places = Places::from(pixels.iter_mut().map(|pixels| &mut **pixels));
        let target = Target {
            recipe: &recipe,
            places: &places,
            positions: None,
        };
        let outcomes = self.video.fill(engine, frames, target, self.way, control)?;
        let one = |(pixels, outcome)| Frames::new(pixels, &recipe, describe(engine, &[outcome]));
        Ok(pixels.into_iter().zip(outcomes).map(one).collect())
    }
}

pub(super) fn check_iterable(recipe: &Recipe, limits: &Limits) -> Result<()> {
    if !recipe.keeps_frames_apart() {
        return Err(Error::invalid(
            "with patches or channels first, frames cannot be given one by one",
        ));
    }
    limits.check_output(1, recipe.frame_bytes()).map(drop)
}

fn finisher(engine: &Arc<Engine>, recipe: Recipe) -> Finish {
    let (engine, recycler) = (engine.clone(), Arc::new(Recycler::new()));
    Arc::new(move |shown| {
        let mut pixels = Pixels::recycled(recipe.frame_bytes(), &recycler)?;
        let outcome = convert(&recipe, &shown, &mut pixels)?;
        Ok(Frames::new(pixels, &recipe, describe(&engine, &[outcome])))
    })
}

impl Iterator for FrameIter {
    type Item = Result<Frames>;

    fn next(&mut self) -> Option<Result<Frames>> {
        self.cursor.rest().first()?;
        let result = self.video.clone().call(|engine, control| {
            self.cursor.follow(
                &engine.table,
                engine.container.bytes.len(),
                &engine.container.limits,
            );
            let next = self.cursor.rest().first().copied();
            next.map(|next| self.produce(engine, next, control))
                .transpose()
        });
        let result = self.cursor.advance(result);
        if self.cursor.rest().is_empty() {
            *self.supply.slot() = None;
        }
        result
    }
}
