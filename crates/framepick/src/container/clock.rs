//! What a format's timestamps do not say for themselves.

/// MPEG's system clock counts this many ticks, at 90 kHz, and then begins again at zero.
const CLOCK_PERIOD: i64 = 1 << 33;
const LONGEST_STEP_ACROSS_A_WRAP: i64 = 10 * 90_000;

/// Whether a step forwards from one timestamp to the next is really a restart. libavformat takes a
/// clock that restarts over a minute earlier for one that has wrapped, and adds a period to it.
pub(crate) fn is_false_wrap(format: &str, before: i64, after: i64) -> bool {
    matches!(format, "mpegts" | "mpeg")
        && after.div_euclid(CLOCK_PERIOD) > before.div_euclid(CLOCK_PERIOD)
        && after.saturating_sub(before) > LONGEST_STEP_ACROSS_A_WRAP
}

/// Whether the format holds coded pictures alone. It has no times and no rate, so its demuxer makes
/// them up.
pub(crate) fn is_raw_stream(format: &str) -> bool {
    let bare_pictures = ["mjpeg", "mjpeg_2000", "mpjpeg", "jpeg_pipe", "dnxhd", "ser"];
    let bare_streams = [
        "h261",
        "h263",
        "h264",
        "hevc",
        "vvc",
        "obu",
        "av1",
        "m4v",
        "mpegvideo",
        "vc1",
        "dirac",
        "cavsvideo",
    ];
    bare_pictures.contains(&format) || bare_streams.contains(&format)
}
