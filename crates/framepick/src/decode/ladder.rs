//! The ladder of fallbacks, from fast to sure:
//!
//! 1. A pruned run from the nearest entry point, drained after its last packet.
//! 2. A walk from that entry point. It defines the frames of a damaged group.
//! 3. A walk from ever earlier entry points, if the trouble was the entry point's.
//!
//! No step changes the index. A frame that none of them gives keeps its number, and is lost.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use framepick_bitstream::{Entry, Verdict};

use super::prune::{doubt, prune};
use super::run::{DAMAGE, FastRun};
use super::walk::{Fault, Walk};
use super::{Packets, Shown, Stop};
use crate::codec::idle::{self, IdleDecoder};
use crate::codec::{DecoderMode, Feeder, recurs};
use crate::container::Fetcher;
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::fallback::Fallback;
use crate::plan::{Run, most_useful_threads, runs_for};

/// Gets frames on one thread of ours, each by the fastest way that is sure of it.
pub(crate) struct Ladder {
    stream: Arc<Packets>,
    fetcher: Fetcher,
    fast: Option<FastRun>,
    idle: Option<IdleDecoder>,
    walk: Option<Walk>,
    /// For the serial decode: the first frame that it has not passed.
    serial_next: Option<usize>,
}

/// A run whose headers have been read, with its bytes.
pub(super) struct Pruned {
    pub fetcher: Fetcher,
    pub verdicts: Result<Vec<Verdict>, Stop>,
}

impl Ladder {
    pub(crate) fn new(stream: &Arc<Packets>) -> Self {
        Self {
            stream: stream.clone(),
            fetcher: stream.fetcher(),
            fast: None,
            idle: None,
            walk: None,
            serial_next: None,
        }
    }

    /// The serial decode. Up to the first damage, it uses neither an entry point nor a packet's
    /// indexed position.
    pub(super) fn serial(stream: &Arc<Packets>) -> Result<Self> {
        let mut ladder = Self::new(stream);
        ladder.fetcher.always_demux = true;
        (ladder.walk, ladder.serial_next) = (Some(Walk::new(stream, 0, 0)?), Some(0));
        Ok(ladder)
    }

    /// Announces the frames to be asked for next.
    pub(super) fn begin(
        &mut self,
        run: Run,
        pruned: Option<Pruned>,
        threads: usize,
        control: &Control,
    ) -> Result<(), Stop> {
        self.fast = None;
        match self.start_fast(run, pruned, threads, control) {
            Ok(fast) => self.fast = Some(fast),
            Err(Stop::Doubt(reason)) => control.note_fallback(reason),
            Err(stop) => return Err(stop),
        }
        Ok(())
    }

    /// Decodes one packet on the way to the next frame, and gives the share of the run that is
    /// left. `None` when it is time to `get` that frame.
    pub(super) fn advance(&mut self, control: &Control) -> Result<Option<f64>, Stop> {
        let Some(fast) = &mut self.fast else {
            return Ok(None);
        };
        match fast.advance(&self.stream, &mut self.fetcher, control) {
            Ok(has_advanced) => Ok(has_advanced.then(|| fast.share_left())),
            Err(Stop::Doubt(reason)) => {
                control.note_fallback(reason);
                self.fast = None;
                Ok(None)
            }
            Err(stop) => Err(stop),
        }
    }

    /// A frame that is not known to be lost. After [`Stop::Lost`] the ladder is still of use.
    pub(crate) fn get(&mut self, frame: usize, control: &Control) -> Result<Shown, Stop> {
        match self.next_fast(frame, control) {
            Err(Stop::Doubt(reason)) => control.note_fallback(reason),
            Ok(None) => {}
            Ok(Some(shown)) => return Ok(shown),
            Err(stop) => return Err(stop),
        }
        for earlier in self.serial_next.unwrap_or(frame)..frame {
            if !self.stream.is_lost(earlier) {
                self.walk_to(earlier, control, &mut drop)?;
            }
        }
        self.serial_next = self.serial_next.and(Some(frame + 1));
        self.step_to(frame, control, drop)
    }

    /// Gets a frame by a walk, which stays open. `passing` sees intact frames on the way.
    pub(super) fn step_to(
        &mut self,
        frame: usize,
        control: &Control,
        mut passing: impl FnMut(Shown),
    ) -> Result<Shown, Stop> {
        self.walk_to(frame, control, &mut passing)?
            .ok_or_else(|| Stop::Lost(vec![frame]))
    }

