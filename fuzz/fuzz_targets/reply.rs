#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| framepick::fuzzing::reply(text));
