//! The clocks that an MP4's edit lists make.

use super::clock::{Clock, Piece};
use crate::container::mp4::Movie;
use crate::index::{Map, Timeline};

/// Times that differ by less are the same, but for rounding.
const SAME_TIME: f64 = 1e-5;

/// From the movie's clock to that of a track's samples.
pub(super) fn edits(movie: Option<&Movie>, id: i32) -> Clock {
    let Some(edits) = movie.and_then(|movie| movie.edits(id)) else {
        return Clock::shifted(0.0);
    };
    let pieces = edits
        .into_iter()
        .map(|edit| Piece::new(edit.span, edit.shift));
    Clock(pieces.collect())
}

/// From the frames' clock to the movie's, by where each frame's sample lies in the edits.
pub(super) fn cuts(movie: &Movie, id: i32, map: &Map, timeline: &Timeline) -> Option<Clock> {
    let (edits, times) = (edits(Some(movie), id).0, movie.sample_times(id)?);
    if movie.is_fragmented() && times.is_empty() {
        let stored_first = map.frames.iter().position(|packet| packet.at() == 0)?;
        let time = movie.first_fragment_time(id)? - edits.first()?.shift;
        return Some(Clock::shifted(time - timeline.time(stored_first)));
    }
    let frames = if edits.len() > 1 { map.frames.len() } else { 1 };
    let (mut edits, mut previous) = (edits.iter().peekable(), f64::NEG_INFINITY);
    let mut clock: Option<Clock> = None;
    for frame in 0..frames {
        let position = map.packets.records[map.frames[frame].at()].position;
        let found = times.binary_search_by_key(&position, |&(position, _)| position);
        let time = times[found.ok()?].1;
        if time <= previous {
            edits.next();
        }
        previous = time;
        let shows = |edit: &&Piece| edit.span.contains(&(time - edit.shift + SAME_TIME));
        while edits.next_if(|edit| !shows(edit)).is_some() {}
        let Some(edit) = edits.peek() else {
            break;
        };
        let shown = timeline.time(frame);
        let shift = time - edit.shift - shown;
        let clock = clock.get_or_insert_with(|| Clock::shifted(shift));
        if (clock.0.last()?.shift - shift).abs() > SAME_TIME {
            clock.change_at(shown, shift);
        }
    }
    clock
}
