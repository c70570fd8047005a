//! Which frames a request means. Pure.

mod clock;
mod sample;
mod slack;
mod times;

pub use clock::parse_time;
pub use sample::Sample;
pub use times::Rule;

use crate::error::{Error, ErrorKind, Result};
use crate::index::Table;
use crate::limits::Limits;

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
}

impl From<Sample> for Selection {
    fn from(sample: Sample) -> Self {
        Self::Sample(sample)
    }
}

impl Selection {
    pub(crate) fn resolve(&self, table: &Table, limits: &Limits) -> Result<Vec<usize>> {
        match self {
            Self::Frames(numbers) => numbers
                .iter()
                .map(|&number| frame_number(number, table.len()))
                .collect(),
            Self::Times {
                seconds,
                rule,
                tolerance,
            } => times::resolve(&table.timeline, seconds, *rule, *tolerance),
            Self::Sample(sample) => sample.resolve(table, limits),
            Self::Clips {
                starts,
                length,
                stride,
            } => {
                limits.check_frames(starts.len().saturating_mul(*length) as u64)?;
                clips(starts, *length, *stride, table.len())
            }
        }
    }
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

fn clips(starts: &[i64], length: usize, stride: usize, count: usize) -> Result<Vec<usize>> {
    if length == 0 || stride == 0 {
        return Err(Error::invalid(
            "a clip's length and stride must be at least 1",
        ));
    }
    let mut frames = Vec::new();
    for &start in starts {
        let first = frame_number(start, count)?;
        let last = (length - 1).saturating_mul(stride).saturating_add(first);
        if last >= count {
            let message = format!(
                "the clip from frame {start} ends at frame {last}: the video has {count} frames"
            );
            return Err(Error::new(ErrorKind::OutOfRange, message));
        }
        frames.extend((first..=last).step_by(stride));
    }
    Ok(frames)
}
