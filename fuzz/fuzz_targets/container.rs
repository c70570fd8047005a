#![no_main]

use std::time::Duration;

use framepick::{GeometryMode, Limits, Opener, Options, Output, Sample, Source};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut limits = Limits::default();
    (limits.max_pixels, limits.max_frames) = (128 * 128, 1000);
    limits.timeout = Some(Duration::from_secs(1));
    let options = Options::new().limits(limits).threads(1).geometry(GeometryMode::Display);
    if let Ok(video) = Opener::new(options).open(Source::bytes(data.to_vec())) {
        assert_eq!(video.metadata().num_frames, video.len());
        drop(video.read(Sample::count(2), &Output::default()));
    }
});
