#![no_main]

use framepick_bitstream::Codec;

libfuzzer_sys::fuzz_target!(|data: &[u8]| framepick_fuzz::stream(Codec::Wmv3, data));
