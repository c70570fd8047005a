#![no_main]

use std::time::Duration;

use framepick::{AudioOptions, Limits, Opener, Options, Source};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let limits = Limits::new().max_pixels(128 * 128).max_frames(1000);
    let limits = limits.max_output_bytes(1 << 20).timeout(Duration::from_secs(1));
    let wanted = AudioOptions::new().sample_rate(8000).channels(1);
    let video = Opener::new(Options::new().limits(limits).threads(1)).open(Source::bytes(data.to_vec()));
    if let Ok(audio) = video.and_then(|video| video.audio_clips(&[0.0, 0.25], 0.125, &wanted)) {
        assert_eq!((audio.shape, audio.data.len()), ([2, 1, 1000], 2000));
    }
});
