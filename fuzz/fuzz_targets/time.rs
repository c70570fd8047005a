#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(seconds) = framepick::parse_time(text) {
        assert!(seconds.is_finite());
    }
});
