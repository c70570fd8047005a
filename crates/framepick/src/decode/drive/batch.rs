//! Decodes a whole request, its runs side by side.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use framepick_bitstream::Verdict;

use super::queue::RunQueue;
use crate::container::Access;
use crate::control::{Control, Stage, lock};
use crate::decode::approximate::Seeker;
use crate::decode::ladder::Pruned;
use crate::decode::prune::prune;
use crate::decode::{Engine, Ladder, Packets, Route, Shown, Stop};
use crate::error::Result;
use crate::plan::{Load, Phase, Run, runs_for, schedule};
use crate::threads::{ThreadCap, run_lanes};

/// Up to this many runs for each thread, and these bytes in all, are pruned before they are
/// scheduled. More even out by themselves.
const FEW_RUNS: usize = 8;
const FEW_BYTES: u64 = 32 << 20;
/// With this many runs for each lane the order hardly matters for balance, and the file's own
/// order reads best.
const PLENTY_OF_RUNS: usize = 48;

/// Gives `accept` each of the `wanted` frames once, from any thread and in any order. They are
/// ascending and distinct, and none is lost.
pub(crate) fn decode_all(
    engine: &Engine,
    wanted: &[usize],
    threads: ThreadCap,
    control: &Control,
    accept: &(dyn Fn(Shown) -> Result<()> + Sync),
) -> Result<(), Stop> {
    if wanted.is_empty() {
        return Ok(());
    }
    let (done, total) = (AtomicU64::new(0), wanted.len() as u64);
    let report = || control.progress(Stage::Decoding, done.load(Relaxed).min(total - 1), total);
    let accept = |shown| {
        accept(shown)?;
        done.fetch_add(1, Relaxed);
        report();
        Ok(())
    };
    let lease = threads.lease();
    match &engine.route {
        Route::ByTime => {
            let shares: Vec<_> = wanted
                .chunks(wanted.len().div_ceil(lease.threads))
                .collect();
            run_lanes(shares.len(), control, report, |lane| {
                let mut seeker = Seeker::new(engine);
                shares[lane]
                    .iter()
                    .try_for_each(|&frame| accept(seeker.get(frame, control)?))
            })?;
        }
        Route::ByPacket(stream) => {
            decode_runs(stream, wanted, lease.threads, control, &report, &accept)?
        }
    }
    control.progress(Stage::Decoding, total, total);
    Ok(())
}

/// A run, and how far it has come.
struct RunState {
    run: usize,
    ladder: Option<Box<Ladder>>,
    /// Of its wanted frames.
    done: usize,
}

impl RunState {
    fn new(run: usize) -> Self {
        Self {
            run,
            ladder: None,
            done: 0,
        }
    }
}

