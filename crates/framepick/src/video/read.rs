//! Reading frames into memory.

use std::sync::{Arc, Mutex, MutexGuard};

use framepick_ffmpeg::Plane;

use super::Video;
use crate::control::{Control, lock};
use crate::convert::{Batch, Converter, Output, Place, Places, Recipe};
use crate::decode::{Engine, Ladder, Shown, Stepper, Stop, decode_all};
use crate::error::{Error, ErrorKind, Result};
use crate::frames::{FrameInfo, Frames};
use crate::options::OnDamage;
use crate::pixels::Pixels;
use crate::select::{Clips, Selection, frame_number};
use crate::threads::Pool;

/// Shared by all videos, since setting a conversion up costs as much as doing one.
static CONVERTERS: Pool<Converter> = Pool::new();
const MOST_IDLE_CONVERTERS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Planned,
    Serial,
}

/// What is kept of a frame beside its pixels.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    frame: usize,
    damaged: bool,
    ticks: Option<i64>,
}

impl Video {
    /// The three sizes of one frame, in the order of the layout. With patches: how many there are
    /// down and across, and the values in each.
    pub fn frame_shape(&self, output: &Output) -> Result<[usize; 3]> {
        Ok(self
            .recipe(&self.engine(), output)
            .map_err(|error| error.about(self.name()))?
            .shape())
    }

    /// Reads the selected frames: plans the fewest packets, and decodes them on all threads.
    pub fn read(&self, selection: &Selection, output: &Output) -> Result<Frames> {
        self.read_new(selection, output, Way::Planned)
    }

    /// Like [`read`](Self::read), into memory of exactly the output's size.
    pub fn read_into(
        &self,
        selection: &Selection,
        output: &Output,
        into: &mut [u8],
    ) -> Result<FrameInfo> {
        self.read_given(selection, output, Way::Planned, into)
    }

    /// The same frames as [`read`](Self::read), by one serial decode from the start: the reference.
    pub fn serial(&self, selection: &Selection, output: &Output) -> Result<Frames> {
        self.read_new(selection, output, Way::Serial)
    }

    /// Like [`serial`](Self::serial), into memory of exactly the output's size.
    pub fn serial_into(
        &self,
        selection: &Selection,
        output: &Output,
        into: &mut [u8],
    ) -> Result<FrameInfo> {
        self.read_given(selection, output, Way::Serial, into)
    }

    /// One frame, for stepping through a video; a negative number counts from the end.
    ///
    /// A step forwards continues the open decoder. A step back decodes the frames before it too,
    /// and keeps them within [`Options::cache_bytes`](crate::Options::cache_bytes).
    pub fn frame(&self, number: i64, output: &Output) -> Result<Frames> {
        let (mut frames, stats) = self.call(|engine, control| {
            let recipe = self.recipe(engine, output)?;
            let batch = Batch::of(1);
            let mut pixels = Pixels::new(result_bytes(engine, &recipe, batch)?)?;
            let shown = self.step(engine, number, control)?;
            let outcome = Places::of_result(&recipe, batch, &mut pixels).fill(
                &recipe,
                &[0],
                |place| convert_to(&recipe, &shown, place),
                || control.check(),
            )?;
            Ok(Frames::new(pixels, &recipe, describe(engine, &[outcome])))
        })?;
        frames.info.stats = stats;
        Ok(frames)
    }

    /// One frame's planes as the decoder made them: unpadded, unrotated and unconverted.
    pub fn planes(&self, number: i64) -> Result<Vec<Plane>> {
        let planes = self.call(|engine, control| {
            let picture = self.step(engine, number, control)?.picture;
            Ok(picture.copy_planes().map_err(Error::from)?)
        });
        Ok(planes?.0)
    }

