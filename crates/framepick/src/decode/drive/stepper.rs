//! One frame at a time: keeps a decoder open for going forwards, and pictures for going back.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::decode_all;
use crate::control::{Control, lock};
use crate::decode::approximate::Seeker;
use crate::decode::{Engine, Ladder, Route, Shown, Stop};
use crate::error::{Error, Result};
use crate::threads::ThreadCap;

/// A request within this many frames of the last one is a step, and more are likely to follow.
const STEP: usize = 64;
/// A read within this many frames of the last one goes on from it, whatever the groups.
const NEXT: usize = 2;
/// So many reads in a row that go on from one another are a loop, and no accident.
const LOOP: usize = 2;
/// Until a step goes backwards, old pictures are unlikely to be wanted, and keeping them would make
/// the decoder allocate for every new one.
const KEPT_GOING_FORWARDS: usize = 4;
/// About as many pictures as a decoder holds for itself.
const IN_A_DECODER: usize = 8;

pub(crate) struct Stepper {
    pub engine: Arc<Engine>,
    cursor: Cursor,
    cache: Cache,
    last: Option<usize>,
    /// How many reads in a row have gone on from the one before.
    streak: usize,
    /// Whether the last frame was no step from the one before it.
    has_jumped: bool,
}

enum Cursor {
    ByPacket(Box<Ladder>),
    ByTime(Box<Seeker>),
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
            cursor: match &engine.route {
                Route::ByPacket(stream) => Cursor::ByPacket(Box::new(Ladder::new(stream))),
                Route::ByTime => Cursor::ByTime(Box::new(Seeker::new(engine))),
            },
            streak: 0,
            has_jumped: false,
            cache,
            last: None,
        }
    }

    /// The memory that its pictures and its decoder take.
    pub(crate) fn bytes(&self) -> usize {
        self.cache.bytes + IN_A_DECODER * self.cache.picture_bytes
    }

    /// The most that `bytes` can be after a step to `frame`.
    pub(crate) fn bytes_after(&self, frame: usize) -> usize {
        let filled = match self.goes_back_to(frame) && !self.cache.pictures.contains_key(&frame) {
            true => frame - self.engine.table.keyframe_for(frame) + 1,
            false => 0,
        };
        self.bytes()
            .saturating_add(filled.saturating_mul(self.cache.picture_bytes))
    }

    pub(crate) fn drop_pictures(&mut self) {
        (self.cache.pictures, self.cache.bytes) = Default::default();
        self.cache.most = KEPT_GOING_FORWARDS;
    }

    fn goes_back_to(&self, frame: usize) -> bool {
        self.last
            .is_some_and(|last| frame < last && last - frame <= STEP)
    }

    /// Takes note of a read of these ascending frames. If it is part of a loop, steps through those
    /// of its first group, which a plan would start again. Returns how many it gave to `accept`.
    pub(crate) fn follow(
        &mut self,
        wanted: &[usize],
        threads: ThreadCap,
        control: &Control,
        accept: &dyn Fn(Shown) -> Result<()>,
    ) -> Result<usize, Stop> {
        let (Some(&first), table) = (wanted.first(), &self.engine.table) else {
            return Ok(0);
        };
        let keyframe = table.keyframe_for(first);
        let goes_on = |last: usize| match first.checked_sub(last) {
            Some(ahead) => ahead <= NEXT || (ahead <= STEP && last >= keyframe),
            None => wanted.len() == 1 && last - first <= NEXT,
        };
        self.streak = if self.last.is_some_and(goes_on) {
            self.streak + 1
        } else {
            0
        };
        let in_group = wanted.partition_point(|&frame| table.keyframe_for(frame) == keyframe);
        let steps = if self.streak >= LOOP && in_group <= STEP {
            in_group
        } else {
            0
        };
        for &frame in &wanted[..steps] {
            accept(self.get(frame, threads, control)?)?;
        }
        self.last = wanted.last().copied();
        Ok(steps)
    }

    /// `frame` must have a picture.
    pub(crate) fn get(
        &mut self,
        frame: usize,
        threads: ThreadCap,
        control: &Control,
    ) -> Result<Shown, Stop> {
        let (goes_back, last) = (self.goes_back_to(frame), self.last.replace(frame));
        if let Some(shown) = self.cache.pictures.get(&frame) {
            return Ok(shown.clone());
        }
        let table = &self.engine.table;
        let is_step = |last: usize| {
            last.abs_diff(frame) <= STEP || table.keyframe_for(last) == table.keyframe_for(frame)
        };
        let goes_on = last.is_some_and(|last| last <= frame && is_step(last));
        // A frame that is decoded alone comes sooner, but leaves no decoder for a step to go on
        // from. That suits a caller who keeps jumping, and the last frame of a group.
        let ends_group = frame + 1 == table.len() || table.keyframe_for(frame + 1) > frame;
        let keeps_jumping = std::mem::replace(&mut self.has_jumped, !goes_on && !goes_back);
        let goes_forwards = goes_on || !(keeps_jumping || ends_group);
        let shown = match &mut self.cursor {
            _ if goes_back => self.fill_backwards(frame, threads, control)?,
            Cursor::ByTime(seeker) => seeker.get(frame, control)?,
            Cursor::ByPacket(ladder) if goes_forwards || ladder.is_on_the_way_to(frame) => {
                ladder.step_to(frame, control, |shown| self.cache.insert(shown, frame))?
            }
            Cursor::ByPacket(_) => self.get_alone(frame, threads, control)?,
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
        self.decode(&self.engine.clone(), &[frame], threads, control)
    }

    /// Decodes as much of the group up to `frame` as the cache can hold.
    fn fill_backwards(
        &mut self,
        frame: usize,
        threads: ThreadCap,
        control: &Control,
    ) -> Result<Shown, Stop> {
        let (engine, keyframe) = (&self.engine, self.engine.table.keyframe_for(frame));
        self.cache.most = usize::MAX;
        let room = (self.cache.budget / self.cache.picture_bytes).max(1);
        let (first, route) = match &engine.route {
            // A decoder that outlived this would keep the memory of every picture that it made.
            Route::ByPacket(stream) => (keyframe, Route::ByPacket(stream.with_shared_memory())),
            // An estimate may know no keyframe but the first.
            Route::ByTime => (keyframe.max(frame.saturating_sub(STEP)), Route::ByTime),
        };
        let first = first.max((frame + 1).saturating_sub(room));
        let is_needed = |&earlier: &usize| {
            !engine.is_lost(earlier) && !self.cache.pictures.contains_key(&earlier)
        };
        let wanted: Vec<_> = (first..frame).filter(is_needed).chain([frame]).collect();
        // Beforehand, since a decoder's memory is freed only with the last of its pictures.
        self.cache.make_room(wanted.len(), first.midpoint(frame));
        self.decode(
            &Engine {
                route,
                ..(*self.engine).clone()
            },
            &wanted,
            threads,
            control,
        )
    }

    /// Returns the last of `wanted`, and caches the others.
    fn decode(
        &mut self,
        engine: &Engine,
        wanted: &[usize],
        threads: ThreadCap,
        control: &Control,
    ) -> Result<Shown, Stop> {
        let frame = wanted[wanted.len() - 1];
        let (cache, found) = (Mutex::new(&mut self.cache), Mutex::new(None));
        decode_all(engine, wanted, threads, control, &|shown| {
            if shown.frame == frame {
                *lock(&found) = Some(shown);
            } else {
                // Seen from the middle, every frame outside this stretch is farther than any in it.
                lock(&cache).insert(shown, wanted[0].midpoint(frame));
            }
            Ok(())
        })?;
        let found = lock(&found).take();
        found.ok_or_else(|| Error::format("a frame gave no picture").into())
    }
}
