//! Checks the promise on the user's own file.

use std::collections::BTreeSet;
use std::sync::Mutex;

use xxhash_rust::xxh3::Xxh3;

use super::Video;
use super::read::{Way, distinct, needs_numbers};
use crate::control::{Stage, lock};
use crate::decode::{Shown, Stepper, Walker, decode_all};
use crate::error::Result;
use crate::index::Table;

/// How many frames are also asked for alone.
const LONE_FRAMES: usize = 24;

/// The outcome of [`Video::verify`].
#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// The fallbacks taken.
    pub fallbacks: Vec<String>,
}

impl Video {
    /// Decodes the video serially, then by many planned requests, and compares the planes.
    pub fn verify(&self) -> Result<Verification> {
        let (verification, stats) = self.call(|engine, control| {
            needs_numbers(engine, Way::Serial)?;
            let table = &engine.table;
            let (mut walker, mut hashes, mut damaged) =
                (Walker::reference(engine), vec![0; table.len()], Vec::new());
            for (frame, slot) in hashes.iter_mut().enumerate() {
                let shown = (!table.is_lost(frame))
                    .then(|| walker.get(frame, control, drop))
                    .transpose()?;
                damaged.extend(
                    shown
                        .as_ref()
                        .is_none_or(|shown| shown.damaged)
                        .then_some(frame),
                );
                *slot = shown.as_ref().map_or(Ok(0), hash)?;
                control.progress(Stage::Verifying, frame as u64 + 1, table.len() as u64);
            }
            walker.check_end(control)?;

            let mismatches = Mutex::new(BTreeSet::new());
            let compare = |shown: Shown| {
                if hash(&shown)? != hashes[shown.frame] {
                    lock(&mismatches).insert(shown.frame);
                }
                Ok(())
            };
            let requests = requests(table);
            for wanted in &requests {
                decode_all(engine, wanted, self.threads, control, &compare)?;
            }
            let mut stepper = Stepper::new(engine, self.shared.options.cache_bytes);
            let middle = table.len() / 2..table.len().min(table.len() / 2 + 8);
            for frame in middle
                .clone()
                .chain(middle.rev())
                .filter(|&frame| !table.is_lost(frame))
            {
                compare(stepper.get(frame, self.threads, control)?)?;
            }
            let mismatches = lock(&mismatches).iter().copied().collect();
            Ok(Verification {
                frames: table.len(),
                requests: requests.len() + 1,
                mismatches,
                damaged,
                fallbacks: Vec::new(),
            })
        })?;
        Ok(Verification {
            fallbacks: stats.fallbacks,
            ..verification
        })
    }
}

/// Every frame, every keyframe and its neighbours, a few strides, and some frames alone.
fn requests(table: &Table) -> Vec<Vec<usize>> {
    let (count, keyframes) = (table.len(), table.keyframes());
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
        request.retain(|&frame| frame < count && !table.is_lost(frame));
    }
    requests.retain(|request| !request.is_empty());
    requests
}

fn hash(shown: &Shown) -> Result<u64> {
    let mut hasher = Xxh3::new();
    hasher.update(&[shown.damaged.into()]);
    shown
        .picture
        .copy_planes()?
        .iter()
        .for_each(|plane| hasher.update(&plane.data));
    Ok(hasher.digest())
}
