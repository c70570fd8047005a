//! When samples play, by the file's own tables. FFmpeg moves each cut to a packet's edge, in each
//! track by another amount, which would put sound out of step.

use std::ops::Range;

use super::Movie;
use super::boxes::{after_dates, children, find, rows, word};
use super::edits::read_edits;
use super::track::{Track, expand};

/// A span of the movie in which a track plays. In seconds.
pub(crate) struct Edit {
    pub span: Range<f64>,
    /// What to add for the time of the track's samples.
    pub shift: f64,
}

impl Movie {
    fn any_track(&self, id: i32) -> Option<Track<'_>> {
        self.tracks().find(|track| track.id() == Some(id as u32))
    }

    /// Ascending. `None` for a track without an edit list.
    pub(crate) fn edits(&self, id: i32) -> Option<Vec<Edit>> {
        let (track, movie_scale) = (self.any_track(id)?, scale(find(self.body(), &[b"mvhd"])?)?);
        let (mut edits, mut start) = (Vec::new(), 0.0);
        for (duration, time) in read_edits(find(track.0, &[b"edts", b"elst"])?)? {
            let end = start + duration.max(0) as f64 / movie_scale;
            if time >= 0 {
                let shift = time as f64 / track.scale()? - start;
                edits.push(Edit {
                    span: start..end,
                    shift,
                });
            }
            start = end;
        }
        let last = edits.last_mut()?;
        // A writer of fragments cannot know the length, and others leave it out as well.
        if self.is_fragmented || last.span.is_empty() {
            last.span.end = f64::INFINITY;
        }
        Some(edits)
    }

    /// The position of each sample in the `moov`, ascending, with its time before edits.
    pub(crate) fn sample_times(&self, id: i32) -> Option<Vec<(u64, f64)>> {
        let track = self.any_track(id)?;
        let durations = expand(rows(track.table(b"stts")?)?);
        let (scale, mut decoded) = (track.scale()?, 0_i64);
        let samples = track.samples(self.end as usize)?.into_iter().zip(durations);
        let mut times: Vec<_> = samples
            .map(|(sample, duration)| {
                let time = decoded.saturating_add(sample.delay.into());
                decoded = decoded.saturating_add(duration.into());
                (sample.position, time as f64 / scale)
            })
            .collect();
        times.sort_by_key(|&(position, _)| position);
        Some(times)
    }

    /// The time, before edits, of the track's first sample in a fragment.
    pub(crate) fn first_fragment_time(&self, id: i32) -> Option<f64> {
        let outermost = self.blocks.iter().flat_map(|block| children(&block.data));
        let fragments = outermost.filter(|(kind, _)| kind == b"moof");
        let (_, own) = fragments
            .flat_map(|(_, body)| children(body))
            .find(|(kind, body)| {
                let owner = find(body, &[b"tfhd"]).and_then(|header| word(header, 4));
                kind == b"traf" && owner == Some(id as u32)
            })?;
        let (start, run) = (find(own, &[b"tfdt"])?, find(own, &[b"trun"])?);
        let decoded = match start.first()? {
            0 => word(start, 4)?.into(),
            _ => u64::from_be_bytes(*start.get(4..)?.first_chunk()?),
        };
        // Each of these flags announces a word that comes before the first sample's delay.
        let flags = word(run, 0)?;
        let delay = match flags & 0x800 {
            0 => 0,
            _ => word(run, 8 + 4 * (flags & 0x705).count_ones() as usize)? as i32,
        };
        Some((decoded as f64 + f64::from(delay)) / self.any_track(id)?.scale()?)
    }
}

impl Track<'_> {
    fn scale(&self) -> Option<f64> {
        scale(find(self.0, &[b"mdia", b"mdhd"])?)
    }
}

/// Ticks in a second, from the header of a movie or of a track's media.
fn scale(header: &[u8]) -> Option<f64> {
    after_dates(header)
        .filter(|&scale| scale > 0)
        .map(f64::from)
}
