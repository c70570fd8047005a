//! Decides, once for a track, when each packet plays. Pure.
//!
//! A stamp says roughly where a packet lies, and the count of samples before it says exactly. So
//! packets are laid end to end, and jump only where the stamps that follow all say so.

use std::ops::Range;

use super::index::Record;
use super::restarts::Restart;

/// Stamps that are rounded to 1 ms stay within this many seconds.
const ROUNDING: f64 = 0.0012;
/// In seconds. Stamps that stray further are no timer's wobble.
const WIDEST_WOBBLE: f64 = 0.1;
/// How many seconds stamps may creep away from the samples before they are followed.
const DRIFT: f64 = 0.02;
/// A jump needs the word of the most stamps, or of the fewest if they span this many seconds.
const MOST_STAMPS: usize = 16;
const FEWEST_STAMPS: usize = 3;
const LONGEST_WAIT: f64 = 2.0;
/// A step back by more seconds begins another recording.
const LONGEST_OVERLAP: f64 = 0.1;
/// Sound is stored less than this many seconds from its frames.
const INTERLEAVING: f64 = 2.0;

/// How exact a track's stamps can be, in seconds.
#[derive(Clone, Copy)]
pub(super) struct Precision {
    pub tick: f64,
    /// How far into its packet the sample that a stamp is for may lie.
    pub slack: f64,
}

/// Replaces the stamps by times. With the frames' `restarts` the sound follows the frames, and
/// without them each recording follows the last.
pub(super) fn place(records: &mut [Record], precision: Precision, restarts: Option<&[Restart]>) {
    let jumps = lay_out(records, precision);
    if !jumps.is_empty() || restarts.is_some_and(|restarts| !restarts.is_empty()) {
        let cuts = join(records, &jumps, restarts);
        cut_overlaps(records, &cuts);
    }
}

/// The gaps that are damage: those after a loss, and beside packets of unknown length.
pub(super) fn losses(records: &[Record]) -> Vec<Range<f64>> {
    let is_doubtful =
        |pair: &&[Record]| pair[0].is_guessed || pair[1].is_guessed || pair[1].follows_loss;
    let pairs = records.windows(2).filter(is_doubtful);
    let gaps = pairs.map(|pair| pair[0].end()..pair[1].time);
    gaps.filter(|gap| gap.end - gap.start > 1e-6).collect()
}

/// For each stamped packet: the seconds of sound before it, and its stamp less those.
fn offsets(records: &[Record]) -> impl Iterator<Item = (f64, f64)> {
    let mut elapsed = 0.0;
    records.iter().filter_map(move |record| {
        let before = elapsed;
        elapsed += record.seconds();
        (!record.time.is_nan()).then_some((before, record.time - before))
    })
}

/// How far the stamps usually swing both ways. Gaps lead only one way, and so do not count.
fn wobble(records: &[Record]) -> f64 {
    let (mut offsets, mut swings) = (offsets(records).peekable(), Vec::new());
    while let Some(&(_, first)) = offsets.peek() {
        let (mut low, mut high, mut rise, mut fall) = (first, first, 0.0_f64, 0.0_f64);
        for (_, offset) in offsets.by_ref().take(MOST_STAMPS) {
            (low, high) = (low.min(offset), high.max(offset));
            (rise, fall) = (rise.max(offset - low), fall.max(high - offset));
        }
        swings.push(rise.min(fall));
    }
    // The last group is short.
    swings.truncate(swings.len().max(2) - 1);
    swings.retain(|&swing| swing <= WIDEST_WOBBLE);
    let middle = swings.len().checked_sub(1).map(|last| last / 2);
    middle.map_or(0.0, |at| {
        *swings.select_nth_unstable_by(at, f64::total_cmp).1
    })
}

/// Gives each packet its time on the stamps' clock. Returns the packets at which that jumps.
fn lay_out(records: &mut [Record], Precision { tick, slack }: Precision) -> Vec<usize> {
    let tolerance = ROUNDING + slack + 1.25 * wobble(records);
    let start = offsets(records).next().map_or(0.0, |(_, offset)| offset);
    // Whole samples are summed, so that no error builds up.
    let (mut sample, mut rate) = (start, 1.0);
    let (mut jumps, mut last_offset) = (Vec::new(), 0.0_f64);
    for at in 0..records.len() {
        let record = records[at];
        if f64::from(record.rate) != rate {
            sample = (sample / rate * f64::from(record.rate)).round();
            rate = record.rate.into();
        }
        if !record.time.is_nan() {
            let mut offset = record.time - sample / rate;
            let least = match (offset - last_offset).abs() > tolerance {
                true => tolerance,
                false => tolerance + DRIFT,
            };
            if offset.abs() > least
                && let Some(jump) = jump(&records[at..], sample / rate, least, tolerance)
            {
                sample += (unrounded(jump, &record, tick) * rate).round();
                offset -= jump;
                jumps.push(at);
            }
            last_offset = offset;
        }
        records[at].time = sample / rate;
        sample += f64::from(record.count);
    }
    jumps
}

