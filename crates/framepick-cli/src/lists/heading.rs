//! What the heading of a column says about its values.

use super::Kind;

const FRAME_WORDS: [&str; 5] = ["frame", "frames", "framenumber", "frameindex", "frameid"];
const TIME_WORDS: [&str; 5] = ["t", "time", "times", "timestamp", "timestamps"];
/// These leave a heading as plain as it was: `frame number`, `time in s`.
const FILLERS: [&str; 9] = [
    "id", "idx", "in", "index", "no", "nr", "num", "number", "numbers",
];

/// How many seconds a unit has.
fn unit(word: &str) -> Option<f64> {
    match word {
        "ns" | "nanoseconds" => Some(1e-9),
        "us" | "µs" | "μs" | "usec" | "microseconds" => Some(1e-6),
        "ms" | "msec" | "msecs" | "millis" | "milliseconds" => Some(1e-3),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(3600.0),
        _ => None,
    }
}

/// The words of a heading, in lower case.
pub(super) struct Heading(Vec<String>);

impl Heading {
    pub(super) fn new(text: &str) -> Self {
        let mut spaced = String::new();
        for character in text.chars() {
            if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(character);
        }
        let words = spaced.split(|character: char| !character.is_alphanumeric());
        let words = words.filter(|word| !word.is_empty());
        Self(words.map(str::to_lowercase).collect())
    }

    /// A heading that speaks of both, as `frame time` does, holds times. `time (frames)` does not.
    pub(super) fn kind(&self) -> Option<Kind> {
        self.0.iter().rev().find_map(|word| kind_of(word))
    }

    /// Whether it says this and no more, unlike `frame rate` or `end time`.
    pub(super) fn names(&self, kind: Kind) -> bool {
        let is_plain = |word: &String| kind_of(word).is_some() || FILLERS.contains(&word.as_str());
        self.kind() == Some(kind) && self.0.iter().all(is_plain)
    }

    /// The seconds in one of the column's units.
    pub(super) fn unit(&self) -> f64 {
        self.0.last().and_then(|word| unit(word)).unwrap_or(1.0)
    }
}

fn kind_of(word: &str) -> Option<Kind> {
    if FRAME_WORDS.contains(&word) {
        return Some(Kind::Frames);
    }
    (TIME_WORDS.contains(&word) || unit(word).is_some()).then_some(Kind::Times)
}
