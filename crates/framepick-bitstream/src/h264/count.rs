//! Picture order counts and frame numbers (H.264, 8.2.1).

use super::slice::{Picture, Structure};
use super::sps::{Counting, Cycle, Sps};
use crate::nal::unwrap_count;

/// What earlier pictures leave for counting the next one.
#[derive(Clone, Default)]
pub(super) struct Counter {
    /// The frame number of the last reference picture, and its count if explicit.
    reference: Option<(u32, i32)>,
    /// The frame number of the last picture, and how far such numbers have wrapped.
    previous: (u32, i64),
}

impl Counter {
    /// Whether no reference frame is missing or repeated before `picture`, which begins a frame.
    pub fn follows(&self, picture: &Picture, sps: &Sps) -> bool {
        match self.reference {
            _ if picture.is_idr => true,
            // Some encoders give a B picture the number of the reference before it. FFmpeg takes
            // any number that the previous picture has too.
            Some((last, _)) if !picture.is_reference && picture.frame_num == last => {
                self.previous.0 == last
            }
            Some((last, _)) => picture.frame_num == (last + 1) % (1 << sps.frame_num_bits),
            None => true,
        }
    }

    /// The picture's order count, or `None` if it is out of range.
    pub fn count(&mut self, picture: &Picture, sps: &Sps) -> Option<i32> {
        if picture.is_idr {
            self.reset();
        }
        let (previous_num, mut wrapped) = self.previous;
        if picture.frame_num < previous_num {
            wrapped += 1 << sps.frame_num_bits;
        }
        self.previous = (picture.frame_num, wrapped);
        let frame = wrapped + i64::from(picture.frame_num);
        let mut explicit = 0;
        let (top, to_bottom) = match &sps.counting {
            Counting::Explicit { bits } => {
                let previous = self.reference.map_or(0, |(_, count)| count);
                explicit = unwrap_count(previous, picture.count_low_bits, *bits)?;
                (explicit.into(), 0)
            }
            Counting::Cyclic(cycle) => (
                cycle.expected(frame, picture.is_reference)?,
                cycle.top_to_bottom.into(),
            ),
            Counting::AsStored => (2 * frame - i64::from(!picture.is_reference), 0),
        };
        if picture.is_reference {
            self.reference = Some((picture.frame_num, explicit));
        }
        let [delta, bottom_delta] = picture.count_deltas.map(i64::from);
        let offset = match picture.structure {
            Structure::Frame => (to_bottom + bottom_delta).min(0),
            Structure::TopField => 0,
            Structure::BottomField => to_bottom,
        };
        top.checked_add(delta + offset)?.try_into().ok()
    }

    /// Counts as after an IDR picture.
    pub fn reset(&mut self) {
        *self = Self {
            reference: Some((0, 0)),
            previous: (0, 0),
        };
    }
}

impl Cycle {
    fn expected(&self, frame: i64, is_reference: bool) -> Option<i64> {
        let sum = |steps: &[i32]| steps.iter().copied().map(i64::from).sum::<i64>();
        let references = if is_reference {
            frame
        } else {
            (frame - 1).max(0)
        };
        let offset = if is_reference {
            0
        } else {
            self.non_reference.into()
        };
        let length = self.steps.len() as i64;
        if length == 0 {
            return Some(offset);
        }
        let partial = sum(&self.steps[..(references % length) as usize]);
        sum(&self.steps)
            .checked_mul(references / length)?
            .checked_add(partial + offset)
    }
}
