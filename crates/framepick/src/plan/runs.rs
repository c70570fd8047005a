//! Groups the wanted frames into runs that share no packet.

use std::ops::Range;

use framepick_bitstream::{Keep, Verdict};

use super::Load;
use crate::container::PacketNo;
use crate::index::Map;

// Rough nanoseconds, measured on H.264. Only their proportions matter.
const COST_PER_BYTE: f64 = 40.0;
const COST_PER_PIXEL: f64 = 0.4;
const CONVERSION_PER_PIXEL: f64 = 0.3;

/// Consecutive packets from an entry point on, for one decoder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub entry: usize,
    pub packets: Range<PacketNo>,
    /// Ascending.
    pub wanted: Vec<usize>,
}

/// `wanted` is ascending and distinct. A new run starts wherever that repeats no packet.
pub(crate) fn runs_for(map: &Map, wanted: &[usize]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for &frame in wanted {
        let entry = map.entry_for(frame);
        let packets = map.entries[entry].packet..map.end_of(frame);
        match runs.last_mut() {
            Some(run) if run.entry <= entry && packets.start < run.packets.end => {
                run.packets.end = run.packets.end.max(packets.end);
                run.wanted.push(frame);
            }
            _ => runs.push(Run {
                entry,
                packets,
                wanted: vec![frame],
            }),
        }
    }
    runs
}

impl Run {
    pub(crate) fn len(&self) -> usize {
        self.packets.end.at() - self.packets.start.at()
    }

    pub(crate) fn each_packet(&self) -> impl Iterator<Item = PacketNo> + use<> {
        self.packets.start.until(self.packets.end)
    }

    /// Whether so nearly all of it is wanted that reading its headers first would not pay.
    pub(crate) fn is_dense(&self) -> bool {
        self.len().saturating_sub(self.wanted.len()) <= self.len() / 1000 * 20
    }

    /// For pictures of this many pixels. Without verdicts, nothing is left out.
    pub(crate) fn load(&self, map: &Map, pixels: usize, verdicts: Option<&[Verdict]>) -> Load {
        let (mut bytes, mut pictures) = (0, 0);
        for (at, packet) in self.each_packet().enumerate() {
            let verdict = verdicts.and_then(|verdicts| verdicts.get(at));
            pictures += verdict.map_or(1, |verdict| verdict.pictures.into());
            bytes += match verdict.map_or(&Keep::All, |verdict| &verdict.keep) {
                Keep::All => map.packets.records[packet.at()].size as usize,
                Keep::Nothing => 0,
                Keep::Parts(parts) => parts.iter().map(Range::len).sum(),
            };
        }
        let per_pixel =
            pictures as f64 * COST_PER_PIXEL + self.wanted.len() as f64 * CONVERSION_PER_PIXEL;
        Load {
            cost: bytes as f64 * COST_PER_BYTE + pixels as f64 * per_pixel,
            packets: pictures.max(1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::testing::map;

    fn spans(map: &Map, wanted: &[usize]) -> Vec<(u32, u32)> {
        runs_for(map, wanted)
            .iter()
            .map(|run| (run.packets.start.0, run.packets.end.0))
            .collect()
    }

    #[test]
    fn frames_of_one_group_share_a_run_that_ends_at_the_last() {
        assert_eq!(
            spans(&map(100, 30), &[3, 10, 30, 95]),
            [(0, 11), (30, 31), (90, 96)]
        );
    }

    #[test]
    fn a_leading_picture_starts_at_the_previous_entry_and_joins_the_groups() {
        let mut open = map(20, 10);
        open.frames.swap(9, 10);
        open.entries[1].packet = PacketNo(9);
        assert_eq!(spans(&open, &[9]), [(0, 11)]);
        assert_eq!(spans(&open, &[8, 12]), [(0, 9), (9, 13)]);
        assert_eq!(spans(&open, &[9, 12]), [(0, 13)]);
    }
}
