//! The plan for a request, as callers see it.

use std::ops::Range;
use std::sync::Arc;

use framepick_bitstream::{Keep, Verdict};

use super::read::distinct;
use super::state::{Call, File};
use crate::container::PacketNo;
use crate::decode::{Engine, Packets, Route, forecast};
use crate::error::{Error, Result};
use crate::fallback::Fallback;
use crate::plan::{self, most_useful_threads, runs_for};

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
    /// The pictures to decode. It equals [`Stats::pictures_decoded`](crate::Stats), unless
    /// decoding finds damage that the headers do not show, or the read is part of a loop that
    /// steps.
    pub pictures: u64,
    /// The bytes to read.
    pub bytes: u64,
    /// The packets that a serial decode takes to reach the last wanted frame.
    pub serial_pictures: u64,
    /// The fallbacks that the headers already show to be needed.
    pub fallbacks: Vec<Fallback>,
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

impl File {
    /// The runs for these frames. It reads the headers of their groups, and decodes nothing.
    pub(crate) fn plan(&self, frames: &[usize], call: Call) -> Result<Vec<Run>> {
        let (threads, control) = (call.threads.most, call.control);
        self.retrying(call, |engine| {
            let stream = planned_by(engine)?;
            let planned = runs_for(&stream.map, &distinct(&self.with_pictures(engine, frames)?));
            let mut fetcher = stream.fetcher();
            let _fetching = stream.prefetch(planned.iter(), control);
            let is_pruned_first = stream.prunes_first(&planned, threads);
            let (mut runs, mut loads) = (Vec::new(), Vec::new());
            for run in &planned {
                let verdicts = forecast(stream, run, &mut fetcher, control)?;
                loads.push(stream.load(run, is_pruned_first.then_some(&verdicts)));
                let mut reported = report(stream, run, &verdicts);
                if let Some(&frame) = run.wanted.iter().find(|&&frame| stream.awaits_test(frame)) {
                    let again = &runs_for(&stream.map, &[frame])[0];
                    let again = report(
                        stream,
                        again,
                        &forecast(stream, again, &mut fetcher, control)?,
                    );
                    reported.pictures += again.pictures;
                    reported.bytes += again.bytes;
                }
                runs.push(reported);
            }
            for phase in stream.schedule(&loads, threads) {
                for (&run, &threads) in phase.runs.iter().zip(&phase.lanes) {
                    runs[run].threads = threads.min(most_useful_threads(planned[run].len()));
                }
            }
            Ok(runs)
        })
    }

    /// The first wanted frame of each run, with the run's cost in rough nanoseconds.
    pub(crate) fn run_costs(&self, frames: &[usize]) -> Result<Vec<(usize, f64)>> {
        let engine = self.engine();
        let stream = planned_by(&engine)?;
        let runs = runs_for(&stream.map, &distinct(frames)).into_iter();
        Ok(Vec::from_iter(
            runs.map(|run| (run.wanted[0], stream.load(&run, None).cost)),
        ))
    }
}

fn planned_by(engine: &Engine) -> Result<&Arc<Packets>> {
    match &engine.route {
        Route::ByPacket(stream) => Ok(stream),
        Route::ByTime => Err(Error::invalid(
            "an estimated index has no packets to plan with; use exact seeking",
        )),
    }
}

fn report(stream: &Packets, run: &plan::Run, verdicts: &[Verdict]) -> Run {
    let packets = run.packets.start..PacketNo::new(run.packets.start.at() + verdicts.len());
    let frames = |is_decoded: bool| {
        let all = packets.start.until(packets.end).zip(verdicts);
        let chosen = all.filter(|(_, verdict)| (verdict.keep != Keep::Nothing) == is_decoded);
        distinct(
            &chosen
                .flat_map(|(packet, _)| stream.map.frames_of(packet))
                .collect::<Vec<_>>(),
        )
    };
    Run {
        packets: packets.start.at()..packets.end.at(),
        wanted: run.wanted.clone(),
        decoded: frames(true),
        skipped: frames(false),
        pictures: verdicts
            .iter()
            .map(|verdict| u64::from(verdict.pictures))
            .sum(),
        bytes: stream
            .map
            .packets
            .byte_ranges(packets)
            .iter()
            .map(|range| {
                range
                    .end
                    .min(stream.container.bytes.len())
                    .saturating_sub(range.start)
            })
            .sum(),
        threads: 1,
    }
}
