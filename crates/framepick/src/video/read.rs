//! Reading frames into memory.

use std::sync::{Arc, Mutex, MutexGuard};

use framepick_ffmpeg::Plane;

use super::Video;
use super::result::{Memory, New, Request};
use crate::control::{Control, lock};
use crate::convert::{Converter, Output, Place, Places, Recipe};
use crate::decode::{Engine, Ladder, Shown, Stepper, Stop, decode_all};
use crate::error::{Error, ErrorKind, Result};
use crate::frames::{FrameInfo, Frames};
use crate::options::OnDamage;
use crate::select::{Selection, frame_number};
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

/// Where frames go.
pub(super) struct Target<'a, 'b> {
    pub recipe: &'a Recipe,
    pub places: &'a Places<'b>,
    /// Each frame's position among the places, if they do not simply follow one another.
    pub positions: Option<&'a [usize]>,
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
        self.read_to(selection, output, Way::Planned, New)
    }

    /// Like [`read`](Self::read), into memory of exactly the output's size.
    pub fn read_into(
        &self,
        selection: &Selection,
        output: &Output,
        into: &mut [u8],
    ) -> Result<FrameInfo> {
        self.read_to(selection, output, Way::Planned, into)
    }

    /// The same frames as [`read`](Self::read), by one serial decode from the start: the reference.
    pub fn serial(&self, selection: &Selection, output: &Output) -> Result<Frames> {
        self.read_to(selection, output, Way::Serial, New)
    }

    /// Like [`serial`](Self::serial), into memory of exactly the output's size.
    pub fn serial_into(
        &self,
        selection: &Selection,
        output: &Output,
        into: &mut [u8],
    ) -> Result<FrameInfo> {
        self.read_to(selection, output, Way::Serial, into)
    }

    /// One frame, for stepping through a video; a negative number counts from the end.
    ///
    /// A step forwards continues the open decoder. A step back decodes the frames before it too,
    /// and keeps them within [`Options::cache_bytes`](crate::Options::cache_bytes).
    pub fn frame(&self, number: i64, output: &Output) -> Result<Frames> {
        let (mut frames, stats) = self.call(|engine, control| {
            let recipe = self.recipe(engine, output)?;
            let request = Request::new(recipe, None, 1, &engine.container.limits)?;
            let (recipe, shown) = (&request.recipe, self.step(engine, number, control)?);
            New.fill_from(&request, |places| {
                let write = |place: &mut Place| convert_to(recipe, &shown, place);
                let outcome = places.fill(recipe, &[0], write, || control.check())?;
                Ok(describe(engine, &[outcome]))
            })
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
        let asked = frame_number(number, engine.table.len())?;
        let frame = self.with_picture(engine, asked)?;
        let mut shown = match self.stepper(engine).as_deref_mut() {
            Some(Some(stepper)) => stepper.get(frame, self.threads, control),
            _ => Stepper::new(engine, 0).get_alone(frame, self.threads, control),
        }?;
        shown.damaged |= frame != asked;
        Ok(shown)
    }

    /// Lets go of the decoder and the pictures that stepping keeps, unless they are in use.
    pub(super) fn forget_steps(&self) {
        if let Ok(mut kept) = self.shared.stepper.try_lock() {
            *kept = None;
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

    fn read_to<M: Memory>(
        &self,
        selection: &Selection,
        output: &Output,
        way: Way,
        mut memory: M,
    ) -> Result<M::Filled> {
        let (filled, stats) = self.call(|engine, control| {
            needs_numbers(engine, way)?;
            let (recipe, limits) = (self.recipe(engine, output)?, &engine.container.limits);
            let frames = selection.resolve(&engine.table, limits)?;
            let request = Request::new(recipe, Some(selection), frames.len(), limits)?;
            memory.fill_from(&request, |places| {
                let target = Target {
                    recipe: &request.recipe,
                    places,
                    positions: None,
                };
                Ok(describe(
                    engine,
                    &self.fill(engine, &frames, target, way, control)?,
                ))
            })
        })?;
        Ok(M::with_stats(filled, stats))
    }

    /// Converts each distinct frame straight into its first place, and copies it to its others.
    pub(super) fn fill(
        &self,
        engine: &Arc<Engine>,
        asked: &[usize],
        target: Target,
        way: Way,
        control: &Control,
    ) -> Result<Vec<Outcome>, Stop> {
        let Target {
            recipe,
            places,
            positions,
        } = target;
        let frames = asked.iter().map(|&frame| self.with_picture(engine, frame));
        let frames = &frames.collect::<Result<Vec<_>>>()?;
        let outcomes = Mutex::new(vec![Outcome::default(); frames.len()]);
        let mut by_frame: Vec<_> = (0..frames.len()).collect();
        by_frame.sort_by_key(|&at| frames[at]);
        let accept = |shown: Shown| {
            let from = |frame| by_frame.partition_point(|&at| frames[at] < frame);
            let own = &by_frame[from(shown.frame)..from(shown.frame + 1)];
            let moved = positions.map(|all| Vec::from_iter(own.iter().map(|&at| all[at])));
            let write = |place: &mut Place| convert_to(recipe, &shown, place);
            let outcome = places.fill(recipe, moved.as_deref().unwrap_or(own), write, || {
                control.check()
            })?;
            let mut outcomes = lock(&outcomes);
            for &at in own {
                outcomes[at] = outcome;
                outcomes[at].damaged |= asked[at] != shown.frame;
            }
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
