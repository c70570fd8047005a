//! Reading a file's frames into memory.

use std::sync::{Arc, Mutex};

use super::state::{Call, File};
use crate::control::lock;
use crate::convert::{Converter, Place, Places, Recipe};
use crate::decode::{Engine, Shown, Stop, decode_all, decode_serially};
use crate::error::{Error, ErrorKind, Result};
use crate::request::OnDamage;
use crate::threads::Pool;

/// Shared by all videos, since setting a conversion up costs as much as doing one.
static CONVERTERS: Pool<Converter> = Pool::new();
const MOST_IDLE_CONVERTERS: usize = 64;

/// How pictures are decoded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Planned,
    /// By one decode from the start.
    Serial,
    /// One by one, from a decoder that stays open.
    Stepping,
}

/// What is kept of a frame beside its pixels.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outcome {
    pub frame: usize,
    pub damaged: bool,
    /// Its true time, where the index only has an estimate.
    pub ticks: Option<i64>,
}

/// Where frames go.
pub(crate) struct Target<'a, 'b> {
    pub places: &'a Places<'b>,
    /// Each frame's position among the places, ascending.
    pub positions: &'a [usize],
    /// The recipe for each position.
    pub recipe: &'a (dyn Fn(usize) -> &'a Recipe + Sync),
}

impl File {
    /// Converts each distinct frame straight into its first place, and copies it to its others.
    pub(crate) fn fill(
        &self,
        asked: &[usize],
        target: &Target,
        mode: Mode,
        call: Call,
    ) -> Result<Vec<Outcome>> {
        self.retrying(call, |engine| {
            self.try_fill(engine, asked, target, mode, call)
        })
    }

    pub(super) fn try_fill(
        &self,
        engine: &Arc<Engine>,
        asked: &[usize],
        target: &Target,
        mode: Mode,
        call: Call,
    ) -> Result<Vec<Outcome>, Stop> {
        let frames = &self.with_pictures(engine, asked)?;
        let outcomes = Mutex::new(vec![Outcome::default(); frames.len()]);
        let mut by_frame: Vec<_> = (0..frames.len()).collect();
        by_frame.sort_by_key(|&at| frames[at]);
        let accept = |shown: Shown| {
            let from = |frame| by_frame.partition_point(|&at| frames[at] < frame);
            let own = &by_frame[from(shown.frame)..from(shown.frame + 1)];
            let positions = Vec::from_iter(own.iter().map(|&at| target.positions[at]));
            let recipe = target.recipe;
            for alike in positions.chunk_by(|&a, &b| std::ptr::eq(recipe(a), recipe(b))) {
                let write = |place: &mut Place| convert(recipe(alike[0]), &shown, place);
                (target.places).fill(recipe(alike[0]), alike, write, || call.control.check())?;
            }
            let mut outcomes = lock(&outcomes);
            for &at in own {
                outcomes[at] = Outcome::of(&shown);
                outcomes[at].damaged |= asked[at] != shown.frame;
            }
            Ok(())
        };
        self.decode(engine, &distinct(frames), mode, call, &accept)?;
        Ok(std::mem::take(&mut *lock(&outcomes)))
    }

    /// One frame's picture, by stepping.
    pub(crate) fn picture(&self, frame: usize, call: Call) -> Result<Shown> {
        self.retrying(call, |engine| {
            self.step(engine, self.with_picture(engine, frame)?, call)
        })
    }

    /// Gives each of these ascending frames to `accept`, from any thread.
    fn decode(
        &self,
        engine: &Arc<Engine>,
        wanted: &[usize],
        mode: Mode,
        call: Call,
        accept: &(dyn Fn(Shown) -> Result<()> + Sync),
    ) -> Result<(), Stop> {
        let Call { threads, control } = call;
        match (mode, wanted.first()) {
            (Mode::Serial, _) => decode_serially(engine, wanted, control, accept),
            (_, None) => Ok(()),
            (Mode::Stepping, _) => {
                (wanted.iter()).try_for_each(|&frame| Ok(accept(self.step(engine, frame, call)?)?))
            }
            (Mode::Planned, Some(&first)) => {
                // A read that is part of a loop begins with steps.
                let stepped = self.stepper.with(engine, first, |stepper| {
                    stepper.follow(wanted, threads, control, accept)
                })?;
                decode_all(engine, &wanted[stepped..], threads, control, accept)
            }
        }
    }

    fn step(&self, engine: &Arc<Engine>, frame: usize, call: Call) -> Result<Shown, Stop> {
        self.stepper.with(engine, frame, |stepper| {
            stepper.get(frame, call.threads, call.control)
        })
    }

    pub(super) fn with_pictures(&self, engine: &Engine, frames: &[usize]) -> Result<Vec<usize>> {
        (frames.iter().map(|&frame| self.with_picture(engine, frame))).collect()
    }

    /// The frame itself, or its stand-in if it has no picture.
    fn with_picture(&self, engine: &Engine, frame: usize) -> Result<usize> {
        let is_lenient = self.options.on_damage == OnDamage::Nearest;
        let count = engine.table.len();
        let outwards = (0..if is_lenient { count } else { 1 })
            .flat_map(|distance| [frame.checked_sub(distance), Some(frame + distance)]);
        outwards
            .flatten()
            .find(|&near| near < count && !engine.is_lost(near))
            .ok_or_else(|| {
                let message = format!("frame {frame} is too damaged to give a picture");
                Error::new(ErrorKind::DamagedFrame, message)
            })
    }
}

impl Outcome {
    pub(super) fn of(shown: &Shown) -> Self {
        Self {
            frame: shown.frame,
            damaged: shown.damaged,
            ticks: shown.ticks,
        }
    }
}

pub(super) fn distinct(frames: &[usize]) -> Vec<usize> {
    let mut frames = frames.to_vec();
    frames.sort_unstable();
    frames.dedup();
    frames
}

pub(super) fn convert(recipe: &Recipe, shown: &Shown, into: &mut Place) -> Result<()> {
    let mut converter = CONVERTERS.take(|_| true).unwrap_or_default();
    converter.convert(recipe, &shown.picture, into)?;
    CONVERTERS.put(converter, MOST_IDLE_CONVERTERS);
    Ok(())
}
