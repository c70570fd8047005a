//! Python's slices.

use std::num::NonZeroI64;
use std::ops::Range;
use std::str::FromStr;

use crate::error::{Error, Result};

/// `start:stop:step` as in Python: negative ends count from the end, and ends outside the video
/// are moved to its edge. The default is every frame.
///
/// ```
/// let slice: framepick::Slice = "-3::-4".parse()?;
/// assert_eq!(Vec::from_iter(slice.numbers(10)), [7, 3]);
/// # Ok::<(), framepick::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slice {
    start: Option<i64>,
    stop: Option<i64>,
    step: Option<NonZeroI64>,
}

impl Slice {
    /// Fails for a step of 0.
    pub fn new(start: Option<i64>, stop: Option<i64>, step: Option<i64>) -> Result<Self> {
        if step == Some(0) {
            return Err(Error::invalid("a slice's step cannot be 0"));
        }
        let step = step.and_then(NonZeroI64::new);
        Ok(Self { start, stop, step })
    }

    /// The frames that it takes from a video of `len` frames.
    pub fn numbers(self, len: usize) -> impl ExactSizeIterator<Item = usize> {
        let (len, step) = (len as i64, self.step.map_or(1, NonZeroI64::get));
        let (first, past) = if step > 0 { (0, len) } else { (len - 1, -1) };
        let bound = |at: i64| {
            let at = if at < 0 { at + len } else { at };
            at.clamp(first.min(past), first.max(past))
        };
        let start = self.start.map_or(first, bound);
        let span = (self.stop.map_or(past, bound) - start) * step.signum();
        let count = (span.max(0) as u64).div_ceil(step.unsigned_abs());
        (0..count as usize).map(move |nth| (start + nth as i64 * step) as usize)
    }
}

impl From<Range<usize>> for Slice {
    fn from(range: Range<usize>) -> Self {
        let end = |number: usize| Some(number.try_into().unwrap_or(i64::MAX));
        Self {
            start: end(range.start),
            stop: end(range.end),
            step: None,
        }
    }
}

impl FromStr for Slice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |part: &str| (!part.is_empty()).then(|| part.parse()).transpose();
        let parts: Result<Vec<_>, _> = text.split(':').map(str::trim).map(number).collect();
        match parts.as_deref() {
            Ok(&[start, stop]) => Self::new(start, stop, None),
            Ok(&[start, stop, step]) => Self::new(start, stop, step),
            _ => Err(Error::invalid(format!(
                "{text:?} is not a slice: write START:STOP or START:STOP:STEP"
            ))),
        }
    }
}