/// How far from `time` the first packet lies, if the stamps from it on all say over `least`.
fn jump(records: &[Record], time: f64, least: f64, tolerance: f64) -> Option<f64> {
    let own = records[0].time - time;
    let (mut nearest, mut is_seconded) = (own.abs(), false);
    for (nth, (elapsed, offset)) in offsets(records).enumerate().take(MOST_STAMPS) {
        if nth >= FEWEST_STAMPS && elapsed > LONGEST_WAIT {
            break;
        }
        nearest = nearest.min((offset - time) * own.signum());
        is_seconded |= nth == 1 && (offset - time - own).abs() <= tolerance;
    }
    let is_own = is_seconded || own.abs() - nearest <= tolerance;
    (nearest > least).then_some(if is_own { own } else { nearest.copysign(own) })
}

/// A whole number of packets, if only the clock's rounding can have parted `jump` from that.
fn unrounded(jump: f64, record: &Record, tick: f64) -> f64 {
    let whole = (jump / record.seconds()).round() * record.seconds();
    let is_rounded = tick * f64::from(record.rate) > 1.0 && tick <= ROUNDING;
    match is_rounded && (whole - jump).abs() <= 1.01 * tick {
        true => whole,
        false => jump,
    }
}

/// Moves the stretches between jumps onto one clock, and hides their starts where those come too
/// early. Returns the packets before which all sound must have ended, and by when.
fn join(
    records: &mut [Record],
    jumps: &[usize],
    restarts: Option<&[Restart]>,
) -> Vec<(usize, f64)> {
    let (mut cuts, mut shift, mut floor) = (Vec::new(), 0.0, f64::NEG_INFINITY);
    let (mut passed, mut start) = (0, 0);
    // Where the sound so far ends, and how long it is since the clock last went far back.
    let (mut end, mut heard) = (f64::NEG_INFINITY, 0.0);
    for &next in jumps.iter().chain([&records.len()]) {
        let stretch = &mut records[start..next];
        let (Some(first), Some(last)) = (stretch.first(), stretch.last()) else {
            continue;
        };
        let span = first.time..last.end();
        // Its first and last packets may be stored among the frames of another recording.
        let inside = stretch.partition_point(|record| record.time < span.start + INTERLEAVING);
        let position = stretch[inside.min(stretch.len() / 2)].position;
        let restarted = restarts.and_then(|restarts| {
            let ahead = restarts[passed..].iter();
            let new = ahead.take_while(|restart| restart.position <= position);
            new.inspect(|_| passed += 1).last()
        });
        if let Some(restart) = restarted {
            (shift, floor, heard) = (restart.shift, restart.time, 0.0);
            cuts.push((start, floor));
        } else if span.start + shift < end - LONGEST_OVERLAP {
            match restarts {
                None => shift = end - span.start,
                // The frames run on, so one side has wrong stamps: more likely the shorter one.
                Some(_) if span.end - span.start < heard => floor = end,
                Some(_) => heard = 0.0,
            }
        }
        if shift != 0.0 || floor > span.start {
            (stretch.iter_mut()).for_each(|record| shift_and_hide(record, shift, floor));
        }
        end = stretch.last().map_or(end, Record::end);
        (heard, start) = (heard + span.end - span.start, next);
    }
    // A demuxer complains of the header with which another recording begins.
    for &(first, _) in &cuts {
        let after = records[first..].iter_mut();
        (after.take_while(|record| record.follows_loss))
            .for_each(|record| record.follows_loss = false);
    }
    cuts
}

fn shift_and_hide(record: &mut Record, shift: f64, floor: f64) {
    let rate = f64::from(record.rate);
    let sample = (record.time * rate).round() + (shift * rate).round();
    let first_heard = sample.max((floor * rate).round());
    let hidden = ((first_heard - sample) as u32).min(record.count);
    (record.skip, record.count) = (record.skip + hidden, record.count - hidden);
    record.time = first_heard / rate;
}

