//! Which frames a request means. Pure.

mod clips;
mod clock;
mod footage;
mod lookup;
mod rounding;
mod sample;
mod slack;
mod times;

pub use clock::parse_time;
pub(crate) use footage::Footage;
pub(crate) use rounding::common_divisor;

use crate::error::{Error, ErrorKind, Result};
use crate::request::{Limits, Selection};

/// Times this close count as equal, so that `0.1 * 3` finds the frame at 0.3 s.
const SAME_TIME: f64 = 1e-6;

impl Selection {
    pub(crate) fn resolve(&self, footage: &dyn Footage, limits: &Limits) -> Result<Vec<usize>> {
        let count = footage.len();
        let frames = match self {
            Self::Frames(frames) => {
                check_numbers(frames, count)?;
                frames.clone()
            }
            Self::Slice(slice) => slice.numbers(count).collect(),
            Self::Times(times) => times.resolve(footage)?,
            Self::Sample(sample) => sample.resolve(footage, limits)?,
            Self::Clips(clips) => clips.resolve(footage, limits)?,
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

pub(crate) fn check_numbers(frames: &[usize], count: usize) -> Result<()> {
    match frames.iter().find(|&&frame| frame >= count) {
        Some(frame) => Err(out_of_range(frame, count)),
        None => Ok(()),
    }
}

/// A negative number counts from the end.
pub(crate) fn frame_number(number: i64, count: usize) -> Result<usize> {
    let frame = number + if number < 0 { count as i64 } else { 0 };
    let frame = usize::try_from(frame).ok().filter(|&frame| frame < count);
    frame.ok_or_else(|| out_of_range(number, count))
}

fn out_of_range(number: impl std::fmt::Display, count: usize) -> Error {
    let message = format!("frame {number} is out of range: the video has {count} frames");
    Error::new(ErrorKind::OutOfRange, message)
}
