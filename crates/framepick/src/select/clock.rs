//! Times as people type them.

use crate::error::{Error, Result};

/// Reads seconds (`90`), minutes and seconds (`1:30`) or hours, minutes and seconds (`00:01:30.5`).
/// The last may also be spelled as in subtitles: `00:01:30,500`.
///
/// ```
/// assert_eq!(framepick::parse_time("1:30.5")?, 90.5);
/// # Ok::<(), framepick::Error>(())
/// ```
pub fn parse_time(text: &str) -> Result<f64> {
    let refuse = |why: &str| Error::invalid(format!("{text:?} is not a time: {why}"));
    let pointed = text.trim().replacen(',', ".", 1);
    let fields: Vec<_> = pointed.split(':').collect();
    let is_subtitle = |(_, after): (&str, &str)| fields.len() == 3 && after.len() == 3;
    if !text.trim().split_once(',').is_none_or(is_subtitle) {
        return Err(refuse(
            "a comma is ambiguous; write decimals with a point, as in 1.5",
        ));
    }
    if fields.len() > 3 || text.contains(';') {
        return Err(refuse(
            "a timecode's frame field is ambiguous; write seconds, as in 00:01:30.5",
        ));
    }
    let mut seconds = 0.0;
    for (at, field) in fields.iter().enumerate() {
        let is_last = at + 1 == fields.len();
        let is_plain = field
            .bytes()
            .all(|byte| byte.is_ascii_digit() || (is_last && byte == b'.'));
        let value = field
            .parse::<f64>()
            .ok()
            .filter(|value| is_plain && value.is_finite());
        let value = value.ok_or_else(|| refuse("write 90, 1:30 or 00:01:30.5"))?;
        if at > 0 && value >= 60.0 {
            return Err(refuse("minutes and seconds after a colon must be below 60"));
        }
        seconds = seconds * 60.0 + value;
    }
    Ok(seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_usual_spelling() {
        for (text, seconds) in [
            ("90", 90.0),
            (" 1:30 ", 90.0),
            ("00:01:30.5", 90.5),
            ("00:01:30,500", 90.5),
            (".5", 0.5),
            ("100:00", 6000.0),
        ] {
            assert_eq!(parse_time(text).unwrap(), seconds);
        }
    }

    #[test]
    fn names_the_cause_of_a_refusal() {
        let cases = [
            ("1,5", "comma"),
            ("1,500", "comma"),
            ("00:00:01,5", "comma"),
            ("00:00:01.2,500", "write"),
            ("00:01:30:12", "timecode"),
            ("1:75", "below 60"),
            ("1.5:30", "write"),
            ("-3", "write"),
            ("", "write"),
            ("nan", "write"),
        ];
        for (text, cause) in cases {
            assert!(
                parse_time(text).unwrap_err().to_string().contains(cause),
                "{text}"
            );
        }
    }
}
