//! When each frame is shown, repaired where the container's times are missing or wrong.

use crate::container::is_false_wrap;
use crate::error::{Error, Result};

/// Keeps every sum and difference of two times within 64 bits.
const LARGEST_TICK: i64 = 1 << 61;
/// Times that go back and recover within this many frames are wrong, and no restart.
const LONGEST_DIP: usize = 3;
pub(super) const DEFAULT_RATE: (u32, u32) = (25, 1);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Timeline {
    /// Seconds in a tick, as a fraction.
    pub time_base: (u32, u32),
    /// Frame 0's time in the container.
    pub start: i64,
    /// From frame 0; never decreasing.
    pub ticks: Vec<i64>,
    /// When the last frame ends.
    pub end: i64,
    /// The stream records no rate and the caller gave none, so the times only stand in for numbers.
    pub is_guessed: bool,
}

/// The better of a packet's two times, as the container gives it. Packed, since a long video has
/// millions.
#[derive(Clone, Copy)]
pub(super) struct Time {
    ticks: [u32; 2],
    is_presentation: Option<bool>,
}

impl Time {
    pub(super) fn new(presentation: Option<i64>, decode: Option<i64>) -> Self {
        let sane = |time: &i64| time.unsigned_abs() < LARGEST_TICK as u64 / 2;
        let presentation = presentation.filter(sane);
        let best = presentation.or(decode.filter(sane));
        Self {
            ticks: bytemuck::cast(best.unwrap_or(0)),
            is_presentation: best.map(|_| presentation.is_some()),
        }
    }

    pub(super) fn presentation(self) -> Option<i64> {
        self.of_kind(true)
    }

    fn of_kind(self, is_presentation: bool) -> Option<i64> {
        (self.is_presentation == Some(is_presentation)).then(|| bytemuck::cast(self.ticks))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Stamp {
    /// The frame's place in storage order; any numbers that ascend with it.
    pub stored: u32,
    pub time: Time,
}

/// What else is known about time.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub format: &'static str,
    pub time_base: Option<(u32, u32)>,
    pub frame_rate: Option<(u32, u32)>,
    pub last_duration: Option<i64>,
}

impl Timeline {
    /// `stamps` come in display order. Also returns what had to be repaired.
    pub(super) fn new(stamps: &[Stamp], clock: Clock) -> (Self, Option<&'static str>) {
        let rate = clock.frame_rate.unwrap_or(DEFAULT_RATE);
        let (times, reordered) = choose_times(stamps);
        let has_times = times.iter().any(Option::is_some);
        let Some(time_base) = clock.time_base.filter(|_| has_times) else {
            return (
                Self::evenly(stamps.len(), (rate.1, rate.0)),
                Some("the stream has no timestamps, so times come from its frame rate"),
            );
        };
        let nominal = f64::from(rate.1) * f64::from(time_base.1)
            / (f64::from(rate.0) * f64::from(time_base.0));
        let step = typical_step(&times).unwrap_or((nominal.round() as i64).clamp(1, 1 << 31));
        let (mut ticks, repaired) = repair(&times, step, clock.format);
        let start = ticks[0];
        ticks
            .iter_mut()
            .for_each(|tick| *tick = (*tick - start).min(LARGEST_TICK));
        let last = ticks[ticks.len() - 1];
        let end = last
            .saturating_add(clock.last_duration.unwrap_or(step))
            .min(LARGEST_TICK);
        let note =
            (repaired || reordered).then_some("restarting or misordered timestamps were repaired");
        (
            Self {
                time_base,
                start,
                ticks,
                end,
                is_guessed: false,
            },
            note,
        )
    }

    /// Frames that last one tick each.
    pub(super) fn evenly(count: usize, time_base: (u32, u32)) -> Self {
        Self {
            time_base,
            start: 0,
            ticks: (0..count as i64).collect(),
            end: count as i64,
            is_guessed: false,
        }
    }

