//! Every released index format must open for ever. The fixtures are never made again.
//!
//! The clips are 24 frames of FFmpeg's `testsrc2` from x264, with open groups of 8. The MP4 is
//! trimmed by an edit list.

use std::path::PathBuf;

use framepick::{
    Index, IndexKind, IndexSource, Opener, Options, Output, Sample, Seek, Selection, Video,
};

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", name]
        .iter()
        .collect()
}

fn check_version_1(clip: &str, kind: IndexKind, count: usize, keyframes: [usize; 3], start: f64) {
    let index = Index::load(fixture(&format!("v1-{}.fpidx", kind.as_str()))).unwrap();
    assert_eq!((index.kind(), index.len()), (kind, count));
    let opener = Opener::new(Options::new().seek(Seek::Approximate));
    let video = opener
        .open_indexed(fixture(clip), IndexSource::Loaded(index))
        .unwrap();
    assert_eq!(video.index().unwrap().kind(), kind);
    assert_eq!(video.keyframes(), keyframes);
    assert_eq!(
        video.timestamps(),
        (0..count)
            .map(|frame| frame as f64 / 10.0)
            .collect::<Vec<_>>()
    );

    let fresh = Video::open(fixture(clip)).unwrap();
    assert_eq!(video.metadata(), fresh.metadata());
    assert_eq!(video.metadata().start_time, start);
    let (some, output) = (Selection::from(Sample::count(5)), Output::default());
    let frames = video.read(&some, &output).unwrap();
    assert_eq!(*frames.data, *fresh.serial(&some, &output).unwrap().data);
    assert_eq!(video.stats().fallbacks, []);
}

#[test]
fn version_1_from_tables() {
    check_version_1("clip.mp4", IndexKind::Tables, 21, [0, 5, 13], 0.0);
}

#[test]
fn version_1_from_a_scan() {
    check_version_1("clip.ts", IndexKind::Scanned, 24, [0, 8, 16], 1.6);
}

#[test]
fn version_1_from_decoding() {
    check_version_1("clip.mkv", IndexKind::Decoded, 24, [0, 8, 16], 0.0);
}

#[test]
fn version_1_from_an_estimate() {
    check_version_1("clip.mkv", IndexKind::Estimated, 24, [0, 8, 16], 0.0);
}
