//! Reading a file's frames into memory.

use std::sync::{Arc, Mutex};

use super::cached::{Cached, Kept, report};
use super::state::{Call, File};
use crate::control::lock;
use crate::convert::{Place, Places, Recipe};
use crate::decode::{Engine, Shown, Stop, decode_all, decode_serially};
use crate::error::{Error, ErrorKind, Result};
use crate::request::OnDamage;
use crate::threads::side_by_side;

/// So many frames from the cache are worth a thread.
const HITS_FOR_A_THREAD: usize = 4;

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
    /// One for all positions, or one for each clip.
    pub recipes: &'a [Recipe],
    pub clip_length: usize,
}

impl Target<'_, '_> {
    fn recipe(&self, position: usize) -> &Recipe {
        &self.recipes[position / self.clip_length % self.recipes.len()]
    }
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
        let put = |outcome: Outcome, kept: &Kept| {
            let from = |frame| by_frame.partition_point(|&at| frames[at] < frame);
            let own = &by_frame[from(outcome.frame)..from(outcome.frame + 1)];
            let positions = Vec::from_iter(own.iter().map(|&at| target.positions[at]));
            for alike in
                positions.chunk_by(|&a, &b| std::ptr::eq(target.recipe(a), target.recipe(b)))
            {
                let recipe = target.recipe(alike[0]);
                let write = |place: &mut Place| kept.write(recipe, place);
                (target.places).fill(recipe, alike, write, || call.control.check())?;
            }
            let mut outcomes = lock(&outcomes);
            for &at in own {
                outcomes[at] = outcome;
                outcomes[at].damaged |= asked[at] != outcome.frame;
            }
            Ok(())
        };
        let cached = match mode {
            Mode::Serial => None,
            _ => self.cached(engine, target.recipes, call.control)?,
        };
        let mut missing = distinct(frames);
        if let Some(cached) = &cached {
            missing = take_hits(cached, &missing, call, &put)?;
        }
        let storing = (cached.as_ref().zip(missing.first()))
            .map(|(cached, &first)| (cached, cached.writer(first)));
        self.decode(engine, &missing, mode, call, &|shown| {
            let kept = Kept::stored(
                &shown,
                storing.as_ref().map(|(cached, writer)| (*cached, writer)),
            )?;
            put(Outcome::of(&shown), &kept)
        })?;
        storing.inspect(|(_, writer)| report(writer, call.control));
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

/// Gives `put` those of the frames that the cache has, and returns the others.
fn take_hits(
    cached: &Cached,
    frames: &[usize],
    Call { threads, control }: Call,
    put: &(dyn Fn(Outcome, &Kept) -> Result<()> + Sync),
) -> Result<Vec<usize>> {
    let missing = side_by_side(
        frames.len(),
        frames.len().div_ceil(HITS_FOR_A_THREAD),
        threads,
        control,
        |at, _| {
            control.check()?;
            let frame = frames[at];
            let Some(kept) = cached.get(frame) else {
                return Ok(Some(frame));
            };
            control.count_hits(1);
            put(
                Outcome {
                    frame,
                    damaged: kept.damaged,
                    ticks: None,
                },
                &kept,
            )
            .map(|()| None)
        },
    );
    Ok(missing?.into_iter().flatten().collect())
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

pub(crate) fn distinct(frames: &[usize]) -> Vec<usize> {
    let mut frames = frames.to_vec();
    frames.sort_unstable();
    frames.dedup();
    frames
}
