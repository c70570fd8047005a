//! The plan for a request, as callers see it.

use std::ops::Range;

use framepick_bitstream::{Keep, Verdict};

use super::Video;
use super::read::distinct;
use crate::container::PacketNo;
use crate::decode::{Packets, Route, forecast};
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
    /// The pictures to decode. It equals [`Stats::pictures_decoded`](crate::Stats), unless
    /// decoding finds damage that the headers do not show, or the read is part of a loop that
    /// steps.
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
            let Route::ByPacket(stream) = &engine.route else {
                return Err(Error::invalid(
                    "an estimated index has no packets to plan with; use exact seeking",
                )
                .into());
            };
            let (table, wanted) = (&engine.table, distinct(&self.wanted(engine, selection)?));
            let planned = runs_for(&stream.map, &wanted);
            let mut fetcher = stream.fetcher();
            let _fetching = stream.prefetch(planned.iter(), control);
            let is_pruned_first = stream.prunes_first(&planned, self.threads.most);
            let (mut runs, mut loads) = (Vec::new(), Vec::new());
            for run in &planned {
                let verdicts = forecast(stream, run, &mut fetcher, control)?;
                loads.push(stream.load(run, is_pruned_first.then_some(&verdicts)));
                runs.push(report(stream, run, &verdicts));
            }
            for phase in stream.schedule(&loads, self.threads.most) {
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
