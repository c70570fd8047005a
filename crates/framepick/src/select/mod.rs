//! Which frames a request means. Pure.

mod clips;
mod clock;
mod footage;
mod rounding;
mod sample;
mod slack;
mod slice;
mod times;

pub use clips::{Clips, Short};
pub use clock::parse_time;
pub(crate) use footage::Footage;
pub(crate) use rounding::common_divisor;
pub use sample::Sample;
pub use slice::Slice;
pub use times::{Rule, Times};

use crate::error::{Error, ErrorKind, Result};
use crate::request::Limits;

/// Times this close count as equal, so that `0.1 * 3` finds the frame at 0.3 s.
const SAME_TIME: f64 = 1e-6;

/// The frames to read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Selection {
    /// These frames, in this order. Negative numbers count from the end.
    Frames(Vec<i64>),
    /// One frame for each time.
    Times {
        /// Seconds from frame 0.
        seconds: Vec<f64>,
        /// Which frame a time means.
        rule: Rule,
        /// The most seconds that a frame's own time may be off.
        tolerance: Option<f64>,
    },
    /// Evenly spread frames.
    Sample(Sample),
    /// Short clips, one after another.
    Clips {
        /// The first frame of each clip. Negative numbers count from the end.
        starts: Vec<i64>,
        /// The frames in a clip.
        length: usize,
        /// The step from one frame of a clip to the next.
        stride: usize,
    },
    /// A slice. Unlike a list made from it, it follows a frame count that changes during the read.
    Slice(Slice),
    /// Times with all their settings.
    TimesWith(Times),
    /// Clips with all their settings.
    ClipsWith(Clips),
}

impl From<Sample> for Selection {
    fn from(sample: Sample) -> Self {
        Self::Sample(sample)
    }
}

impl From<Slice> for Selection {
    fn from(slice: Slice) -> Self {
        Self::Slice(slice)
    }
}

impl From<Times> for Selection {
    fn from(times: Times) -> Self {
        Self::TimesWith(times)
    }
}

impl From<Clips> for Selection {
    fn from(clips: Clips) -> Self {
        Self::ClipsWith(clips)
    }
}

impl Selection {
    /// The most frames that clips or [`Sample::min_frames`] may make of a video that has fewer.
    /// Each costs memory however small its pixels are.
    pub const LONGEST: usize = 1 << 22;

    pub(crate) fn resolve(&self, footage: &impl Footage, limits: &Limits) -> Result<Vec<usize>> {
        let count = footage.len();
        let frames = match self {
            Self::Frames(numbers) => numbers
                .iter()
                .map(|&number| frame_number(number, count))
                .collect::<Result<_>>()?,
            Self::Slice(slice) => slice.numbers(count).collect(),
            Self::Sample(sample) => sample.resolve(footage, limits)?,
            Self::TimesWith(times) => times.resolve(footage)?,
            Self::ClipsWith(clips) => clips.resolve(footage, limits)?,
            &Self::Times {
                ref seconds,
                rule,
                tolerance,
            } => Times {
                rule,
                tolerance,
                ..Times::new(seconds.clone())
            }
            .resolve(footage)?,
            &Self::Clips {
                ref starts,
                length,
                stride,
            } => Clips {
                stride,
                ..Clips::new(starts.clone(), length)
            }
            .resolve(footage, limits)?,
        };
        limits.check_frames(frames.len() as u64)?;
        Ok(frames)
    }
}

/// Refuses, before they are listed, too many frames that a few numbers ask for.
fn check_made_count(asked: usize, in_video: usize, limits: &Limits) -> Result<()> {
    limits.check_frames(asked as u64)?;
    let most = in_video.max(Selection::LONGEST);
    if asked > most {
        let message = format!("a request may name at most {most} frames, not {asked}");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}

pub(crate) fn frame_number(number: i64, count: usize) -> Result<usize> {
    let frame = if number < 0 {
        number + count as i64
    } else {
        number
    };
    usize::try_from(frame)
        .ok()
        .filter(|&frame| frame < count)
        .ok_or_else(|| {
            Error::new(
                ErrorKind::OutOfRange,
                format!("frame {number} is out of range: the video has {count} frames"),
            )
        })
}
