//! Checks the promise on the user's own file.

use std::collections::BTreeSet;
use std::sync::Mutex;

use xxhash_rust::xxh3::Xxh3;

use super::read::distinct;
use super::state::{Call, File};
use crate::control::{Stage, lock};
use crate::convert::{Recipe, convert};
use crate::decode::{Engine, Shown, Stepper, decode_all, decode_serially};
use crate::error::Result;
use crate::fallback::Fallback;
use crate::pixels::Pixels;
use crate::request::Output;

/// How many frames are also asked for alone.
const LONE_FRAMES: usize = 24;

/// The outcome of [`Video::verify`](crate::Video::verify).
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Verification {
    /// The frames in the video.
    pub frames: usize,
    /// The requests that were compared with the serial decode.
    pub requests: usize,
    /// The frames that differed in any of them. Empty when the promise holds.
    pub mismatches: Vec<usize>,
    /// The frames that are concealed or have no picture.
    pub damaged: Vec<usize>,
    /// The windows of the main sound track that were compared with its serial decode.
    pub sound_windows: usize,
    /// The starts, in seconds, of those that differed. Empty when the promise holds.
    pub sound_mismatches: Vec<f64>,
    /// The fallbacks taken.
    pub fallbacks: Vec<Fallback>,
}

impl File {
    pub(crate) fn verify(&self, call: Call) -> Result<Verification> {
        let (recipe, Call { threads, control }) = (self.recipe(&Output::new(), call)?, call);
        self.retrying(call, |engine| {
            let table = &engine.table;
            let mut damaged: Vec<_> = (0..table.len())
                .filter(|&frame| engine.is_lost(frame))
                .collect();
            let everything: Vec<_> = (0..table.len())
                .filter(|&frame| !engine.is_lost(frame))
                .collect();
            let seen = Mutex::new(vec![(0, false); table.len()]);
            decode_serially(engine, &everything, control, &|shown| {
                lock(&seen)[shown.frame] = (hash(&recipe, &shown)?, shown.damaged);
                control.progress(Stage::Verifying, shown.frame as u64 + 1, table.len() as u64);
                Ok(())
            })?;
            let seen = std::mem::take(&mut *lock(&seen));
            damaged.extend(everything.iter().filter(|&&frame| seen[frame].1));
            damaged.sort_unstable();

            let mismatches = Mutex::new(BTreeSet::new());
            let compare = |shown: Shown| {
                if (hash(&recipe, &shown)?, shown.damaged) != seen[shown.frame] {
                    lock(&mismatches).insert(shown.frame);
                }
                Ok(())
            };
            let requests = requests(engine);
            for wanted in &requests {
                decode_all(engine, wanted, threads, control, &compare)?;
            }
            let mut stepper = Stepper::new(engine, self.stepper.all.budget);
            let middle = table.len() / 2..table.len().min(table.len() / 2 + 8);
            for frame in middle
                .clone()
                .chain(middle.rev())
                .filter(|&frame| !engine.is_lost(frame))
            {
                compare(stepper.get(frame, threads, control)?)?;
            }
            let mismatches = lock(&mismatches).iter().copied().collect();
            Ok(Verification {
                frames: table.len(),
                requests: requests.len() + 1,
                mismatches,
                damaged,
                ..Verification::default()
            })
        })
    }
}

/// Every frame, every keyframe and its neighbours, a few strides, and some frames alone.
fn requests(engine: &Engine) -> Vec<Vec<usize>> {
    let (count, keyframes) = (engine.table.len(), engine.table.keyframes());
    let near_keyframes = |offset: isize| {
        keyframes
            .iter()
            .filter_map(|frame| frame.checked_add_signed(offset))
            .collect()
    };
    let mut requests: Vec<Vec<usize>> = [1, 7, 61]
        .map(|stride| (stride / 2..count).step_by(stride).collect())
        .into();
    requests.extend([-1, 0, 2].map(near_keyframes));
    // With few entry points each lone frame costs much of a serial pass.
    let lone = LONE_FRAMES.min(4 * keyframes.len()).min(count);
    requests.extend((0..lone).map(|nth| vec![count - 1 - nth * count / lone]));
    for request in &mut requests {
        *request = distinct(request);
        request.retain(|&frame| frame < count && !engine.is_lost(frame));
    }
    requests.retain(|request| !request.is_empty());
    requests
}

fn hash(recipe: &Recipe, shown: &Shown) -> Result<u64> {
    let mut hasher = Xxh3::new();
    let mut pixels = Pixels::new(recipe.frame_bytes())?;
    convert(recipe, &shown.picture, &mut (&mut *pixels).into())?;
    hasher.update(&pixels);
    shown
        .picture
        .copy_planes()?
        .iter()
        .for_each(|plane| hasher.update(&plane.data));
    Ok(hasher.digest())
}