    /// Every request by time asks this first.
    pub(crate) fn check_rate(&self) -> Result<()> {
        match self.is_guessed {
            false => Ok(()),
            true => Err(Error::invalid(
                "the stream records neither times nor a rate, so it cannot be read by time; \
                 open it with frame_rate, or ask for frames by number or count",
            )),
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.time_base.0 > 0
            && self.time_base.1 > 0
            && self.start.unsigned_abs() <= LARGEST_TICK as u64
            && self.ticks.first() == Some(&0)
            && self.ticks.is_sorted()
            && self
                .ticks
                .last()
                .is_some_and(|&last| (last..=LARGEST_TICK).contains(&self.end))
    }

    pub(crate) fn seconds(&self, ticks: i64) -> f64 {
        ticks as f64 * f64::from(self.time_base.0) / f64::from(self.time_base.1)
    }

    pub(crate) fn time(&self, frame: usize) -> f64 {
        self.seconds(self.ticks[frame])
    }

    pub(crate) fn duration(&self, frame: usize) -> f64 {
        self.seconds(self.ticks.get(frame + 1).unwrap_or(&self.end) - self.ticks[frame])
    }

    /// How many frames start before `seconds`.
    pub(crate) fn count_before(&self, seconds: f64) -> usize {
        self.ticks
            .partition_point(|&tick| self.seconds(tick) < seconds)
    }
}

/// Some containers stamp packets in storage order, whatever the order of display. Their times
/// belong to the frames shown at those places. Also returns whether presentation times were moved.
fn choose_times(stamps: &[Stamp]) -> (Vec<Option<i64>>, bool) {
    let steps_back = |times: &[Option<i64>]| {
        let known = times.iter().flatten();
        known
            .clone()
            .zip(known.skip(1))
            .filter(|(before, after)| after < before)
            .count()
    };
    let shown: Vec<_> = stamps
        .iter()
        .map(|stamp| stamp.time.presentation())
        .collect();
    let has_presentation = shown.iter().any(Option::is_some);
    if has_presentation && steps_back(&shown) == 0 {
        return (shown, false);
    }
    let mut stored = stamps.to_vec();
    stored.sort_by_key(|stamp| stamp.stored);
    let time = |stamp: &Stamp| stamp.time.of_kind(has_presentation);
    let mut delay = 0;
    if !has_presentation {
        // A frame cannot be shown before it is decoded, so reordering delays them all.
        let rank = |stamp: &Stamp| stored.partition_point(|earlier| earlier.stored < stamp.stored);
        delay = stamps
            .iter()
            .enumerate()
            .map(|(at, stamp)| rank(stamp).saturating_sub(at))
            .max()
            .unwrap_or(0);
    }
    let stored: Vec<_> = stored[delay..]
        .iter()
        .map(time)
        .chain(std::iter::repeat_n(None, delay))
        .collect();
    if !has_presentation || steps_back(&stored) < steps_back(&shown) {
        (stored, has_presentation)
    } else {
        (shown, false)
    }
}

/// The median time from one frame to the next.
fn typical_step(times: &[Option<i64>]) -> Option<i64> {
    let known = times
        .iter()
        .zip(0..)
        .filter_map(|(time, at)| Some(((*time)?, at)));
    let pairs = known.clone().zip(known.skip(1));
    // The last frames matter most, since the step also ends the stream, and a sample is enough.
    let pairs = pairs.skip_while(|(_, (_, at))| *at + 4096 < times.len() as i64);
    let mut steps: Vec<i64> = pairs
        .map(|((a, i), (b, j))| (b - a + (j - i) / 2) / (j - i))
        .filter(|&step| step > 0)
        .collect();
    let middle = steps.len().checked_sub(1)? / 2;
    Some((*steps.select_nth_unstable(middle).1).min(1 << 31))
}

/// Fills gaps, ignores lone outliers, and continues across restarts. Also returns whether any time
/// that was given had to change.
fn repair(times: &[Option<i64>], step: i64, format: &str) -> (Vec<i64>, bool) {
    let mut known = times
        .iter()
        .enumerate()
        .filter_map(|(at, time)| Some((at, (*time)?)));
    let mut ticks: Vec<i64> = Vec::with_capacity(times.len());
    let (mut shift, mut changed) = (0_i64, false);
    while let Some((at, given)) = known.next() {
        let time = given.saturating_add(shift).min(LARGEST_TICK);
        let Some(&last) = ticks.last() else {
            ticks.extend(
                (0..=at as i64)
                    .rev()
                    .map(|before| (time - before * step).max(-LARGEST_TICK)),
            );
            continue;
        };
        let mut later = known.clone().map(|(_, later)| later.saturating_add(shift));
        let is_outlier = match time < last {
            true => later.take(LONGEST_DIP).any(|later| later >= last),
            false => later
                .next()
                .is_some_and(|next| (last..time).contains(&next)),
        };
        if is_outlier {
            changed = true;
            continue;
        }
        let frames = (at + 1 - ticks.len()) as i64;
        let time = if time < last || is_false_wrap(format, last.saturating_sub(shift), given) {
            (last + frames * step).min(LARGEST_TICK)
        } else {
            time
        };
        changed |= time - given != shift;
        shift = time - given;
        let span = i128::from(time - last);
        ticks.extend(
            (1..frames).map(|nth| last + (span * i128::from(nth) / i128::from(frames)) as i64),
        );
        ticks.push(time);
    }
    while let Some(&last) = ticks.last().filter(|_| ticks.len() < times.len()) {
        ticks.push((last + step).min(LARGEST_TICK));
    }
    (ticks, changed)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each frame is its place in storage and its presentation time.
    fn ticks(frames: &[(u32, Option<i64>)]) -> Vec<i64> {
        let stamps: Vec<_> = frames
            .iter()
            .map(|&(stored, presentation)| Stamp {
                stored,
                time: Time::new(presentation, None),
            })
            .collect();
        let clock = Clock {
            format: "mpegts",
            time_base: Some((1, 1000)),
            frame_rate: None,
            last_duration: None,
        };
        let timeline = Timeline::new(&stamps, clock).0;
        assert!(timeline.is_valid());
        timeline.ticks
    }

    fn in_order(times: &[i64]) -> Vec<i64> {
        ticks(
            &(0..)
                .zip(times)
                .map(|(at, &time)| (at, (time != -1).then_some(time)))
                .collect::<Vec<_>>(),
        )
    }

    #[test]
    fn good_times_keep_their_gaps_and_repeats() {
        assert_eq!(in_order(&[100, 110, 110, 500]), [0, 10, 10, 400]);
    }

    #[test]
    fn missing_times_are_filled() {
        assert_eq!(in_order(&[-1, 10, -1, -1, 40, -1]), [0, 10, 20, 30, 40, 50]);
    }

    #[test]
    fn a_restart_continues_the_clock() {
        assert_eq!(in_order(&[50, 60, 70, 0, 10, 20]), [0, 10, 20, 30, 40, 50]);
    }

    #[test]
    fn a_restart_is_told_from_a_wrap() {
        let period = 1 << 33;
        let restart = [9_000_000, 9_000_010, period, period + 10];
        assert_eq!(in_order(&restart), [0, 10, 20, 30]);
        let wrap = [period - 20, period - 10, period + 30, period + 40];
        assert_eq!(in_order(&wrap), [0, 10, 50, 60]);
    }

    #[test]
    fn a_lone_outlier_moves_no_other_frame() {
        assert_eq!(
            in_order(&[0, 10, 9000, 30, 40, 5, 60]),
            [0, 10, 20, 30, 40, 50, 60]
        );
    }

    #[test]
    fn times_in_storage_order_go_to_the_frames_shown_there() {
        assert_eq!(
            ticks(&[(0, Some(0)), (2, Some(25)), (1, Some(10)), (3, Some(30))]),
            [0, 10, 25, 30]
        );
    }

    #[test]
    fn extreme_times_do_not_overflow() {
        let big = (1 << 60) - 1;
        let times: Vec<_> = (0..40)
            .map(|at| if at % 4 < 2 { big } else { -big })
            .collect();
        assert_eq!(in_order(&times).len(), 40);
        assert_eq!(in_order(&[i64::MAX, i64::MIN]), [0, 1]);
    }
}
