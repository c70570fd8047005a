//! Groups the wanted frames into runs that share no packet.

use std::ops::Range;

use super::Load;
use crate::container::PacketNo;
use crate::index::Table;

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
pub(crate) fn runs_for(table: &Table, wanted: &[usize]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for &frame in wanted {
        let entry = table.entry_for(frame);
        let packets = table.entries[entry].packet..table.end_of(frame);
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

    pub(crate) fn load(&self, table: &Table) -> Load {
        let records = &table.packets.records[self.packets.start.at()..self.packets.end.at()];
        let bytes: f64 = records.iter().map(|record| f64::from(record.size)).sum();
        let pixels = f64::from(table.description.width) * f64::from(table.description.height);
        let per_pixel =
            self.len() as f64 * COST_PER_PIXEL + self.wanted.len() as f64 * CONVERSION_PER_PIXEL;
        Load {
            cost: bytes * COST_PER_BYTE + pixels * per_pixel,
            packets: self.len(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::testing::{contents, table};

    fn spans(table: &Table, wanted: &[usize]) -> Vec<(u32, u32)> {
        runs_for(table, wanted)
            .iter()
            .map(|run| (run.packets.start.0, run.packets.end.0))
            .collect()
    }

    #[test]
    fn frames_of_one_group_share_a_run_that_ends_at_the_last() {
        assert_eq!(
            spans(&table(contents(100, 30)), &[3, 10, 30, 95]),
            [(0, 11), (30, 31), (90, 96)]
        );
    }

    #[test]
    fn a_leading_picture_starts_at_the_previous_entry_and_joins_the_groups() {
        let mut open = contents(20, 10);
        open.frames.swap(9, 10);
        open.entries[1].packet = PacketNo(9);
        let open = table(open);
        assert_eq!(spans(&open, &[9]), [(0, 11)]);
        assert_eq!(spans(&open, &[8, 12]), [(0, 9), (9, 13)]);
        assert_eq!(spans(&open, &[9, 12]), [(0, 13)]);
    }
}
