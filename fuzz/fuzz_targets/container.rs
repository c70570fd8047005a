#![no_main]

use std::time::Duration;

use framepick::{GeometryMode, Limits, Opener, Options, Output, Sample, Source};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let limits = Limits::new().max_pixels(128 * 128).max_frames(1000);
    let limits = limits.timeout(Duration::from_secs(1));
    let options = Options::new().limits(limits).threads(1).geometry(GeometryMode::Display);
    if let Ok(video) = Opener::new(options).open(Source::bytes(data.to_vec())) {
        assert_eq!(video.metadata().num_frames, video.len());
        drop(video.read(Sample::count(2), &Output::default()));
    }
});
