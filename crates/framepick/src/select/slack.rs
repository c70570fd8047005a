//! Moves frames and clips to where they are cheapest to decode.

use std::iter::successors;
use std::ops::Range;

use super::SAME_TIME;
use super::footage::{Footage, LONGEST_REORDERING};
use crate::error::{Error, Result};

/// Groups hardly differ in what their first frames cost, so a vast slack need not visit them all.
const GROUPS_TRIED: usize = 32;

/// Moves each start by up to `slack` seconds within `allowed`, where `frames_from` gives the frames
/// wanted from a start. Each in turn takes the place that adds the fewest pictures to those planned
/// so far; of equals, a keyframe or else the nearest. The starts are distinct and ascending, and
/// stay so.
pub(super) fn cheapen<I: Iterator<Item = usize>>(
    footage: &dyn Footage,
    starts: &mut [usize],
    allowed: &Range<usize>,
    slack: f64,
    frames_from: impl Fn(usize) -> I,
) {
    let timeline = footage.timeline();
    if timeline.is_guessed {
        // Only the frame itself is sure to lie within the slack.
        return;
    }
    let (mut lowest, mut planned_end) = (allowed.start, 0);
    for at in 0..starts.len() {
        let (target, time) = (starts[at], timeline.time(starts[at]));
        let first = timeline.count_before(time - slack - SAME_TIME).max(lowest);
        // Stopping short of the next target leaves it a place of its own.
        let end = timeline
            .count_before(time + slack + SAME_TIME)
            .min(*starts.get(at + 1).unwrap_or(&usize::MAX))
            .min(allowed.end.max(target + 1));
        let cost = |start| added(footage, frames_from(start), planned_end);
        starts[at] = candidates(footage, target, first..end)
            .filter(|&start| !frames_from(start).any(|frame| footage.is_lost(frame)))
            .min_by_key(|&start| {
                let is_inside = footage.group_start(start) != start;
                (cost(start).0, is_inside, start.abs_diff(target), start)
            })
            .unwrap_or(target);
        (lowest, planned_end) = (starts[at] + 1, cost(starts[at]).1);
    }
}

/// The target, and the earliest frames within reach in each group near it. Any later one needs
/// the pictures of those and more.
fn candidates(
    footage: &dyn Footage,
    target: usize,
    reach: Range<usize>,
) -> impl Iterator<Item = usize> {
    let Range { start, end } = reach;
    let earliest = move |frame| footage.group_start(frame).max(start);
    let before = successors(Some(earliest(target)), move |&first| {
        (first > start).then(|| earliest(first - 1))
    });
    let after = (target + 1..end).filter(|&frame| footage.group_start(frame) == frame);
    before
        .take(GROUPS_TRIED)
        .chain(after.take(GROUPS_TRIED))
        .flat_map(move |first| (first..end).take(LONGEST_REORDERING))
        .chain([target])
}

/// The pictures that `frames` add to a plan that ends before packet `planned_end`, and its new end.
fn added(
    footage: &dyn Footage,
    frames: impl Iterator<Item = usize>,
    mut planned_end: usize,
) -> (usize, usize) {
    let mut pictures = 0;
    for frame in frames {
        let packets = footage.packets_for(frame);
        let unplanned = packets.start.max(planned_end)..packets.end;
        pictures += unplanned
            .filter(|&packet| !footage.looks_disposable(packet))
            .count();
        pictures += usize::from(footage.looks_disposable(packets.end - 1));
        planned_end = planned_end.max(packets.end);
    }
    (pictures, planned_end)
}

pub(super) fn check(slack: f64) -> Result<()> {
    if slack.is_nan() || slack < 0.0 {
        return Err(Error::invalid("slack must be 0 seconds or more"));
    }
    Ok(())
}
