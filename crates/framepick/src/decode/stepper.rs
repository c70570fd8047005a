//! One frame at a time: keeps a decoder open for going forwards, and pictures for going back.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::approximate::Seeker;
use super::{Engine, Shown, Stop, Walker, decode_all};
use crate::control::{Control, lock};
use crate::threads::ThreadCap;

/// A request within this many frames of the last one is a step, and more are likely to follow.
const STEP: usize = 64;
/// Until a step goes backwards, old pictures are unlikely to be wanted, and keeping them would make
/// the decoder allocate for every new one.
const KEPT_GOING_FORWARDS: usize = 4;

pub(crate) struct Stepper {
    pub engine: Arc<Engine>,
    walker: Walker,
    seeker: Seeker,
    cache: Cache,
    last: Option<usize>,
}

struct Cache {
    pictures: BTreeMap<usize, Shown>,
    bytes: usize,
    budget: usize,
    most: usize,
    /// The size of the largest picture seen.
    picture_bytes: usize,
}

impl Cache {
    fn insert(&mut self, shown: Shown, focus: usize) {
        let bytes = shown.picture.memory_bytes();
        self.picture_bytes = self.picture_bytes.max(bytes);
        self.remove(shown.frame);
        self.pictures.insert(shown.frame, shown);
        self.bytes += bytes;
        self.make_room(0, focus);
    }

    fn remove(&mut self, frame: usize) {
        self.bytes -= self
            .pictures
            .remove(&frame)
            .map_or(0, |shown| shown.picture.memory_bytes());
    }

    /// Drops the pictures farthest from `focus` until `count` more would fit.
    fn make_room(&mut self, count: usize, focus: usize) {
        while self.bytes + count * self.picture_bytes > self.budget
            || self.pictures.len() > self.most
        {
            let mut frames = self.pictures.keys().copied();
            let ends = [frames.next(), frames.next_back()].into_iter().flatten();
            let Some(farthest) = ends.max_by_key(|frame| frame.abs_diff(focus)) else {
                return;
            };
            self.remove(farthest);
        }
    }
}

impl Stepper {
    pub(crate) fn new(engine: &Arc<Engine>, budget: usize) -> Self {
        let cache = Cache {
            pictures: BTreeMap::new(),
            bytes: 0,
            budget,
            most: KEPT_GOING_FORWARDS,
            picture_bytes: 1,
        };
        Self {
            engine: engine.clone(),
            walker: Walker::new(engine),
            seeker: Seeker::new(engine),
            cache,
            last: None,
        }
    }

    /// `frame` must have a picture.
    pub(crate) fn get(
        &mut self,
        frame: usize,
        threads: ThreadCap,
        control: &Control,
    ) -> Result<Shown, Stop> {
        let last = self.last.replace(frame);
        if let Some(shown) = self.cache.pictures.get(&frame) {
            return Ok(shown.clone());
        }
        let table = &self.engine.table;
        let is_step = |last: usize| {
            last.abs_diff(frame) <= STEP || table.entry_for(last) == table.entry_for(frame)
        };
        let shown = match last {
            Some(last) if frame < last && last - frame <= STEP => {
                self.fill_backwards(frame, threads, control)?
            }
            _ if self.engine.is_estimated() => self.seeker.get(frame, control)?,
            _ if self.walker.is_on_the_way_to(frame)
                || last.map_or(frame == 0, |last| last < frame && is_step(last)) =>
            {
                self.walker
                    .get(frame, control, |shown| self.cache.insert(shown, frame))?
            }
            _ => self.get_alone(frame, threads, control)?,
        };
        self.cache.insert(shown.clone(), frame);
        Ok(shown)
    }

    /// A frame that is no step from any other.
    pub(crate) fn get_alone(
        &mut self,
        frame: usize,
        threads: ThreadCap,
        control: &Control,
    ) -> Result<Shown, Stop> {
        self.decode(&[frame], threads, control)
    }

    /// Decodes as much of the group up to `frame` as the cache can hold.
    fn fill_backwards(
        &mut self,
        frame: usize,
        threads: ThreadCap,
        control: &Control,
    ) -> Result<Shown, Stop> {
        let table = self.engine.table.clone();
        self.cache.most = usize::MAX;
        let room = (self.cache.budget / self.cache.picture_bytes).max(1);
        let first = (table.entries[table.entry_for(frame)].frame as usize)
            .max((frame + 1).saturating_sub(room));
        // An estimate may know no keyframe but the first.
        let first = if self.engine.is_estimated() {
            first.max(frame.saturating_sub(STEP))
        } else {
            first
        };
        let is_needed = |&earlier: &usize| {
            !table.is_lost(earlier) && !self.cache.pictures.contains_key(&earlier)
        };
        let wanted: Vec<_> = (first..=frame).filter(is_needed).collect();
        // Beforehand, since a decoder's memory is freed only with the last of its pictures.
        self.cache.make_room(wanted.len(), first.midpoint(frame));
        let shown = self.decode(&wanted, threads, control);
        // They would keep the memory of every picture that the cache lets go.
        while self.engine.idle_decoders.take(|_| true).is_some() {}
        shown
    }

    /// Returns the last of `wanted`, and caches the others.
    fn decode(
        &mut self,
        wanted: &[usize],
        threads: ThreadCap,
        control: &Control,
    ) -> Result<Shown, Stop> {
        let frame = wanted[wanted.len() - 1];
        let (cache, found) = (Mutex::new(&mut self.cache), Mutex::new(None));
        decode_all(&self.engine, wanted, threads, control, &|shown| {
            if shown.frame == frame {
                *lock(&found) = Some(shown);
            } else {
                // Seen from the middle, every frame outside this stretch is farther than any in it.
                lock(&cache).insert(shown, wanted[0].midpoint(frame));
            }
            Ok(())
        })?;
        let found = lock(&found).take();
        found.ok_or_else(|| Stop::Doubt("a frame gave no picture".into()))
    }
}
