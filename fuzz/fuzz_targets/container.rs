#![no_main]

use std::time::Duration;

use framepick::{GeometryMode, Limits, Options, Output, Sample, Source, Video};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut limits = Limits::default();
    (limits.max_pixels, limits.max_frames) = (128 * 128, 1000);
    limits.timeout = Some(Duration::from_secs(1));
    let mut options = Options::default();
    (options.limits, options.threads) = (limits, Some(1));
    options.geometry = GeometryMode::Display;
    if let Ok(video) = Video::open_with(Source::bytes(data.to_vec()), options) {
        assert_eq!(video.metadata().num_frames, video.len());
        drop(video.read(&Sample::count(2).into(), &Output::default()));
    }
});
