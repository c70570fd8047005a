//! Checks on the user's own file that windows of sound are those parts of a serial decode.

use std::ops::Range;

use super::codecs::Likeness;
use super::mixer::Span;
use super::read::Sound;
use super::windows::Windows;
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::request::AudioOptions;
use crate::threads::ThreadCap;

const WINDOWS: usize = 32;
const WINDOW_SECONDS: f64 = 0.25;
/// Of full scale.
const ROUNDING: f32 = 1e-4;
/// Where a codec adds noise, the power in each of this many parts of a window must be alike.
const PARTS: usize = 4;
const POWER_RATIO: f64 = 2.0;
/// 50 dB under full scale.
const FAINT_POWER: f64 = 1e-5;

impl Sound {
    /// Compares windows of the main track in the first `seconds`. Returns how many there were, and
    /// the starts of those that differ.
    pub(crate) fn verify(
        &self,
        seconds: f64,
        threads: ThreadCap,
        control: &Control,
    ) -> Result<(usize, Vec<f64>)> {
        let target = match self.target(&AudioOptions::new(), control) {
            Err(error) if error.kind() == ErrorKind::Format => return Ok((0, Vec::new())),
            target => target?,
        };
        let track = self.track(None, control)?;
        let (limits, likeness) = (&self.media.limits, track.index.likeness());
        let fill = |span: Span| self.fill(None, target, span, control);
        let (total, mut random) = (target.sample_at(seconds), fastrand::Rng::with_seed(0));
        let len = target.sample_at(WINDOW_SECONDS).clamp(0, total.max(0)) as usize;
        let (total, rows) = (total.max(0) as usize, target.channels * len);
        if len == 0 {
            return Ok((0, Vec::new()));
        }
        let mut firsts: Vec<_> = (0..WINDOWS).map(|_| random.usize(..=total - len)).collect();
        firsts.sort_unstable();
        firsts.dedup();

        let mut serial = vec![vec![0.0; rows]; firsts.len()];
        let mut keep = |at: usize, piece: &[&[f32]]| {
            for (&first, window) in firsts.iter().zip(&mut serial) {
                let (from, until) = (first.max(at), (first + len).min(at + piece[0].len()));
                for (row, sound) in window.chunks_mut(len).zip(piece).filter(|_| from < until) {
                    row[from - first..until - first].copy_from_slice(&sound[from - at..until - at]);
                }
            }
            Ok(())
        };
        let damaged = target.stream(0.0, total, &mut keep, fill)?;

        let mut mismatches = Vec::new();
        for (&first, serial) in firsts.iter().zip(&serial) {
            let span = target.time_of(first as i64)..target.time_of((first + len) as i64);
            let starts = [span.start];
            let window = Windows::new(&starts, span.end - span.start)?;
            let window = window.read(target, limits, threads, control, fill)?;
            let unlike_damage =
                seconds_within(&window.damaged, &span) - seconds_within(&damaged, &span);
            let mut rows = window.data.chunks(len).zip(serial.chunks(len));
            if unlike_damage.abs() > target.time_of(1)
                || !rows.all(|(a, b)| are_alike(a, b, likeness))
            {
                mismatches.push(span.start);
            }
        }
        Ok((firsts.len(), mismatches))
    }
}

fn seconds_within(spans: &[Range<f64>], window: &Range<f64>) -> f64 {
    let within = |span: &Range<f64>| span.end.min(window.end) - span.start.max(window.start);
    spans.iter().map(|span| within(span).max(0.0)).sum()
}

fn are_alike(a: &[f32], b: &[f32], likeness: Likeness) -> bool {
    let differ_by_more = |most: f32| a.iter().zip(b).any(|(a, b)| (a - b).abs() > most);
    let power = |part: &[f32]| {
        let sum: f64 = part.iter().map(|&sample| f64::from(sample).powi(2)).sum();
        sum / part.len() as f64 + FAINT_POWER
    };
    match likeness {
        Likeness::Equal => !differ_by_more(0.0),
        Likeness::Close => !differ_by_more(ROUNDING),
        Likeness::Noisy => {
            let len = a.len().div_ceil(PARTS);
            let mut ratios = (a.chunks(len).zip(b.chunks(len))).map(|(a, b)| power(a) / power(b));
            !ratios.any(|ratio| ratio.max(ratio.recip()) > POWER_RATIO)
        }
    }
}

#[test]
fn silence_in_place_of_sound_is_unlike_it_for_every_codec() {
    let sound: Vec<_> = (0..400).map(|at| (at as f32).sin() / 4.0).collect();
    let noisy: Vec<_> = sound.iter().map(|sample| sample + 0.01).collect();
    let late = [&[0.0; 100], &sound[100..]].concat();
    for likeness in [Likeness::Equal, Likeness::Close, Likeness::Noisy] {
        assert!(are_alike(&sound, &sound, likeness) && !are_alike(&sound, &late, likeness));
        assert_eq!(
            are_alike(&sound, &noisy, likeness),
            likeness == Likeness::Noisy
        );
    }
}
