//! The frame for a time.

use super::SAME_TIME;
use super::footage::Footage;
use super::rounding::snap;
use crate::error::{Error, ErrorKind, Result};
use crate::index::Timeline;
use crate::spelling::spelled;

/// Which frame a time means.
///
/// Under each rule, a time that misses a frame's own only because the container rounded that one
/// means that frame: in Matroska, whose times are whole milliseconds, `2.0 / 30.0` is 0.067.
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

spelled!(Rule, "rule", "displayed" => Displayed, "nearest" => Nearest, "next" => Next);

/// One frame for each time. Start from [`Times::new`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Times {
    /// Seconds from frame 0.
    pub seconds: Vec<f64>,
    /// Which frame a time means.
    pub rule: Rule,
    /// The most seconds that a frame's own time may be off, beyond rounding.
    pub tolerance: Option<f64>,
    /// [`f32::EPSILON`] for times that were held as `f32`, and so miss their frames' own by that
    /// share; 0 for exact ones.
    pub epsilon: f64,
}

impl Times {
    /// The frames on screen at exactly these times.
    pub fn new(seconds: Vec<f64>) -> Self {
        Self {
            seconds,
            rule: Rule::Displayed,
            tolerance: None,
            epsilon: 0.0,
        }
    }

    pub(super) fn resolve(&self, footage: &dyn Footage) -> Result<Vec<usize>> {
        if self
            .tolerance
            .is_some_and(|most| most.is_nan() || most < 0.0)
        {
            return Err(Error::invalid("tolerance must be 0 seconds or more"));
        }
        let frame_at = |&time| self.frame_at(footage, time);
        self.seconds.iter().map(frame_at).collect()
    }

    fn frame_at(&self, footage: &dyn Footage, given: f64) -> Result<usize> {
        if !given.is_finite() {
            return Err(Error::invalid(format!("{given} is not a time")));
        }
        let (timeline, time) = (footage.timeline(), snap(footage, given, self.epsilon));
        let duration = timeline.seconds(timeline.end);
        let frame = match self.rule {
            Rule::Displayed if given < -SAME_TIME || time >= duration => {
                let message = format!("{given} s is out of range: the video lasts {duration} s");
                return Err(Error::new(ErrorKind::OutOfRange, message));
            }
            Rule::Displayed => displayed(timeline, time),
            Rule::Nearest => nearest(timeline, time),
            Rule::Next => next(timeline, time),
        };
        let own = timeline.time(frame);
        match self
            .tolerance
            .filter(|most| (own - time).abs() > most + 1e-9)
        {
            Some(tolerance) => Err(Error::invalid(format!(
                "the frame for {given} s is frame {frame} at {own} s, beyond the tolerance of {tolerance} s"
            ))),
            None => Ok(frame),
        }
    }
}

pub(super) fn displayed(timeline: &Timeline, time: f64) -> usize {
    timeline.count_before(time + SAME_TIME).saturating_sub(1)
}

fn next(timeline: &Timeline, time: f64) -> usize {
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