    pub(super) fn step(
        &self,
        engine: &Arc<Engine>,
        number: i64,
        control: &Control,
    ) -> Result<Shown, Stop> {
        let frame = self.with_picture(engine, frame_number(number, engine.table.len())?)?;
        match self.stepper(engine).as_deref_mut() {
            Some(Some(stepper)) => stepper.get(frame, self.threads, control),
            _ => Stepper::new(engine, 0).get_alone(frame, self.threads, control),
        }
    }

    /// Serves the first of `wanted` by stepping, if the read is part of a loop. Returns how many.
    fn step_through(
        &self,
        engine: &Arc<Engine>,
        wanted: &[usize],
        control: &Control,
        accept: &dyn Fn(Shown) -> Result<()>,
    ) -> Result<usize, Stop> {
        match self.stepper(engine).as_deref_mut() {
            Some(Some(stepper)) => stepper.follow(wanted, self.threads, control, accept),
            _ => Ok(0),
        }
    }

    /// `None` while another thread has it.
    fn stepper(&self, engine: &Arc<Engine>) -> Option<MutexGuard<'_, Option<Stepper>>> {
        let mut kept = self.shared.stepper.try_lock().ok()?;
        kept.take_if(|stepper| !Arc::ptr_eq(&stepper.engine, engine));
        kept.get_or_insert_with(|| Stepper::new(engine, self.shared.options.cache_bytes));
        Some(kept)
    }

    /// The frame itself, or its stand-in if it has no picture.
    pub(super) fn with_picture(&self, engine: &Engine, frame: usize) -> Result<usize> {
        let is_lenient = self.shared.options.on_damage == OnDamage::Nearest;
        let count = engine.table.len();
        let outwards = (0..if is_lenient { count } else { 1 })
            .flat_map(|distance| [frame.checked_sub(distance), Some(frame + distance)]);
        outwards
            .flatten()
            .find(|&near| near < count && !engine.is_lost(near))
            .ok_or_else(|| {
                Error::new(
                    ErrorKind::DamagedFrame,
                    format!("frame {frame} is too damaged to give a picture"),
                )
            })
    }

    pub(super) fn wanted(&self, engine: &Engine, selection: &Selection) -> Result<Vec<usize>> {
        let frames = selection.resolve(&engine.table, &engine.container.limits)?;
        frames
            .into_iter()
            .map(|frame| self.with_picture(engine, frame))
            .collect()
    }

    fn read_new(&self, selection: &Selection, output: &Output, way: Way) -> Result<Frames> {
        let (mut frames, stats) = self.call(|engine, control| {
            needs_numbers(engine, way)?;
            let (recipe, frames) = (
                self.recipe(engine, output)?,
                self.wanted(engine, selection)?,
            );
            let batch = batch(selection, frames.len());
            let mut pixels = Pixels::new(result_bytes(engine, &recipe, batch)?)?;
            let places = Places::of_result(&recipe, batch, &mut pixels);
            let outcomes = self.fill(engine, &frames, &recipe, way, places, control)?;
            Ok(Frames::of_batch(
                pixels,
                &recipe,
                batch,
                describe(engine, &outcomes),
            ))
        })?;
        frames.info.stats = stats;
        Ok(frames)
    }

    fn read_given(
        &self,
        selection: &Selection,
        output: &Output,
        way: Way,
        into: &mut [u8],
    ) -> Result<FrameInfo> {
        let (info, stats) = self.call(|engine, control| {
            needs_numbers(engine, way)?;
            let (recipe, frames) = (
                self.recipe(engine, output)?,
                self.wanted(engine, selection)?,
            );
            let batch = batch(selection, frames.len());
            let needed = result_bytes(engine, &recipe, batch)?;
            if into.len() != needed {
                return Err(Error::invalid(format!(
                    "the output needs {needed} bytes, not {}",
                    into.len()
                ))
                .into());
            }
            let places = Places::of_result(&recipe, batch, into);
            let outcomes = self.fill(engine, &frames, &recipe, way, places, control)?;
            Ok(describe(engine, &outcomes))
        })?;
        Ok(FrameInfo { stats, ..info })
    }

    /// Converts each distinct frame straight into its first place, and copies it to its others.
    pub(super) fn fill<'a>(
        &self,
        engine: &Arc<Engine>,
        frames: &[usize],
        recipe: &Recipe,
        way: Way,
        places: impl Into<Places<'a>>,
        control: &Control,
    ) -> Result<Vec<Outcome>, Stop> {
        let places = places.into();
        let outcomes = Mutex::new(vec![Outcome::default(); frames.len()]);
        let mut by_frame: Vec<_> = (0..frames.len()).collect();
        by_frame.sort_by_key(|&at| frames[at]);
        let accept = |shown: Shown| {
            let from = |frame| by_frame.partition_point(|&at| frames[at] < frame);
            let own = &by_frame[from(shown.frame)..from(shown.frame + 1)];
            let write = |place: &mut Place| convert_to(recipe, &shown, place);
            let outcome = places.fill(recipe, own, write, || control.check())?;
            let mut outcomes = lock(&outcomes);
            own.iter().for_each(|&at| outcomes[at] = outcome);
            Ok(())
        };
        let wanted = distinct(frames);
        match way {
            Way::Planned => {
                let stepped = self.step_through(engine, &wanted, control, &accept)?;
                decode_all(engine, &wanted[stepped..], self.threads, control, &accept)?
            }
            Way::Serial => Ladder::serial(engine.packets()?)?.get_all(&wanted, control, &accept)?,
        }
        Ok(std::mem::take(&mut lock(&outcomes)))
    }
}

