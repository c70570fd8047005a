//! The frame that each rule gives for a time.

use super::SAME_TIME;
use crate::index::Timeline;

pub(super) fn displayed(timeline: &Timeline, time: f64) -> usize {
    timeline.count_before(time + SAME_TIME).saturating_sub(1)
}

pub(super) fn next(timeline: &Timeline, time: f64) -> usize {
    timeline
        .count_before(time - SAME_TIME)
        .min(timeline.ticks.len() - 1)
}

pub(super) fn nearest(timeline: &Timeline, time: f64) -> usize {
    let after = next(timeline, time);
    let before = after.saturating_sub(1);
    let distance = |frame| (timeline.time(frame) - time).abs();
    if distance(after) < distance(before) {
        after
    } else {
        before
    }
}
