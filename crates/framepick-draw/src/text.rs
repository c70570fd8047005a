//! Times, counts and names as people read them.

/// A time to the millisecond, in a form that [`framepick::parse_time`] reads back.
///
/// ```
/// assert_eq!(framepick_draw::clock_time(62.5), "1:02.500");
/// assert_eq!(framepick_draw::clock_time(3599.9999), "1:00:00.000");
/// ```
pub fn clock_time(seconds: f64) -> String {
    let total = (seconds * 1000.0).round() as u64;
    let (hours, minutes) = (total / 3_600_000, total / 60_000 % 60);
    let rest = format!("{:02}.{:03}", total / 1000 % 60, total % 1000);
    match hours {
        0 => format!("{minutes}:{rest}"),
        _ => format!("{hours}:{minutes:02}:{rest}"),
    }
}

/// A count and its noun, which must have a regular plural.
///
/// ```
/// assert_eq!(framepick_draw::counted(1, "frame"), "1 frame");
/// assert_eq!(framepick_draw::counted(8, "frame"), "8 frames");
/// ```
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// A size in decimal units.
///
/// ```
/// assert_eq!(framepick_draw::readable_bytes(1_340_000), "1.3 MB");
/// ```
pub fn readable_bytes(bytes: u64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.iter().find(|(size, _)| bytes as f64 >= *size) {
        Some((size, unit)) => format!("{:.1} {unit}", bytes as f64 / size),
        None => counted(bytes, "byte"),
    }
}

/// Shortens a title from the left, since the end of a path says most.
pub(crate) fn shortened(title: &str, max_chars: usize) -> String {
    match title.chars().count().saturating_sub(max_chars) {
        0 => title.to_owned(),
        excess => "..."
            .chars()
            .chain(title.chars().skip(excess + 3))
            .collect(),
    }
}
