//! Moves sampled frames to cheaper neighbours.

use std::ops::Range;

use super::SAME_TIME;
use crate::index::Table;

/// `frames` are distinct and ascending, and stay so. Each in turn takes the frame within reach that
/// adds the fewest packets to those planned so far; of equals, the nearest.
pub(super) fn cheapen(table: &Table, frames: &mut [usize], range: &Range<usize>, slack: f64) {
    let timeline = &table.timeline;
    // An estimate has no packets, so there frames stand in for them.
    let span = |frame: usize| {
        let entry = table.entries[table.entry_for(frame)];
        if table.frames.is_empty() {
            entry.frame..frame as u32 + 1
        } else {
            entry.packet.0..table.end_of(frame).0
        }
    };
    let (mut lowest, mut planned_end) = (range.start, 0);
    for at in 0..frames.len() {
        let (target, time) = (frames[at], timeline.time(frames[at]));
        let first = timeline.count_before(time - slack - SAME_TIME).max(lowest);
        // Stopping short of the next target leaves it a frame of its own.
        let end = timeline
            .count_before(time + slack + SAME_TIME)
            .min(*frames.get(at + 1).unwrap_or(&range.end));
        let cost = |&frame: &usize| {
            let packets = span(frame);
            (
                packets.end.saturating_sub(packets.start.max(planned_end)),
                frame.abs_diff(target),
            )
        };
        frames[at] = (first..end)
            .filter(|&frame| !table.is_lost(frame))
            .min_by_key(cost)
            .unwrap_or(target);
        lowest = frames[at] + 1;
        planned_end = planned_end.max(span(frames[at]).end);
    }
}
