//! Times that mean a frame's own, but miss it because one of the two was rounded.

use super::SAME_TIME;
use super::footage::Footage;
use super::lookup::nearest;

/// QuickTime's clock. On a coarser one each tick is a frame's place, and nothing was rounded.
const COARSEST_ROUNDING: f64 = 1.0 / 600.0 + SAME_TIME;
/// The frames on either side whose times show what they were rounded to.
const WITNESSES: usize = 128;

/// The nearest frame's own time if `time` differs from it by rounding alone, and else `time`.
/// `epsilon` is the relative precision of the type in which `time` was held.
pub(super) fn snap(footage: &dyn Footage, time: f64, epsilon: f64) -> f64 {
    let frame = nearest(footage.timeline(), time);
    let own = footage.timeline().time(frame);
    let unexplained = (own - time).abs() - own * epsilon;
    // Frame 0's time was rounded too, so the two errors add up to less than one unit.
    let is_same = unexplained <= SAME_TIME
        || (unexplained < COARSEST_ROUNDING && unexplained < unit(footage, frame) - SAME_TIME);
    if is_same { own } else { time }
}

/// The seconds to which the times around `frame` were rounded, or 0 if they look exact. It need not
/// be a tick: an MP4 copied from Matroska has a fine clock, and times in whole milliseconds.
fn unit(footage: &dyn Footage, frame: usize) -> f64 {
    let timeline = footage.timeline();
    let near = frame.saturating_sub(WITNESSES)..footage.len().min(frame + WITNESSES);
    let ticks = &timeline.ticks[near];
    let (tick_above, tick_below) = timeline.time_base;
    // A short video may end before the gaps between its frames first differ.
    let rate_fits_clock = footage.claimed_rate().is_none_or(|(frames, seconds)| {
        (u64::from(seconds) * u64::from(tick_below))
            .is_multiple_of(u64::from(frames) * u64::from(tick_above))
    });
    let gaps = || ticks.windows(2).map(|pair| (pair[1] - pair[0]) as u64);
    let unit = match gaps().fold(0, common_divisor) {
        only if !rate_fits_clock && gaps().all(|gap| gap == only) => 1,
        unit => unit,
    };
    let mean_gap = gaps().sum::<u64>() as f64 / gaps().len() as f64;
    let seconds = timeline.seconds(unit as i64);
    if seconds <= COARSEST_ROUNDING && mean_gap >= 1.5 * unit as f64 {
        seconds
    } else {
        0.0
    }
}

/// The greatest one.
pub(crate) fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
