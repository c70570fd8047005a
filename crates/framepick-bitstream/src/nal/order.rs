//! Turns picture order counts into keys for the order of display.

use crate::reader::{Reason, is_gap};

/// FFmpeg takes a frame that overtakes more frames than this for the start of a new count.
const DEEPEST: usize = 15;

/// The counts of the latest frames since counting last began anew.
#[derive(Clone, Default)]
pub(crate) struct OutputOrder {
    epoch: i32,
    /// The highest counts so far, highest first.
    highest: [Option<i32>; DEEPEST + 1],
    /// How many frames are stored after the one with the highest count.
    since_highest: usize,
    /// The least difference between two frames' counts, in any epoch.
    least_step: Option<u32>,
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
            least_step: self.least_step,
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
        self.since_highest = if overtaken == 0 {
            0
        } else {
            self.since_highest + 1
        };
        let near = self.steps().skip(overtaken.saturating_sub(1)).take(2);
        self.least_step = near.filter(|&step| step > 0).chain(self.least_step).min();
        let key = (i64::from(self.epoch) << 32) + i64::from(count) - i64::from(i32::MIN);
        Place {
            key,
            is_last: overtaken == 0,
            doubt,
        }
    }

    /// Whether there is room for a frame just before the one shown last, or among those stored
    /// after it. A stream's first frames cannot show its step, so `usual_step` stands in.
    pub fn has_gap(&self, usual_step: u32) -> bool {
        let is_young = self.epoch <= 1 && self.highest[3].is_none();
        let least = self
            .least_step
            .filter(|&step| !is_young || step < usual_step);
        let mut latest = self.steps().take(self.since_highest + 1);
        latest.any(|step| is_gap(step.into(), least.unwrap_or(usual_step).into()))
    }

    /// From each of the latest frames to the one shown before it.
    fn steps(&self) -> impl Iterator<Item = u32> {
        let step = |pair: &[Option<i32>]| Some(pair[0]?.abs_diff(pair[1]?));
        self.highest.windows(2).map_while(step)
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