    /// Whether the open walk leads to `frame` with no more work than a new one.
    pub(super) fn is_on_the_way_to(&self, frame: usize) -> bool {
        let start = self.stream.map.entries[self.stream.map.entry_for(frame)].packet;
        let is_near = |walk: &Walk| start <= walk.next_packet || self.serial_next.is_some();
        self.walk
            .as_ref()
            .is_some_and(|walk| walk.expected <= frame && is_near(walk))
    }

    fn start_fast(
        &mut self,
        run: Run,
        pruned: Option<Pruned>,
        threads: usize,
        control: &Control,
    ) -> Result<FastRun, Stop> {
        let stream = &self.stream;
        let verdicts = match pruned {
            Some(pruned) => {
                self.fetcher = pruned.fetcher;
                Some(pruned.verdicts?)
            }
            None => {
                self.fetcher.restart(stream.prunes(&run));
                stream
                    .prunes(&run)
                    .then(|| prune(stream, &run, &mut self.fetcher, control))
                    .transpose()?
            }
        };
        let (threads, start) = (
            threads.min(most_useful_threads(run.len())),
            stream.map.start(run.entry),
        );
        let fits = |idle: &IdleDecoder| {
            threads == 1 && idle.setup == stream.setup && idle.preamble == start.preamble
        };
        let kept = || stream.allocator.is_none().then(|| idle::take(fits))?;
        let mode = match self.idle.take_if(|idle| fits(idle)).or_else(kept) {
            Some(idle) => DecoderMode::Reused(idle.decoder),
            None => DecoderMode::Strict {
                threads,
                allocator: stream.allocator.clone(),
            },
        };
        match Feeder::new(&stream.container, start, mode) {
            // A tolerant decoder may accept a damaged header that this one refuses.
            Err(error) if error.kind() == ErrorKind::Format => Err(doubt(DAMAGE)),
            feeder => FastRun::new(stream, run, verdicts, feeder?),
        }
    }

    fn next_fast(&mut self, frame: usize, control: &Control) -> Result<Option<Shown>, Stop> {
        let (Some(mut fast), map) = (self.fast.take(), &self.stream.map) else {
            return Ok(None);
        };
        let shown = fast.next(&self.stream, frame, &mut self.fetcher, control)?;
        if fast.run.wanted.last() != Some(&frame) {
            self.fast = Some(fast);
            return Ok(Some(shown));
        }
        // A reset leaves in place whatever the run's headers or side data changed.
        let preamble = fast.feeder.inspector().preamble();
        let mut decoder = fast.feeder.decoder;
        if !decoder.has_threads()
            && map.packets.side_data.is_empty()
            && preamble == map.preamble(fast.run.entry)
        {
            decoder.reset();
            let (setup, picture_bytes) = (self.stream.setup.clone(), shown.picture.memory_bytes());
            self.idle = Some(IdleDecoder {
                setup,
                preamble,
                picture_bytes,
                decoder,
            });
        }
        Ok(Some(shown))
    }

    /// The same for a frame whatever was asked for before. `None` if it has no picture.
    fn walk_to(
        &mut self,
        frame: usize,
        control: &Control,
        passing: &mut dyn FnMut(Shown),
    ) -> Result<Option<Shown>, Stop> {
        let stream = self.stream.clone();
        let (group, end) = (stream.map.entry_for(frame), stream.map.end_of(frame));
        // Damage that goes unnoticed can make a picture depend on all that the decoder did before.
        let is_astray = |walk: &Walk| {
            !walk.home.contains(&group)
                && (walk.goes_by_tags()
                    || stream.is_known_damaged(stream.map.entries[group].packet..end))
        };
        let mut open = self
            .is_on_the_way_to(frame)
            .then(|| self.walk.take())
            .flatten()
            .filter(|walk| !is_astray(walk));
        let (mut entry, mut step_back) = (group, 1);
        loop {
            let mut walk = match open.take() {
                Some(walk) => walk,
                None => Walk::new(&stream, self.true_entry(entry, control)?, group)?,
            };
            let reason = match walk.go_to(&stream, frame, &mut self.fetcher, control, &mut *passing)
            {
                Err(Stop::Doubt(reason)) => reason,
                Err(stop) => return Err(stop),
                Ok(_) if is_astray(&walk) => continue,
                Ok(shown) => {
                    let fault = walk
                        .first_fault
                        .filter(|fault| fault.packet < end || shown.is_none());
                    if fault.map_or(Ok(true), |fault| self.is_damage(&mut walk, fault, control))? {
                        // Damage can make the decoder drop a picture that does not depend on it.
                        let is_intact = shown.is_none() && !walk.is_spoiled(&stream, frame);
                        self.walk = Some(walk);
                        return if is_intact {
                            self.get_alone(frame, control)
                        } else {
                            Ok(shown)
                        };
                    }
                    Fallback::EarlierEntry("the decoder lacks something at the entry point")
                }
            };
            control.note_fallback(reason);
            entry = walk.entry.saturating_sub(step_back);
            step_back *= 2;
        }
    }

