//! Turns picture order counts into keys for the order of display.

use crate::reader::Reason;

/// FFmpeg takes a frame that overtakes more frames than this for the start of a new count.
const DEEPEST: usize = 15;

/// The counts of the latest frames since counting last began anew.
#[derive(Clone, Default)]
pub(crate) struct OutputOrder {
    epoch: i32,
    /// The highest counts so far, highest first.
    highest: [Option<i32>; DEEPEST + 1],
}

/// Where a frame is shown.
pub(crate) struct Place {
    pub key: i64,
    /// No frame stored before it is shown after it.
    pub is_last: bool,
    /// Why a decoder might show it elsewhere, or not at all.
    pub doubt: Option<Reason>,
}

impl OutputOrder {
    /// Later frames are shown after all earlier ones, whatever their counts.
    pub fn begin_epoch(&mut self) {
        *self = Self {
            epoch: self.epoch.saturating_add(1),
            ..Self::default()
        };
    }

    /// Places a frame that may overtake at most `depth` frames, if the headers set a limit.
    pub fn place(&mut self, count: i32, depth: Option<u32>) -> Place {
        let overtaken = self
            .highest
            .iter()
            .take_while(|&&other| other > Some(count))
            .count();
        let doubt = if overtaken > depth.map_or(DEEPEST, |depth| DEEPEST.min(depth as usize)) {
            Some("frames are reordered further than the headers allow")
        } else if self.highest[overtaken] == Some(count) {
            Some("two pictures have the same order count")
        } else {
            None
        };
        if overtaken <= DEEPEST {
            self.highest.copy_within(overtaken..DEEPEST, overtaken + 1);
            self.highest[overtaken] = Some(count);
        }
        let key = (i64::from(self.epoch) << 32) + i64::from(count) - i64::from(i32::MIN);
        Place {
            key,
            is_last: overtaken == 0,
            doubt,
        }
    }
}

/// The order count nearest to `previous` whose low `bits` bits are `low`.
pub(crate) fn unwrap_count(previous: i32, low: u32, bits: u32) -> Option<i32> {
    let period = 1_i64 << bits;
    let ahead = (i64::from(low) - i64::from(previous)).rem_euclid(period);
    let step = if ahead > period / 2 {
        ahead - period
    } else {
        ahead
    };
    (i64::from(previous) + step).try_into().ok()
}
