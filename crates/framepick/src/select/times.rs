//! The frame for a time.

use std::str::FromStr;

use super::SAME_TIME;
use crate::error::{Error, ErrorKind, Result, choose};
use crate::index::Timeline;

/// Which frame a time means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rule {
    /// The one on screen then. A time outside the video is out of range.
    #[default]
    Displayed,
    /// The one whose own time is nearest; the earlier of two.
    Nearest,
    /// The first at or after it, else the last.
    Next,
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose(
            "rule",
            text,
            &[
                ("displayed", Self::Displayed),
                ("nearest", Self::Nearest),
                ("next", Self::Next),
            ],
        )
    }
}

pub(super) fn displayed(timeline: &Timeline, time: f64) -> usize {
    timeline.count_before(time + SAME_TIME).saturating_sub(1)
}

pub(super) fn next(timeline: &Timeline, time: f64) -> usize {
    timeline
        .count_before(time - SAME_TIME)
        .min(timeline.ticks.len() - 1)
}

fn nearest(timeline: &Timeline, time: f64) -> usize {
    let after = next(timeline, time);
    let before = after.saturating_sub(1);
    let distance = |frame| (timeline.time(frame) - time).abs();
    if distance(after) < distance(before) {
        after
    } else {
        before
    }
}

pub(super) fn resolve(
    timeline: &Timeline,
    seconds: &[f64],
    rule: Rule,
    tolerance: Option<f64>,
) -> Result<Vec<usize>> {
    if tolerance.is_some_and(|tolerance| tolerance.is_nan() || tolerance < 0.0) {
        return Err(Error::invalid("tolerance must be 0 seconds or more"));
    }
    let duration = timeline.seconds(timeline.end);
    let frame_at = |&time: &f64| {
        if !time.is_finite() {
            return Err(Error::invalid(format!("{time} is not a time")));
        }
        let frame = match rule {
            Rule::Displayed if time < -SAME_TIME || time >= duration => {
                let message = format!("{time} s is out of range: the video lasts {duration} s");
                return Err(Error::new(ErrorKind::OutOfRange, message));
            }
            Rule::Displayed => displayed(timeline, time),
            Rule::Nearest => nearest(timeline, time),
            Rule::Next => next(timeline, time),
        };
        let own = timeline.time(frame);
        match tolerance.filter(|tolerance| (own - time).abs() > tolerance + 1e-9) {
            Some(tolerance) => Err(Error::invalid(format!(
                "the frame for {time} s is frame {frame} at {own} s, beyond the tolerance of {tolerance} s"
            ))),
            None => Ok(frame),
        }
    };
    seconds.iter().map(frame_at).collect()
}