/// Where packets overlap, the later one is heard.
fn cut_overlaps(records: &mut [Record], cuts: &[(usize, f64)]) {
    let (mut limit, mut cuts) = (f64::INFINITY, cuts.iter().rev().peekable());
    for (at, record) in records.iter_mut().enumerate().rev() {
        let room = (limit - record.time) * f64::from(record.rate) + 0.5;
        record.count = record.count.min(room as u32);
        record.time = record.time.min(limit);
        limit = record.time;
        if let Some(&(_, cut)) = cuts.next_if(|(first, _)| *first == at) {
            limit = limit.min(cut);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where packets of 1024 samples at 48 kHz begin, given their stamps in samples.
    fn placed(
        stamps: impl Iterator<Item = i64>,
        tick: f64,
        restarts: Option<&[Restart]>,
    ) -> Vec<i64> {
        let record = |(stamp, position): (i64, u64)| Record {
            position,
            time: stamp as f64 / 48e3,
            count: 1024,
            rate: 48_000,
            ..Record::default()
        };
        let mut records: Vec<_> = stamps.zip(0..).map(record).collect();
        place(&mut records, Precision { tick, slack: 0.0 }, restarts);
        assert!(records.is_sorted_by(|a, b| a.end() <= b.time + 1e-9));
        let in_samples = |record: &Record| (record.time * 48e3).round() as i64;
        records.iter().map(in_samples).collect()
    }

    fn unbroken(count: i64) -> Vec<i64> {
        (0..count).map(|at| at * 1024).collect()
    }

    #[test]
    fn wandering_stamps_and_an_outlier_move_nothing() {
        let error = |at: i64| [0, 300, -200, 90_000, 250, -400][at as usize % 6];
        // It ends on a true stamp, since nothing can contradict the last one.
        let stamps = (0..103).map(|at| at * 1024 + error(at));
        assert_eq!(placed(stamps, 0.0, None), unbroken(103));
    }

    #[test]
    fn a_coarse_timer_moves_nothing() {
        let stamps = (0..500).map(|at| at * 1024 / 750 * 750);
        assert_eq!(placed(stamps, 0.001, None), unbroken(500));
    }

    #[test]
    fn gaps_and_overlaps_are_followed_from_their_first_packet() {
        let offset = |at: i64| [0, 100, 5000, 5000, 5000, 4000][at as usize / 10] + at / 59 * 70;
        let stamps: Vec<_> = (0..60).map(|at| at * 1024 + offset(at)).collect();
        assert_eq!(placed(stamps.iter().copied(), 0.0, None), stamps);
    }

    #[test]
    fn a_drifting_clock_is_followed_in_rare_steps() {
        let times = placed((0..5000).map(|at| at * 1025), 0.0, None);
        assert!((times.iter().zip(0..)).all(|(time, at)| (time - at * 1025).abs() < 1100));
        let steps = times.windows(2).filter(|pair| pair[1] - pair[0] != 1024);
        assert_eq!(steps.count(), 4);
    }

    #[test]
    fn lost_packets_leave_their_exact_length_despite_rounding() {
        let exact = (0..100).map(|at| (at + at / 50 * 7) * 1024);
        let rounded = exact.clone().map(|time| (time + 24) / 48 * 48);
        assert_eq!(placed(rounded, 0.001, None), exact.collect::<Vec<_>>());
    }

    #[test]
    fn a_restart_follows_the_frames_or_else_the_sound() {
        let stamps = (0..200).map(|at| at % 100 * 1024);
        assert_eq!(placed(stamps.clone(), 0.0, None), unbroken(200));
        let restart = Restart {
            position: 101,
            time: 3.0,
            shift: 3.0,
        };
        let times = placed(stamps, 0.0, Some(&[restart]));
        assert_eq!(times[99..102], [99 * 1024, 144_000, 145_024]);
    }

    #[test]
    fn a_few_wrong_stamps_hide_no_other_sound() {
        let last_is_early = (0..100).map(|at| at % 99 * 1024);
        assert_eq!(placed(last_is_early, 0.0, Some(&[])), unbroken(100));
        let first_is_late = (0..100).map(|at| if at == 0 { 1 << 30 } else { at * 1024 });
        assert_eq!(
            placed(first_is_late, 0.0, Some(&[]))[1..],
            unbroken(100)[1..]
        );
    }
}
