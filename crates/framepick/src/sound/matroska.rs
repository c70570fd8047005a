//! Opus in Matroska, as FFmpeg wrote it before version 6.
//!
//! A track declares its codec's delay, which readers subtract from its times. Those versions never
//! added it, so by the file's own words the sound comes about 7 ms early.

use framepick_ffmpeg::Stream;

use super::codecs::OPUS_RATE;

const FIRST_RIGHT_VERSION: u32 = 60;

/// The seconds by which the demuxer's times for `stream` are early. `starts` are its time for the
/// first packet of sound, and for frame 0.
pub(super) fn unadded_delay(stream: &Stream, writer: &str, tick: f64, starts: [f64; 2]) -> f64 {
    let delay = (f64::from(stream.leading_padding()) / f64::from(OPUS_RATE) / tick).round() * tick;
    let Some(version) = writer
        .strip_prefix("Lavf")
        .filter(|_| stream.codec == "opus")
    else {
        return 0.0;
    };
    let is_early = match version.split('.').next().map(str::parse::<u32>) {
        Some(Ok(major)) => major < FIRST_RIGHT_VERSION,
        // Bit-exact files name no version. The old ones moved the frames to make room instead.
        _ => (starts[0] + delay).abs().max((starts[1] - delay).abs()) < tick / 2.0,
    };
    if is_early { delay } else { 0.0 }
}
