#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| framepick::fuzzing::mp4_tables(data));
