//! Ways into this crate's parsers for the fuzz targets. Not part of the interface.

use std::sync::Arc;

use crate::container::mp4::{Extent, Movie, fragments::fragment_starts};
use crate::control::Control;
use crate::index::{Index, Layout, seal};
use crate::plan::runs_for;
use crate::request::{Limits, Sample, Selection};
use crate::source::Source;
pub use crate::source::remote::fuzzing::reply;

/// Reads `body` as a saved index with a right checksum, and plans a request with it.
pub fn saved_index(body: &[u8]) {
    let Ok(index) = Index::from_bytes(&seal(body)) else {
        return;
    };
    let again = Index::from_bytes(&index.to_bytes()).expect("an index that was read can be saved");
    assert!(again.table == index.table);
    let table: &Arc<_> = &index.table;
    let sample = Selection::from(Sample::fps(2.0).slack(1.0));
    let frames = sample
        .resolve(table, &Limits::default())
        .expect("every index can be sampled");
    if let Layout::Mapped(map) = &table.layout {
        for run in runs_for(map, &frames) {
            assert!(
                run.load(map, 1, None).cost >= 0.0
                    && !map.packets.byte_ranges(run.packets).is_empty()
            );
        }
    }
}

/// Reads `file` as an MP4: its outline and claims, its lists of fragments, and the sample tables
/// of its first tracks.
pub fn mp4_tables(file: &[u8]) {
    let control = Control::new(None, None);
    let Ok(bytes) = Source::bytes(file.to_vec()).open(0, &control) else {
        return;
    };
    let read = |extent| Movie::read(&*bytes, extent, Limits::default(), &control);
    if let Ok(header) = read(Extent::Header) {
        let starts = fragment_starts(&*bytes, header.end, &control);
        assert!(starts.is_ok_and(|starts| starts.is_sorted()));
    }
    let Ok(movie) = read(Extent::Whole) else {
        return;
    };
    assert!(movie.end <= bytes.len());
    for id in 0..4 {
        let samples = movie
            .track(id)
            .filter(|track| track.has_one_description())
            .and_then(|track| track.samples(file.len()));
        assert!(samples.is_none_or(|samples| samples.len() <= file.len()));
        assert!(movie.last_duration(id).is_none_or(|ticks| ticks > 0));
    }
}