    /// `entry`, or an earlier one where the tables' keyframe is none by its bytes.
    fn true_entry(&mut self, mut entry: usize, control: &Control) -> Result<usize, Stop> {
        let (map, container) = (&self.stream.map, &self.stream.container);
        self.fetcher.always_demux = false;
        while entry > 0 && map.is_listed {
            let packet = map.entries[entry].packet;
            let data = self.fetcher.get(packet, packet, control)?;
            let facts = map.start(entry).inspector(container).inspect(data);
            if facts.entry != Entry::No {
                break;
            }
            if map.may_lack_headers() && (!facts.is_broken() || self.stream.has_parameter_sets()) {
                return Err(Stop::NeedsHeaders("a keyframe is none by its headers"));
            }
            entry -= 1;
        }
        Ok(entry)
    }

    /// Whether a fault is damage. If an earlier start does not meet it, the entry point is false.
    fn is_damage(
        &mut self,
        walk: &mut Walk,
        fault: Fault,
        control: &Control,
    ) -> Result<bool, Stop> {
        if !fault.is_certain && walk.entry > 0 {
            let earlier = self.true_entry(walk.entry - 1, control)?;
            let (container, earlier) = (&self.stream.container, self.stream.map.start(earlier));
            let suspects = self.stream.map.entries[walk.entry].packet..=fault.packet;
            if !recurs(container, earlier, suspects, &mut self.fetcher, control)? {
                return Ok(false);
            }
        }
        walk.first_fault = Some(Fault {
            is_certain: true,
            ..fault
        });
        control.note_fallback(Fallback::DamagedGroup);
        Ok(true)
    }

    fn get_alone(&mut self, frame: usize, control: &Control) -> Result<Option<Shown>, Stop> {
        let run = runs_for(&self.stream.map, &[frame]).remove(0);
        self.begin(run, None, 1, control)?;
        match self.next_fast(frame, control) {
            Err(Stop::Doubt(_)) => Ok(None),
            outcome => outcome,
        }
    }
}

impl Drop for Ladder {
    fn drop(&mut self) {
        if let Some(idle) = self.idle.take().filter(|_| self.stream.allocator.is_none()) {
            idle::put(idle);
        }
    }
}

impl Packets {
    pub(super) fn prunes(&self, run: &Run) -> bool {
        self.container.codec.traits().prunes && !run.is_dense()
    }

    /// Decodes around lost frames until the nearest ones with a picture are known, so that a
    /// request need be repeated only once.
    pub(crate) fn look_around(
        self: &Arc<Self>,
        frames: &[usize],
        control: &Control,
    ) -> Result<(), Stop> {
        let (map, mut ladder) = (&self.map, Ladder::new(self));
        let (mut has_picture, mut frames) = (BTreeMap::new(), frames.to_vec());
        frames.sort_unstable();
        for &frame in &frames {
            // From its entry point on, and then group by group backwards until a picture is met.
            let mut end = map.frames.len();
            let mut unsettled = Some(frame).filter(|frame| !has_picture.contains_key(frame));
            while let Some(last) = unsettled {
                let entry = ladder.true_entry(map.entry_for(last), control)?;
                let start = map.entries[entry].frame as usize;
                unsettled = start.checked_sub(1);
                for near in start..end {
                    let is_shown = match has_picture.get(&near) {
                        Some(&known) => known,
                        None => {
                            !self.is_lost(near)
                                && ladder.walk_to(near, control, &mut drop)?.is_some()
                        }
                    };
                    has_picture.insert(near, is_shown);
                    match is_shown {
                        true if near > frame => break,
                        true => unsettled = None,
                        false => {}
                    }
                }
                end = start;
            }
        }
        // Otherwise a source that changes between reads could have a request repeated for ever.
        has_picture.extend(frames.into_iter().map(|frame| (frame, false)));
        let lost = has_picture.iter().filter(|(_, is_shown)| !**is_shown);
        self.lost.rcu(|known| {
            known
                .iter()
                .chain(lost.clone().map(|(frame, _)| frame))
                .copied()
                .collect::<BTreeSet<_>>()
        });
        Ok(())
    }
}
