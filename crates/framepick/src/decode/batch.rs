//! Decodes a whole request, its runs side by side.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::approximate::Seeker;
use super::fast::FastRun;
use super::{Engine, Shown, Stop, Walker};
use crate::container::Access;
use crate::control::{Control, Stage, lock};
use crate::error::Result;
use crate::plan::{Phase, Run, runs_for, schedule};
use crate::threads::{ThreadCap, run_lanes};

/// With this many runs for each lane the order hardly matters for balance, and the file's own
/// order reads best.
const PLENTY_OF_RUNS: usize = 48;

/// Gives `accept` each of the `wanted` frames once, from any thread and in any order. They are
/// ascending and distinct, and none is lost.
pub(crate) fn decode_all(
    engine: &Arc<Engine>,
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
    if engine.is_estimated() {
        let shares: Vec<_> = wanted
            .chunks(wanted.len().div_ceil(lease.threads))
            .collect();
        run_lanes(shares.len(), control, report, |lane| {
            let mut seeker = Seeker::new(engine);
            shares[lane]
                .iter()
                .try_for_each(|&frame| accept(seeker.get(frame, control)?))
        })?;
    } else {
        let mut doubted = decode_fast(
            engine,
            &runs_for(&engine.table, wanted),
            lease.threads,
            control,
            &report,
            &accept,
        )?;
        // One walker for all, so that heavy damage costs about one serial pass and not one a run.
        doubted.sort_unstable();
        let mut walker = Walker::new(engine);
        doubted
            .into_iter()
            .try_for_each(|frame| accept(walker.get(frame, control, drop)?))?;
    }
    control.progress(Stage::Decoding, total, total);
    Ok(())
}

/// Returns the frames that fast runs could not be sure of.
fn decode_fast(
    engine: &Arc<Engine>,
    runs: &[Run],
    threads: usize,
    control: &Control,
    waiting: &dyn Fn(),
    accept: &(dyn Fn(Shown) -> Result<(), Stop> + Sync),
) -> Result<Vec<usize>, Stop> {
    let phases = engine.schedule(runs, threads);
    let _fetching = engine.prefetch(
        phases
            .iter()
            .flat_map(|phase| &phase.runs)
            .map(|&run| &runs[run]),
        control,
    );
    let doubted = Mutex::new(Vec::new());
    for phase in &phases {
        let next = AtomicUsize::new(phase.lanes.len());
        run_lanes(
            phase.lanes.len(),
            control,
            waiting,
            |lane| -> Result<(), Stop> {
                let mut fetcher = engine.fetcher();
                let mut at = lane;
                while let Some(&run) = phase.runs.get(at) {
                    let missing = FastRun::deliver(
                        engine,
                        &runs[run],
                        phase.lanes[lane],
                        &mut fetcher,
                        control,
                        accept,
                    );
                    let missing = missing.inspect_err(|_| next.store(phase.runs.len(), Relaxed))?;
                    lock(&doubted).extend(missing);
                    at = next.fetch_add(1, Relaxed);
                }
                Ok(())
            },
        )?;
    }
    Ok(std::mem::take(&mut lock(&doubted)))
}

impl Engine {
    pub(crate) fn schedule(&self, runs: &[Run], threads: usize) -> Vec<Phase> {
        let loads: Vec<_> = runs.iter().map(|run| run.load(&self.table)).collect();
        let mut phases = schedule(&loads, threads);
        // Such a demuxer can only go back by starting again.
        let is_forward_only =
            self.table.packets.access == Access::Demuxed && !self.container.scatters_packets();
        for phase in &mut phases {
            let wide = phase.lanes.iter().filter(|&&threads| threads > 1).count();
            if is_forward_only || phase.runs.len() > PLENTY_OF_RUNS * phase.lanes.len() {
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
        for range in runs.flat_map(|run| self.table.packets.byte_ranges(run.packets.clone())) {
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
