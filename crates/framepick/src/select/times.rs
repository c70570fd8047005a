//! The frame for a time.

use super::SAME_TIME;
use super::footage::Footage;
use super::lookup::{displayed, nearest, next};
use super::rounding::snap;
use crate::error::{Error, ErrorKind, Result};
use crate::request::{Rule, Times};

impl Times {
    pub(super) fn resolve(&self, footage: &dyn Footage) -> Result<Vec<usize>> {
        if self
            .tolerance
            .is_some_and(|most| most.is_nan() || most < 0.0)
        {
            return Err(Error::invalid("tolerance must be 0 seconds or more"));
        }
        footage.timeline().check_rate()?;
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
