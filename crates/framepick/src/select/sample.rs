//! Evenly spread frames.

use std::ops::Range;

use super::footage::Footage;
use super::rounding::snap;
use super::{SAME_TIME, check_made_count, lookup, slack};
use crate::error::{Error, ErrorKind, Result};
use crate::request::{Limits, Sample, Spread};

impl Sample {
    pub(super) fn resolve(&self, footage: &dyn Footage, limits: &Limits) -> Result<Vec<usize>> {
        self.check()?;
        if matches!(self.spread, Spread::Fps(_))
            || self.start > Some(0.0)
            || self.end.is_some_and(f64::is_finite)
        {
            footage.timeline().check_rate()?;
        }
        check_made_count(self.min_frames, footage.len(), limits)?;
        let (timeline, range) = (footage.timeline(), self.range(footage)?);
        let clamp = |count: usize| {
            count.clamp(
                self.min_frames.max(1),
                self.max_frames.unwrap_or(usize::MAX),
            )
        };
        let by_number = |count: usize| spread(&range, clamp(count).min(range.len()));
        let mut frames = match self.spread {
            Spread::Count(count) => by_number(count),
            Spread::Fps(fps) => {
                let seconds = timeline.time(range.end - 1) + timeline.duration(range.end - 1)
                    - timeline.time(range.start);
                let frames =
                    spread_in_time(footage, &range, clamp((seconds * fps).round() as usize));
                if frames.len() < self.min_frames {
                    by_number(0)
                } else {
                    frames
                }
            }
            Spread::Keyframes => {
                let keyframes = keyframes_for(footage, &range);
                spread(
                    &(0..keyframes.len()),
                    clamp(keyframes.len()).min(keyframes.len()),
                )
                .into_iter()
                .map(|at| keyframes[at])
                .collect()
            }
        };
        if self.keyframes_only {
            let keyframes = keyframes_for(footage, &range);
            frames
                .iter_mut()
                .for_each(|frame| *frame = nearest(&keyframes, *frame));
            frames.dedup();
        } else if self.slack > 0.0 {
            slack::cheapen(footage, &mut frames, &range, self.slack, std::iter::once);
        }
        if frames.len() < self.min_frames {
            frames = spread(&(0..frames.len()), self.min_frames)
                .into_iter()
                .map(|at| frames[at])
                .collect();
        }
        Ok(frames)
    }

    fn check(&self) -> Result<()> {
        let problem = match self.spread {
            Spread::Count(0) => "count must be at least 1",
            Spread::Fps(fps) if !fps.is_finite() || fps <= 0.0 => "fps must be above 0",
            _ if self
                .max_frames
                .is_some_and(|most| most < self.min_frames.max(1)) =>
            {
                "max_frames must be at least 1 and at least min_frames"
            }
            _ if [self.start, self.end]
                .iter()
                .flatten()
                .any(|time| time.is_nan() || *time < 0.0) =>
            {
                "start and end must be 0 seconds or more"
            }
            _ if self.end.is_some_and(|end| end <= self.start.unwrap_or(0.0)) => {
                "end must come after start"
            }
            _ => return slack::check(self.slack),
        };
        Err(Error::invalid(problem))
    }

    /// The frames that begin in `[start, end)`, or else the one on screen then.
    fn range(&self, footage: &dyn Footage) -> Result<Range<usize>> {
        let (timeline, snapped) = (footage.timeline(), |time| snap(footage, time, self.epsilon));
        let (start, duration) = (
            self.start.map_or(0.0, snapped),
            timeline.seconds(timeline.end),
        );
        if start > 0.0 && start >= duration {
            let message =
                format!("start at {start} s is out of range: the video lasts {duration} s");
            return Err(Error::new(ErrorKind::OutOfRange, message));
        }
        let range = timeline.count_before(start - SAME_TIME)
            ..timeline.count_before(self.end.map_or(f64::INFINITY, snapped) - SAME_TIME);
        let on_screen = lookup::displayed(timeline, start);
        Ok(if range.is_empty() {
            on_screen..on_screen + 1
        } else {
            range
        })
    }
}

/// The same arithmetic as NumPy's `linspace`, so that rounding down gives the same numbers.
fn linspace(first: f64, last: f64, count: usize) -> impl Iterator<Item = f64> {
    let step = (last - first) / (count.max(2) - 1) as f64;
    (0..count).map(move |at| {
        if at > 0 && at + 1 == count {
            last
        } else {
            at as f64 * step + first
        }
    })
}

fn spread(range: &Range<usize>, count: usize) -> Vec<usize> {
    linspace(range.start as f64, (range.end - 1) as f64, count)
        .map(|frame| frame as usize)
        .collect()
}

fn spread_in_time(footage: &dyn Footage, range: &Range<usize>, count: usize) -> Vec<usize> {
    let timeline = footage.timeline();
    if count >= range.len() {
        return range.clone().collect();
    }
    let targets = linspace(
        timeline.time(range.start),
        timeline.time(range.end - 1),
        count,
    );
    let mut frames: Vec<_> = targets
        .map(|time| {
            lookup::displayed(timeline, snap(footage, time, 0.0)).clamp(range.start, range.end - 1)
        })
        .collect();
    frames[0] = range.start;
    frames.dedup();
    frames
}

/// The keyframes in the range, or else the one nearest to it.
fn keyframes_for(footage: &dyn Footage, range: &Range<usize>) -> Vec<usize> {
    let all = footage.keyframes();
    let within: Vec<_> = all
        .iter()
        .copied()
        .filter(|frame| range.contains(frame))
        .collect();
    if within.is_empty() {
        vec![nearest(&all, range.start.midpoint(range.end - 1))]
    } else {
        within
    }
}

fn nearest(sorted: &[usize], target: usize) -> usize {
    let after = sorted
        .partition_point(|&frame| frame < target)
        .min(sorted.len() - 1);
    let (before, after) = (sorted[after.saturating_sub(1)], sorted[after]);
    if after.abs_diff(target) < before.abs_diff(target) {
        after
    } else {
        before
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::testing::{map, table};

    fn frames(sample: Sample, count: u32) -> Vec<usize> {
        sample
            .resolve(
                &std::sync::Arc::new(table(map(count, 30))),
                &Limits::default(),
            )
            .unwrap()
    }

    #[test]
    fn a_count_takes_both_ends_and_repeats_only_for_the_minimum() {
        assert_eq!(frames(Sample::count(4), 100), [0, 33, 66, 99]);
        assert_eq!(frames(Sample::count(1), 100), [0]);
        assert_eq!(frames(Sample::count(8), 3), [0, 1, 2]);
        assert_eq!(frames(Sample::count(2).min_frames(5), 3), [0, 0, 1, 1, 2]);
    }

    #[test]
    fn a_rate_counts_the_seconds_of_the_range() {
        assert_eq!(
            frames(Sample::fps(1.5).start(2.0).end(4.0), 100),
            [20, 29, 39]
        );
        assert_eq!(frames(Sample::fps(1e300).max_frames(2), 100), [0, 99]);
    }

    #[test]
    fn keyframes_are_distinct() {
        assert_eq!(
            frames(Sample::count(16).keyframes_only(true), 100),
            [0, 30, 60, 90]
        );
    }

    #[test]
    fn slack_moves_frames_to_keyframes_within_reach_and_otherwise_towards_them() {
        assert_eq!(frames(Sample::count(4).slack(0.5), 100), [0, 30, 61, 94]);
    }
}
