//! The ways to name frames.

use std::ops::{Range, RangeFull};

use super::output::Crop;
use super::setters::setters;
use super::slice::Slice;
use super::spelling::spelled;

/// The frames to read. Every call that takes one also takes what it is made from: an array or a
/// vector of frame numbers, a range, `..`, a [`Slice`], [`Times`], a [`Sample`] or [`Clips`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Selection {
    /// These frames, in this order.
    Frames(Vec<usize>),
    /// A slice, as in Python.
    Slice(Slice),
    /// One frame for each time.
    Times(Times),
    /// Evenly spread frames.
    Sample(Sample),
    /// Short clips.
    Clips(Clips),
}

impl Selection {
    /// The most frames that clips or [`Sample::min_frames`] may make of a video that has fewer.
    /// Each costs memory however small its pixels are.
    pub const LONGEST: usize = 1 << 22;
}

macro_rules! selections {
    ($($type:ty => $convert:expr),+ $(,)?) => {
        $(impl From<$type> for Selection {
            fn from(value: $type) -> Self {
                $convert(value)
            }
        })+
    };
}

selections! {
    Vec<usize> => Self::Frames,
    &[usize] => |frames: &[usize]| Self::Frames(frames.to_vec()),
    Range<usize> => |range: Range<usize>| Self::Slice(range.into()),
    RangeFull => |_| Self::Slice(Slice::default()),
    Slice => Self::Slice,
    Times => Self::Times,
    Sample => Self::Sample,
    Clips => Self::Clips,
    &Selection => Self::clone,
}

impl<const N: usize> From<[usize; N]> for Selection {
    fn from(frames: [usize; N]) -> Self {
        Self::Frames(frames.into())
    }
}

/// One frame for each time.
///
/// ```
/// use framepick::{Rule, Times};
///
/// let events = Times::new([1.5, 13.0]).rule(Rule::Nearest).tolerance(0.02);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Times {
    pub(crate) seconds: Vec<f64>,
    pub(crate) rule: Rule,
    pub(crate) tolerance: Option<f64>,
    pub(crate) epsilon: f64,
}

impl Times {
    /// The frames on screen at these seconds from frame 0.
    pub fn new(seconds: impl IntoIterator<Item = f64>) -> Self {
        Self {
            seconds: seconds.into_iter().collect(),
            ..Self::default()
        }
    }
}

setters!(Times {
    /// Which frame a time means.
    rule: Rule,
    /// The most seconds that a frame's own time may be off, beyond rounding.
    tolerance: impl Into<Option<f64>>,
    /// [`f32::EPSILON`] for times that were held as `f32`, and so miss their frames' own by that
    /// share. It is 0 by default.
    epsilon: f64,
});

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

/// Evenly spread frames, the first and the last included.
///
/// ```
/// let sample = framepick::Sample::fps(2.0).start(10.0).max_frames(768);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sample {
    pub(crate) spread: Spread,
    pub(crate) min_frames: usize,
    pub(crate) max_frames: Option<usize>,
    pub(crate) start: Option<f64>,
    pub(crate) end: Option<f64>,
    pub(crate) keyframes_only: bool,
    pub(crate) slack: f64,
    pub(crate) epsilon: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Spread {
    Count(usize),
    Fps(f64),
    #[default]
    Keyframes,
}

impl Sample {
    /// `count` frames, or all if there are fewer: `linspace(first, last, count)` rounded down.
    pub fn count(count: usize) -> Self {
        Self::spread(Spread::Count(count))
    }

    /// `fps` frames for each second, spread in time.
    pub fn fps(fps: f64) -> Self {
        Self::spread(Spread::Fps(fps))
    }

    /// Every keyframe.
    pub fn keyframes() -> Self {
        Self::spread(Spread::Keyframes).keyframes_only(true)
    }

    fn spread(spread: Spread) -> Self {
        Self {
            spread,
            ..Self::default()
        }
    }
}

setters!(Sample {
    /// At least this many. Frames repeat only to reach it.
    min_frames: usize,
    /// At most this many.
    max_frames: impl Into<Option<usize>>,
    /// Only frames from this second on.
    start: impl Into<Option<f64>>,
    /// Only frames before this second.
    end: impl Into<Option<f64>>,
    /// Takes the distinct keyframes that are nearest to the chosen frames.
    keyframes_only: bool,
    /// Lets each frame move by up to this many seconds, to the frame cheapest to decode.
    slack: f64,
    /// The precision of `start` and `end`, as in [`Times::epsilon`].
    epsilon: f64,
});

/// Short clips of one length. Pictures that several of them need are decoded once.
///
/// ```
/// let clips = framepick::Clips::new([0, 100], 16).stride(4).flips(vec![false, true]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Clips {
    pub(crate) starts: Vec<usize>,
    pub(crate) length: usize,
    pub(crate) step: Step,
    pub(crate) slack: f64,
    pub(crate) short: Short,
    pub(crate) crops: Option<Vec<Crop>>,
    pub(crate) flips: Option<Vec<bool>>,
}

/// From one frame of a clip to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Stride(usize),
    Fps(f64),
}

impl Clips {
    /// `length` consecutive frames from exactly each start.
    pub fn new(starts: impl IntoIterator<Item = usize>, length: usize) -> Self {
        Self {
            starts: starts.into_iter().collect(),
            length,
            step: Step::Stride(1),
            slack: 0.0,
            short: Short::Raise,
            crops: None,
            flips: None,
        }
    }

    /// Takes every `stride`-th frame from each start.
    #[must_use]
    pub fn stride(self, stride: usize) -> Self {
        let step = Step::Stride(stride);
        Self { step, ..self }
    }

    /// In place of a stride: takes the frames on screen at this rate from each start.
    #[must_use]
    pub fn fps(self, fps: f64) -> Self {
        let step = Step::Fps(fps);
        Self { step, ..self }
    }
}

setters!(Clips {
    /// Lets each clip move by up to this many seconds, to where it is cheapest to decode. Clips
    /// that differ stay different and in order, and none moves out past the end.
    slack: f64,
    /// What to do about a clip that runs past the end.
    short: Short,
    /// A crop for each clip, in place of the output's. The clips must come out at one size.
    crops: impl Into<Option<Vec<Crop>>>,
    /// Whether each clip is mirrored, in place of the output's `flip`.
    flips: impl Into<Option<Vec<bool>>>,
});

/// What to do about a clip that runs past the end of the video.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Short {
    /// Fail with [`ErrorKind::OutOfRange`](crate::ErrorKind::OutOfRange).
    #[default]
    Raise,
    /// Fill it up with the video's last frame.
    Repeat,
    /// Go on from the start of the video.
    Wrap,
}

spelled!(Short, "short", "raise" => Raise, "repeat" => Repeat, "wrap" => Wrap);