fn batch(selection: &Selection, frames: usize) -> Batch {
    match selection {
        Selection::Clips { starts, length, .. }
        | Selection::ClipsWith(Clips { starts, length, .. }) => Batch {
            clips: starts.len(),
            length: *length,
        },
        _ => Batch::of(frames),
    }
}

fn result_bytes(engine: &Engine, recipe: &Recipe, batch: Batch) -> Result<usize> {
    engine
        .container
        .limits
        .check_output(recipe.room_for(batch), recipe.frame_bytes())
}

/// A serial decode counts frames, which an estimate cannot vouch for.
pub(super) fn needs_numbers(engine: &Engine, way: Way) -> Result<(), Stop> {
    match way {
        Way::Serial => engine.packets().map(drop),
        Way::Planned => Ok(()),
    }
}

pub(super) fn distinct(frames: &[usize]) -> Vec<usize> {
    let mut frames = frames.to_vec();
    frames.sort_unstable();
    frames.dedup();
    frames
}

pub(super) fn convert(recipe: &Recipe, shown: &Shown, into: &mut [u8]) -> Result<Outcome> {
    convert_to(recipe, shown, &mut into.into())
}

fn convert_to(recipe: &Recipe, shown: &Shown, into: &mut Place) -> Result<Outcome> {
    let mut converter = CONVERTERS.take(|_| true).unwrap_or_default();
    converter.convert(recipe, &shown.picture, into)?;
    CONVERTERS.put(converter, MOST_IDLE_CONVERTERS);
    Ok(Outcome {
        frame: shown.frame,
        damaged: shown.damaged,
        ticks: shown.ticks,
    })
}

pub(super) fn describe(engine: &Engine, outcomes: &[Outcome]) -> FrameInfo {
    let timeline = &engine.table.timeline;
    let time = |outcome: &Outcome| {
        timeline.seconds(outcome.ticks.unwrap_or(timeline.ticks[outcome.frame]))
    };
    FrameInfo {
        indices: outcomes.iter().map(|outcome| outcome.frame).collect(),
        timestamps: outcomes.iter().map(time).collect(),
        durations: outcomes
            .iter()
            .map(|outcome| timeline.duration(outcome.frame))
            .collect(),
        damaged: outcomes.iter().map(|outcome| outcome.damaged).collect(),
        stats: Default::default(),
    }
}
