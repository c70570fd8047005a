#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| framepick_cli::fuzz_list(text));
