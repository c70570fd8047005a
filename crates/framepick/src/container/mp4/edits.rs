//! How many samples an edit list makes FFmpeg list. Edits may repeat them without end.

use super::boxes::{after_dates, rows, word};
use super::nested::Boxes;

/// For each edit, at most how many samples it needs: those that it shows, and whole groups around
/// them. `None` for tables too unusual to tell.
pub(super) fn samples_of_each(
    track: &Boxes,
    samples: u64,
    movie_scale: u32,
    is_sound: bool,
) -> Option<Vec<u64>> {
    let edits = read_edits(track.only(b"elst")?)?.into_iter();
    let edits: Vec<_> = edits.skip_while(|&(_, time)| time == -1).collect();
    if edits.len() <= 1 {
        return Some(vec![samples]);
    }
    let scale = i128::from(after_dates(track.only(b"mdhd")?)?);
    let clock = Clock::new(rows(track.only(b"stts")?)?)?;
    let (mut earliest, mut latest) = (0, if is_sound { scale } else { 0 });
    for table in track.all(b"ctts") {
        for row in rows::<8>(table)? {
            let delay = i128::from(word(row, 4)? as i32);
            (earliest, latest) = (earliest.min(delay), latest.max(delay));
        }
    }
    let keys = match track.all(b"stss").next() {
        Some(_) => Some(read_keys(track.only(b"stss")?)?),
        None => None,
    };
    let needed = |(duration, time): (i128, i128)| {
        let end = time + (duration * scale).checked_div(movie_scale.into())? + 1;
        let mut first = clock.count_before(time - latest).saturating_sub(1);
        let mut last = match clock.count_before(end - earliest) {
            past if past == clock.samples => samples,
            within => within + 1,
        };
        if let Some(keys) = &keys {
            let before = keys.partition_point(|&key| key <= first).checked_sub(1);
            first = before.map_or(0, |at| keys[at]);
            // FFmpeg goes on to the second keyframe, for the sake of reordered pictures.
            let after = keys.partition_point(|&key| key + 1 < last) + 1;
            last = keys.get(after).copied().unwrap_or(samples);
        }
        Some((last + 1).min(samples).saturating_sub(first).max(1))
    };
    edits.into_iter().map(needed).collect()
}

/// The duration and the start of each edit. An empty one starts at -1.
pub(crate) fn read_edits(elst: &[u8]) -> Option<Vec<(i128, i128)>> {
    let is_wide = *elst.first()? == 1;
    let edit = |row: &[u8]| {
        Some(if is_wide {
            let signed = |at: usize| Some(i64::from_be_bytes(*row[at..].first_chunk()?).into());
            (signed(0)?, signed(8)?)
        } else {
            (word(row, 0)?.into(), (word(row, 4)? as i32).into())
        })
    };
    let rows = elst.get(8..)?.chunks_exact(if is_wide { 20 } else { 12 });
    rows.map(edit).collect()
}

/// Counted from 0. `None` unless they ascend.
fn read_keys(stss: &[u8]) -> Option<Vec<u64>> {
    let number = |row: &[u8; 4]| u64::from(u32::from_be_bytes(*row).saturating_sub(1));
    let keys: Vec<_> = rows(stss)?.iter().map(number).collect();
    keys.is_sorted_by(|a, b| a < b).then_some(keys)
}

/// When samples are decoded.
struct Clock {
    /// The first sample, its time, and the duration of each, for runs of equal samples.
    runs: Vec<(u64, i128, i128)>,
    samples: u64,
}

impl Clock {
    /// `None` unless time advances with every sample.
    fn new(stts: &[[u8; 8]]) -> Option<Self> {
        let (mut runs, mut samples, mut time) = (Vec::new(), 0, 0);
        for (at, row) in stts.iter().enumerate() {
            let (count, duration) = (word(row, 0)?, i128::from(word(row, 4)? as i32));
            if duration <= 0 && (count > 1 || at + 1 < stts.len()) {
                return None;
            }
            runs.push((samples, time, duration.max(1)));
            samples += u64::from(count);
            time += i128::from(count) * duration;
        }
        Some(Self { runs, samples })
    }

    fn count_before(&self, time: i128) -> u64 {
        let next = self.runs.partition_point(|&(_, start, _)| start < time);
        let Some(&(first, start, duration)) = self.runs[..next].last() else {
            return 0;
        };
        let count = i128::from(first) + (time - start + duration - 1) / duration;
        count.min(self.samples.into()) as u64
    }
}
