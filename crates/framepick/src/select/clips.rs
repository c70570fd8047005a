//! Short runs of frames, as video models train on.

use super::footage::Footage;
use super::{check_made_count, frame_number, slack};
use crate::error::{Error, ErrorKind, Result};
use crate::request::Limits;
use crate::spelling::spelled;

/// Short clips, one after another. Start from [`Clips::new`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clips {
    /// The first frame of each clip. Negative numbers count from the end.
    pub starts: Vec<i64>,
    /// The frames in a clip.
    pub length: usize,
    /// The step from one frame of a clip to the next.
    pub stride: usize,
    /// Let each clip move by up to this many seconds, to where it is cheapest to decode. Clips
    /// that differ stay different and in order, and none moves out past the end.
    pub slack: f64,
    /// What to do about a clip that runs past the end.
    pub short: Short,
}

/// What to do about a clip that runs past the end of the video.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Short {
    /// Fail with [`ErrorKind::OutOfRange`].
    #[default]
    Raise,
    /// Fill it up with the video's last frame.
    Repeat,
    /// Go on from the start of the video.
    Wrap,
}

spelled!(Short, "short", "raise" => Raise, "repeat" => Repeat, "wrap" => Wrap);

impl Clips {
    /// `length` consecutive frames from exactly each start.
    pub fn new(starts: Vec<i64>, length: usize) -> Self {
        Self {
            starts,
            length,
            stride: 1,
            slack: 0.0,
            short: Short::Raise,
        }
    }

    pub(super) fn resolve(&self, footage: &dyn Footage, limits: &Limits) -> Result<Vec<usize>> {
        if self.length == 0 || self.stride == 0 {
            return Err(Error::invalid(
                "a clip's length and stride must be at least 1",
            ));
        }
        slack::check(self.slack)?;
        let count = footage.len();
        check_made_count(self.starts.len().saturating_mul(self.length), count, limits)?;
        let extent = (self.length - 1).saturating_mul(self.stride);
        let checked = |&start: &i64| {
            let first = frame_number(start, count)?;
            let last = first.saturating_add(extent);
            if last >= count && self.short == Short::Raise {
                let message = format!(
                    "the clip from frame {start} ends at frame {last}: the video has {count} frames"
                );
                return Err(Error::new(ErrorKind::OutOfRange, message));
            }
            Ok(first)
        };
        let mut firsts: Vec<_> = self.starts.iter().map(checked).collect::<Result<_>>()?;
        let frames_from = |first| self.frames_from(first, count);
        if self.slack > 0.0 {
            let mut asked = firsts.clone();
            asked.sort_unstable();
            asked.dedup();
            let (mut moved, fitting) = (asked.clone(), 0..count.saturating_sub(extent));
            slack::cheapen(footage, &mut moved, &fitting, self.slack, frames_from);
            for first in &mut firsts {
                *first = moved[asked.partition_point(|other| other < first)];
            }
        }
        Ok(firsts.into_iter().flat_map(frames_from).collect())
    }

    fn frames_from(&self, first: usize, count: usize) -> impl Iterator<Item = usize> {
        let next = move |&frame: &usize| {
            Some(match self.short {
                Short::Wrap => (frame + self.stride % count) % count,
                Short::Raise | Short::Repeat => frame.saturating_add(self.stride).min(count - 1),
            })
        };
        std::iter::successors(Some(first), next).take(self.length)
    }
}
