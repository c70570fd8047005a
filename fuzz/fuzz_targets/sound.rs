#![no_main]

use std::time::Duration;

use framepick::{AudioOptions, Options, Source, Video};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut options = Options::default();
    let limits = &mut options.limits;
    (limits.max_pixels, limits.max_frames) = (128 * 128, 1000);
    (limits.max_output_bytes, limits.timeout) = (1 << 20, Some(Duration::from_secs(1)));
    options.threads = Some(1);
    let mut wanted = AudioOptions::default();
    (wanted.sample_rate, wanted.channels) = (Some(8000), Some(1));
    let video = Video::open_with(Source::bytes(data.to_vec()), options);
    if let Ok(audio) = video.and_then(|video| video.audio_clips(&[0.0, 0.25], 0.125, &wanted)) {
        assert_eq!((audio.shape, audio.data.len()), ([2, 1, 1000], 2000));
    }
});
