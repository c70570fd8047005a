//! Short runs of frames, as video models train on.

use super::footage::Footage;
use super::lookup::displayed;
use super::rounding::snap;
use super::{SAME_TIME, check_made_count, check_numbers, slack};
use crate::error::{Error, ErrorKind, Result};
use crate::request::{Clips, Limits, Short, Step};

impl Clips {
    pub(super) fn resolve(&self, footage: &dyn Footage, limits: &Limits) -> Result<Vec<usize>> {
        self.check()?;
        if matches!(self.step, Step::Fps(_)) {
            footage.timeline().check_rate()?;
        }
        let count = footage.len();
        check_made_count(self.starts.len().saturating_mul(self.length), count, limits)?;
        check_numbers(&self.starts, count)?;
        let fitting = 0..self.fitting_starts(footage);
        let overrun = self.starts.iter().find(|start| !fitting.contains(start));
        if let (Some(&start), Short::Raise) = (overrun, self.short) {
            return Err(self.overrun(start, footage));
        }
        let mut firsts = self.starts.clone();
        let frames_from = |first| (0..self.length).map(move |nth| self.frame(footage, first, nth));
        if self.slack > 0.0 {
            let mut asked = firsts.clone();
            asked.sort_unstable();
            asked.dedup();
            let mut moved = asked.clone();
            slack::cheapen(footage, &mut moved, &fitting, self.slack, frames_from);
            for first in &mut firsts {
                *first = moved[asked.partition_point(|other| other < first)];
            }
        }
        Ok(firsts.into_iter().flat_map(frames_from).collect())
    }

    pub(crate) fn check(&self) -> Result<()> {
        let problem = match self.step {
            step if self.length == 0 || step == Step::Stride(0) => {
                "a clip's length and stride must be at least 1"
            }
            Step::Fps(fps) if !fps.is_normal() || fps < 0.0 => "fps must be above 0",
            _ => return slack::check(self.slack),
        };
        Err(Error::invalid(problem))
    }

    /// How many frames, from frame 0 on, can start a clip that ends within the video.
    pub(crate) fn fitting_starts(&self, footage: &dyn Footage) -> usize {
        let (timeline, steps) = (footage.timeline(), self.length - 1);
        match self.step {
            Step::Stride(stride) => footage.len().saturating_sub(steps.saturating_mul(stride)),
            Step::Fps(fps) => {
                let latest = timeline.seconds(timeline.end) - steps as f64 / fps;
                timeline.count_before(latest - SAME_TIME)
            }
        }
    }

    /// The `nth` frame of the clip that starts at `first`.
    fn frame(&self, footage: &dyn Footage, first: usize, nth: usize) -> usize {
        let (timeline, count, wraps) =
            (footage.timeline(), footage.len(), self.short == Short::Wrap);
        match self.step {
            _ if nth == 0 => first,
            Step::Stride(stride) if wraps => (first + nth * (stride % count)) % count,
            Step::Stride(stride) => first
                .saturating_add(nth.saturating_mul(stride))
                .min(count - 1),
            Step::Fps(fps) => {
                let (time, end) = (
                    timeline.time(first) + nth as f64 / fps,
                    timeline.seconds(timeline.end),
                );
                let time = if wraps {
                    (time + SAME_TIME) % end - SAME_TIME
                } else {
                    time.min(end)
                };
                displayed(timeline, snap(footage, time, 0.0))
            }
        }
    }

    fn overrun(&self, start: usize, footage: &dyn Footage) -> Error {
        let (timeline, steps) = (footage.timeline(), self.length - 1);
        let end = match self.step {
            Step::Stride(stride) => format!(
                "frame {}: the video has {} frames",
                start.saturating_add(steps.saturating_mul(stride)),
                footage.len()
            ),
            Step::Fps(fps) => format!(
                "{} s: the video lasts {} s",
                timeline.time(start) + steps as f64 / fps,
                timeline.seconds(timeline.end)
            ),
        };
        let message = format!("the clip from frame {start} ends at {end}");
        Error::new(ErrorKind::OutOfRange, message)
    }
}
