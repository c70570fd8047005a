//! The plan for a request, as callers see it.

use std::ops::Range;
use std::sync::Arc;

use framepick_bitstream::{Keep, Verdict};

use super::Video;
use super::read::distinct;
use crate::control::Control;
use crate::decode::{Engine, Pruned, Stop, note_doubt};
use crate::error::{Error, Result};
use crate::plan::{self, most_useful_threads, runs_for};
use crate::select::Selection;

/// What reading a selection will take.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// The frames in the video.
    pub num_frames: usize,
    /// The distinct frames wanted, ascending.
    pub wanted: Vec<usize>,
    /// The video's keyframes.
    pub keyframes: Vec<usize>,
    /// The stretches to decode, in storage order.
    pub runs: Vec<Run>,
    /// The pictures to decode. It equals [`Stats::pictures_decoded`](crate::Stats) when nothing
    /// falls back.
    pub pictures: u64,
    /// The bytes to read.
    pub bytes: u64,
    /// The packets that a serial decode takes to reach the last wanted frame.
    pub serial_pictures: u64,
    /// The fallbacks that the headers already show to be needed.
    pub fallbacks: Vec<String>,
}

/// Consecutive packets from an entry point on, for one decoder.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// The packets, numbered in storage order.
    pub packets: Range<usize>,
    /// The wanted frames among them.
    pub wanted: Vec<usize>,
    /// The frames whose packets are decoded, in whole or in part.
    pub decoded: Vec<usize>,
    /// The frames whose packets are left out.
    pub skipped: Vec<usize>,
    /// The pictures to decode.
    pub pictures: u64,
    /// The bytes to read.
    pub bytes: u64,
    /// The threads of its decoder.
    pub threads: usize,
}

impl Video {
    /// Plans a read. It reads the headers of the groups concerned, and decodes nothing.
    pub fn plan(&self, selection: &Selection) -> Result<Plan> {
        let (plan, stats) = self.call(|engine, control| {
            if engine.is_estimated() {
                return Err(Error::invalid(
                    "an estimated index has no packets to plan with; use exact seeking",
                )
                .into());
            }
            let (table, wanted) = (&engine.table, distinct(&self.wanted(engine, selection)?));
            let planned = runs_for(table, &wanted);
            let mut fetcher = engine.fetcher();
            let _fetching = engine.prefetch(planned.iter(), control);
            let mut runs = Vec::new();
            for run in &planned {
                let pruned = engine.fast_start(run.entry).map_err(Stop::Doubt);
                let verdicts = match pruned.and_then(|inspector| {
                    Pruned::new(engine, run, inspector, &mut fetcher, control)
                }) {
                    Ok(pruned) => pruned.verdicts,
                    Err(stop) => unpruned(stop, run, control)?,
                };
                runs.push(report(engine, run, &verdicts));
            }
            for phase in engine.schedule(&planned, self.threads.most) {
                for (&run, &threads) in phase.runs.iter().zip(&phase.lanes) {
                    runs[run].threads = threads.min(most_useful_threads(planned[run].len()));
                }
            }
            Ok(Plan {
                num_frames: table.len(),
                keyframes: table.keyframes(),
                pictures: runs.iter().map(|run| run.pictures).sum(),
                bytes: runs.iter().map(|run| run.bytes).sum(),
                serial_pictures: runs
                    .iter()
                    .map(|run| run.packets.end as u64)
                    .max()
                    .unwrap_or(0),
                wanted,
                runs,
                fallbacks: Vec::new(),
            })
        })?;
        Ok(Plan {
            fallbacks: stats.fallbacks,
            ..plan
        })
    }
}

fn unpruned(stop: Stop, run: &plan::Run, control: &Control) -> Result<Vec<Verdict>, Stop> {
    let Stop::Doubt(reason) = stop else {
        return Err(stop);
    };
    note_doubt(&reason, control);
    Ok(vec![
        Verdict {
            keep: Keep::All,
            pictures: 1,
            shows_frame: true
        };
        run.len()
    ])
}

fn report(engine: &Arc<Engine>, run: &plan::Run, verdicts: &[Verdict]) -> Run {
    let frames = |is_decoded: bool| {
        let packets = run
            .each_packet()
            .zip(verdicts)
            .filter(|(_, verdict)| (verdict.keep != Keep::Nothing) == is_decoded);
        distinct(
            &packets
                .flat_map(|(packet, _)| engine.table.frames_of(packet))
                .collect::<Vec<_>>(),
        )
    };
    Run {
        packets: run.packets.start.at()..run.packets.end.at(),
        wanted: run.wanted.clone(),
        decoded: frames(true),
        skipped: frames(false),
        pictures: verdicts
            .iter()
            .map(|verdict| u64::from(verdict.pictures))
            .sum(),
        bytes: engine
            .table
            .packets
            .byte_ranges(run.packets.clone())
            .iter()
            .map(|range| {
                range
                    .end
                    .min(engine.container.bytes.len())
                    .saturating_sub(range.start)
            })
            .sum(),
        threads: 1,
    }
}