fn decode_runs(
    stream: &Arc<Packets>,
    wanted: &[usize],
    threads: usize,
    control: &Control,
    waiting: &dyn Fn(),
    accept: &(dyn Fn(Shown) -> Result<()> + Sync),
) -> Result<(), Stop> {
    let runs = runs_for(&stream.map, wanted);
    let is_pruned_first = stream.prunes_first(&runs, threads);
    let prune_first = |run: &Run| {
        let pruned = (is_pruned_first && stream.prunes(run)).then(|| {
            let mut fetcher = stream.fetcher();
            fetcher.restart(true);
            let verdicts = prune(stream, run, &mut fetcher, control);
            Pruned { fetcher, verdicts }
        });
        let verdicts = pruned
            .as_ref()
            .and_then(|pruned| pruned.verdicts.as_deref().ok());
        (stream.load(run, verdicts), Mutex::new(pruned))
    };
    let (loads, pruned): (Vec<_>, Vec<_>) = runs.iter().map(prune_first).unzip();
    let phases = stream.schedule(&loads, threads);
    let in_order = phases.iter().flat_map(|phase| &phase.runs);
    let _fetching = stream.prefetch(in_order.map(|&run| &runs[run]), control);
    let lost = Mutex::new(Vec::new());
    for phase in &phases {
        let (first, later) = phase.runs.split_at(phase.lanes.len());
        let trades = phase.has_waiting_runs() && !stream.is_forward_only();
        let queue = RunQueue::new(
            later
                .iter()
                .map(|&run| (loads[run].cost, RunState::new(run))),
            if trades { first.len() } else { 0 },
        );
        let work = |lane: usize| {
            let (mut held, mut spare) = (Some(RunState::new(first[lane])), None);
            while let Some(state) = &mut held {
                let run = &runs[state.run];
                let ladder = match &mut state.ladder {
                    Some(ladder) => ladder,
                    unbegun => {
                        let mut ladder = spare
                            .take()
                            .unwrap_or_else(|| Box::new(Ladder::new(stream)));
                        let pruned = lock(&pruned[state.run]).take();
                        ladder.begin(run.clone(), pruned, phase.lanes[lane], control)?;
                        unbegun.insert(ladder)
                    }
                };
                if let Some(share) = ladder.advance(control)? {
                    queue.trade(share * loads[state.run].cost, state);
                    continue;
                }
                match ladder.get(run.wanted[state.done], control) {
                    Err(Stop::Lost(frames)) => lock(&lost).extend(frames),
                    shown => accept(shown?)?,
                }
                state.done += 1;
                if state.done == run.wanted.len() {
                    (spare, held) = (state.ladder.take(), queue.take());
                }
            }
            Ok(())
        };
        run_lanes(phase.lanes.len(), control, waiting, |lane| {
            work(lane).inspect_err(|_: &Stop| queue.abandon())
        })?;
    }
    match std::mem::take(&mut *lock(&lost)) {
        lost if lost.is_empty() => Ok(()),
        lost => Err(Stop::Lost(lost)),
    }
}

impl Packets {
    /// Whether to read all the runs' headers before sharing the threads out.
    pub(crate) fn prunes_first(&self, runs: &[Run], threads: usize) -> bool {
        let bytes = || {
            runs.iter()
                .flat_map(|run| self.map.packets.byte_ranges(run.packets.clone()))
        };
        threads > 1
            && (2..=FEW_RUNS * threads).contains(&runs.len())
            && self.map.packets.access == Access::Direct
            && !self.container.bytes.is_remote()
            && bytes().map(|range| range.end - range.start).sum::<u64>() <= FEW_BYTES
    }

    pub(crate) fn load(&self, run: &Run, verdicts: Option<&[Verdict]>) -> Load {
        run.load(&self.map, self.table.description.pixels(), verdicts)
    }

    /// Whether its demuxer can only go back by starting again.
    fn is_forward_only(&self) -> bool {
        self.map.packets.access == Access::Demuxed && !self.container.can_enter_anywhere()
    }

    pub(crate) fn schedule(&self, loads: &[Load], threads: usize) -> Vec<Phase> {
        let mut phases = schedule(loads, threads);
        for phase in &mut phases {
            let wide = phase.lanes.iter().filter(|&&threads| threads > 1).count();
            if self.is_forward_only() || phase.runs.len() > PLENTY_OF_RUNS * phase.lanes.len() {
                phase.runs[wide..].sort_unstable();
            }
        }
        phases
    }

    /// Starts downloading runs in the order given, for as long as the result is kept.
    pub(crate) fn prefetch<'a>(
        &self,
        runs: impl Iterator<Item = &'a Run>,
        control: &Control,
    ) -> Option<Box<dyn Send>> {
        if !self.container.bytes.is_remote() {
            return None;
        }
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for range in runs.flat_map(|run| self.map.packets.byte_ranges(run.packets.clone())) {
            let range = range.start..range.end.min(self.container.bytes.len());
            match ranges.last_mut() {
                Some(last)
                    if range
                        .start
                        .checked_sub(last.end)
                        .is_some_and(|gap| gap <= 16 << 10) =>
                {
                    last.end = range.end
                }
                _ => ranges.push(range),
            }
        }
        self.container.bytes.prefetch(ranges, control)
    }
}
