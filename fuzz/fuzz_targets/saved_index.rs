#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| framepick::fuzzing::saved_index(data));
