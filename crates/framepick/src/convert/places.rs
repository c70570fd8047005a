//! Where each frame goes in a result. With channels first or patches, that is not one span.

use std::ops::Range;
use std::sync::Mutex;

use super::recipe::Recipe;
use crate::control::lock;
use crate::error::{Error, ErrorKind};
use crate::request::Layout;

/// How many frames a result has, and how they are grouped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Batch {
    /// `None` where frames are not asked for as clips.
    pub(crate) clips: Option<usize>,
    /// The frames in each clip.
    pub(crate) length: usize,
}

impl Batch {
    pub(crate) fn of(length: usize) -> Self {
        Self {
            clips: None,
            length,
        }
    }
}

/// The memory of one frame.
pub(crate) struct Place<'a> {
    /// One span, or with channels first one for each channel.
    spans: Vec<&'a mut [u8]>,
    /// Which of the frames that share patches this is.
    pub(super) slot: usize,
}

impl<'a> From<&'a mut [u8]> for Place<'a> {
    fn from(frame: &'a mut [u8]) -> Self {
        Self {
            spans: vec![frame],
            slot: 0,
        }
    }
}

impl Place<'_> {
    pub(super) fn suits(&self, recipe: &Recipe) -> bool {
        let is_aligned =
            |span: &&mut [u8]| span.as_ptr().addr().is_multiple_of(recipe.dtype().bytes());
        let bytes: usize = self.spans.iter().map(|span| span.len()).sum();
        bytes == recipe.frame_bytes() * recipe.group() && self.spans.iter().all(is_aligned)
    }

    /// All of it, unless channels come first.
    pub(super) fn whole(&mut self) -> &mut [u8] {
        self.spans[0]
    }

    /// Each channel's values, in a planar order.
    pub(super) fn planes(&mut self, recipe: &Recipe) -> impl Iterator<Item = &mut [u8]> {
        let bytes = recipe.frame_bytes() / recipe.format.channels();
        self.spans
            .iter_mut()
            .flat_map(move |span| span.chunks_exact_mut(bytes))
    }

    /// The runs of bytes that the frame consists of.
    fn runs(&mut self, recipe: &Recipe) -> impl Iterator<Item = &mut [u8]> {
        let bytes = match recipe.layout {
            Layout::Patches(patches) => patches.size * patches.size * recipe.dtype().bytes(),
            _ => self.spans[0].len(),
        };
        let (slot, group) = (self.slot, recipe.group());
        let groups = self
            .spans
            .iter_mut()
            .flat_map(move |span| span.chunks_exact_mut(group * bytes));
        groups.map(move |runs| &mut runs[slot * bytes..][..bytes])
    }
}

/// The places of all frames of a result, for any number of threads to fill.
pub(crate) struct Places<'a> {
    /// Frames that share patches share a place, and take turns.
    places: Vec<Mutex<Place<'a>>>,
    length: usize,
    group: usize,
}

impl<'a> Places<'a> {
    /// Shares out the memory of a result, which has the size that the recipe gives for the batch.
    pub(crate) fn of_result(recipe: &Recipe, batch: Batch, memory: &'a mut [u8]) -> Self {
        let (group, channels) = (recipe.group(), recipe.format.channels());
        let mut places: Vec<Place> = Vec::new();
        if recipe.layout == Layout::Cnhw {
            for (at, plane) in memory
                .chunks_exact_mut(recipe.frame_bytes() / channels)
                .enumerate()
            {
                let position = at / (channels * batch.length) * batch.length + at % batch.length;
                match places.get_mut(position) {
                    Some(place) => place.spans.push(plane),
                    None => places.push(plane.into()),
                }
            }
        } else {
            places.extend(
                memory
                    .chunks_exact_mut(recipe.frame_bytes() * group)
                    .map(Place::from),
            );
        }
        Self {
            places: places.into_iter().map(Mutex::new).collect(),
            length: batch.length,
            group,
        }
    }

    /// Has `write` put a frame at the first of some positions, and copies it to the others.
    /// `check` is asked before each copy whether to go on.
    pub(crate) fn fill<T, E: From<Error>>(
        &self,
        recipe: &Recipe,
        positions: &[usize],
        write: impl FnOnce(&mut Place) -> Result<T, E>,
        check: impl Fn() -> Result<(), E>,
    ) -> Result<T, E> {
        let take = |(place, slot): (usize, usize)| {
            let mut place = lock(&self.places[place]);
            place.slot = slot;
            place
        };
        let spots = |&position: &usize| {
            let (place, slots) = self.find(position);
            slots.map(move |slot| (place, slot))
        };
        let (place, slots) = self.find(positions[0]);
        let mut first = take((place, slots.start));
        let written = write(&mut first)?;
        let mut repeats = positions.iter().flat_map(spots).skip(1).peekable();
        // Through a copy, since a thread that held two places could deadlock with another.
        let mut frame = Vec::new();
        if repeats.peek().is_some() {
            let refused = |_| Error::new(ErrorKind::Limit, "no memory to repeat a frame");
            frame
                .try_reserve_exact(recipe.frame_bytes())
                .map_err(refused)?;
            first
                .runs(recipe)
                .for_each(|run| frame.extend_from_slice(run));
        }
        drop(first);
        for spot in repeats {
            check()?;
            for (at, run) in take(spot).runs(recipe).enumerate() {
                run.copy_from_slice(&frame[at * run.len()..][..run.len()]);
            }
        }
        Ok(written)
    }

    /// A position's place and its slots there. A clip's last frame takes all that are left.
    fn find(&self, position: usize) -> (usize, Range<usize>) {
        let (clip, frame) = (position / self.length, position % self.length);
        let slot = frame % self.group;
        let end = if frame + 1 == self.length {
            self.group
        } else {
            slot + 1
        };
        (
            clip * self.length.div_ceil(self.group) + frame / self.group,
            slot..end,
        )
    }
}

/// Each frame in memory of its own. Patches must not span frames.
impl<'a, I: Iterator<Item = &'a mut [u8]>> From<I> for Places<'a> {
    fn from(frames: I) -> Self {
        Self {
            places: frames.map(|frame| Mutex::new(frame.into())).collect(),
            length: 1,
            group: 1,
        }
    }
}
