//! A file's frames one by one, decoded ahead in bounded memory.

use std::collections::VecDeque;
use std::slice;
use std::sync::Arc;

use super::cached::{Kept, report};
use super::read::{Mode, Outcome, Target};
use super::state::{Call, File};
use crate::cache::Writer;
use crate::convert::{Places, Recipe};
use crate::decode::{Ahead, Engine, Packets, Shown, Stop};
use crate::error::Result;
use crate::fork::ForkGuard;
use crate::pixels::{Pixels, Recycler};

/// Frames that do not ascend are read in batches of this size.
const BATCH_BYTES: usize = 256 << 20;

type Frame = (Pixels, Outcome);

pub(crate) struct FileIter {
    pub recipe: Recipe,
    file: Arc<File>,
    /// The frames still to come.
    rest: VecDeque<usize>,
    /// The first of those, where they are read already.
    ready: VecDeque<Frame>,
    /// The next frame, where it repeats the last one that was decoded ahead.
    repeat: Option<Frame>,
    decoding: ForkGuard<Decoding>,
}

/// Decoding ahead, and how much was known of the file when it began.
struct Decoding {
    ahead: Ahead<Frame>,
    /// The frames that it has yet to give.
    wanted: VecDeque<usize>,
    writer: Option<Arc<Writer>>,
    engine: Arc<Engine>,
    losses: usize,
}

impl FileIter {
    pub(crate) fn new(file: Arc<File>, frames: Vec<usize>, recipe: Recipe) -> Self {
        Self {
            recipe,
            file,
            rest: frames.into(),
            ready: VecDeque::new(),
            repeat: None,
            decoding: ForkGuard::empty(),
        }
    }

    pub(crate) fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    /// Goes past the next frame, whether or not it fails. There must be one.
    pub(crate) fn next(&mut self, call: Call) -> Result<Frame> {
        let file = self.file.clone();
        let frame = match (self.repeat.take(), self.ready.pop_front()) {
            (Some(frame), _) => self.keep_if_repeated(frame),
            (_, Some(frame)) => Ok(frame),
            _ => file.retrying(call, |engine| self.produce(engine, call)),
        };
        self.rest.pop_front();
        frame.map_err(|error| error.about(&file.name))
    }

    fn produce(&mut self, engine: &Arc<Engine>, call: Call) -> Result<Frame, Stop> {
        let frame = self.rest[0];
        if engine.is_lost(frame) {
            return Ok(self
                .batch(engine, &[frame], Mode::Stepping, call)?
                .remove(0));
        }
        // Taken out, so that a failure leaves none behind.
        let kept = self.decoding.slot().take().filter(|kept| {
            Arc::ptr_eq(&kept.engine, engine)
                && kept.losses == engine.losses()
                && !kept.ahead.is_outgrown(call.threads)
        });
        let stream = engine
            .packets()
            .filter(|_| kept.is_some() || self.rest.iter().is_sorted());
        let Some(stream) = stream else {
            return self.next_batch(engine, call);
        };
        let mut decoding = match kept {
            Some(kept) => kept,
            None => self.begin(engine, stream, call)?,
        };
        let next = match decoding.wanted.front() == Some(&frame) {
            true => {
                decoding.wanted.pop_front();
                decoding.ahead.next(call.control)?
            }
            // The frame cache had it.
            false => self
                .batch(engine, &[frame], Mode::Stepping, call)?
                .remove(0),
        };
        decoding
            .writer
            .iter()
            .for_each(|writer| report(writer, call.control));
        *self.decoding.slot() = Some(decoding);
        Ok(self.keep_if_repeated(next)?)
    }

    /// Begins to decode those of the frames to come that have a picture and are not in the cache.
    fn begin(
        &self,
        engine: &Arc<Engine>,
        stream: &Arc<Packets>,
        call: Call,
    ) -> Result<Decoding, Stop> {
        let cached = self
            .file
            .cached(engine, slice::from_ref(&self.recipe), call.control)?;
        let mut wanted = Vec::from(self.rest.clone());
        wanted.dedup();
        wanted.retain(|&frame| {
            !engine.is_lost(frame) && !cached.as_ref().is_some_and(|cached| cached.has(frame))
        });
        let writer = (cached.as_ref().zip(wanted.first()))
            .map(|(cached, &first)| Arc::new(cached.writer(first)));
        let (recipe, recycler, storing) = (
            self.recipe.clone(),
            Arc::new(Recycler::new()),
            cached.zip(writer.clone()),
        );
        let (threads, bytes) = (call.threads.lease().threads, recipe.frame_bytes());
        let finish = Arc::new(move |shown: Shown| {
            let mut pixels = Pixels::recycled(bytes, &recycler)?;
            let kept = Kept::stored(
                &shown,
                storing.as_ref().map(|(cached, writer)| (cached, &**writer)),
            )?;
            kept.write(&recipe, &mut (&mut *pixels).into())?;
            Ok((pixels, Outcome::of(&shown)))
        });
        Ok(Decoding {
            ahead: Ahead::new(stream, &wanted, threads, bytes, finish)?,
            wanted: wanted.into(),
            writer,
            engine: engine.clone(),
            losses: engine.losses(),
        })
    }

    fn keep_if_repeated(&mut self, (pixels, outcome): Frame) -> Result<Frame> {
        if self.rest.get(1) == self.rest.front() {
            self.repeat = Some((pixels.try_clone()?, outcome));
        }
        Ok((pixels, outcome))
    }

    /// Reads the frames up to the next that has no picture, as far as they fit in memory.
    fn next_batch(&mut self, engine: &Arc<Engine>, call: Call) -> Result<Frame, Stop> {
        let room = (BATCH_BYTES / self.recipe.frame_bytes()).clamp(1, 4096);
        let frames = self.rest.iter().copied().take(room);
        let frames = Vec::from_iter(frames.take_while(|&frame| !engine.is_lost(frame)));
        let mut batch = self.batch(engine, &frames, Mode::Planned, call)?;
        self.ready = batch.split_off(1).into();
        Ok(batch.remove(0))
    }

    fn batch(
        &self,
        engine: &Arc<Engine>,
        frames: &[usize],
        mode: Mode,
        call: Call,
    ) -> Result<Vec<Frame>, Stop> {
        let memory = frames
            .iter()
            .map(|_| Pixels::new(self.recipe.frame_bytes()));
        let mut pixels = memory.collect::<Result<Vec<_>>>()?;
        let target = Target {
            places: &Places::from(pixels.iter_mut().map(|pixels| &mut **pixels)),
            positions: &Vec::from_iter(0..frames.len()),
            recipes: slice::from_ref(&self.recipe),
            clip_length: 1,
        };
        let outcomes = self.file.try_fill(engine, frames, &target, mode, call)?;
        Ok(pixels.into_iter().zip(outcomes).collect())
    }
}
