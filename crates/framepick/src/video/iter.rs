//! Frames one by one, in bounded memory.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Video;
use super::read::{Way, convert, describe, needs_numbers};
use crate::control::Control;
use crate::convert::{Output, Recipe};
use crate::decode::{Ahead, Engine, Ladder, Route, Shown, Stop};
use crate::error::{Error, ErrorKind, Result};
use crate::frames::Frames;
use crate::pixels::{Pixels, Recycler};
use crate::select::{Selection, frame_number};
use crate::threads::ForkGuard;

/// Frames that do not ascend are read in batches of this size.
const BATCH_BYTES: usize = 256 << 20;

/// Gives the selected frames one by one. See [`Video::iter`].
///
/// After [`ErrorKind::DamagedFrame`] it goes on with the next frame, after a cancellation or a
/// timeout with the same one, and after any other error it ends.
pub struct FrameIter {
    video: Video,
    output: Output,
    way: Way,
    frames: Vec<usize>,
    position: usize,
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
        let (frames, _) = self.call(|engine, _| {
            needs_numbers(engine, way)?;
            engine
                .container
                .limits
                .check_output(1, self.recipe(engine, output)?.frame_bytes())?;
            let frames = selection.resolve(&engine.table, &engine.container.limits)?;
            if way == Way::Serial && !frames.is_sorted_by(|a, b| a < b) {
                return Err(Error::invalid("a serial decode gives ascending frames only").into());
            }
            Ok(frames)
        })?;
        Ok(FrameIter {
            video: self.clone(),
            output: output.clone(),
            way,
            frames,
            position: 0,
            supply: ForkGuard::empty(),
            repeat: None,
        })
    }
}

impl FrameIter {
    fn produce(&mut self, engine: &Arc<Engine>, control: &Control) -> Result<Frames, Stop> {
        let frame = frame_number(self.frames[self.position] as i64, engine.table.len())?;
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
                let repeats = self.frames.get(self.position + 1) == Some(&frame);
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
        let (frame_bytes, rest) = (recipe.frame_bytes(), &self.frames[self.position..]);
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
        let places = pixels.iter_mut().map(|pixels| &mut **pixels);
        let outcomes = self
            .video
            .fill(engine, frames, &recipe, self.way, places, control)?;
        let one = |(pixels, outcome)| Frames::new(pixels, &recipe, describe(engine, &[outcome]));
        Ok(pixels.into_iter().zip(outcomes).map(one).collect())
    }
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
        if self.position == self.frames.len() {
            return None;
        }
        let result = self
            .video
            .clone()
            .call(|engine, control| self.produce(engine, control));
        self.position = match result.as_ref().map_err(Error::kind) {
            Ok(_) | Err(ErrorKind::DamagedFrame) => self.position + 1,
            Err(ErrorKind::Cancelled | ErrorKind::Timeout) => self.position,
            Err(_) => self.frames.len(),
        };
        if self.position == self.frames.len() {
            *self.supply.slot() = None;
        }
        Some(result.map(|(mut frames, stats)| {
            frames.info.stats = stats;
            frames
        }))
    }
}
