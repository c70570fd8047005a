//! What the heading of a column says about its values.

use super::kind::Kind;

const FRAME_WORDS: &str = "frame frames framenumber frameindex frameid";
const TIME_WORDS: &str = "t time times timestamp timestamps";
/// A column with one of these holds moments, as times or as frame numbers.
const EVENT_WORDS: &str = "begin elapsed end offset onset onsets start stop when";
/// These leave `frame` as plain as it was. Without it, they number the rows.
const NUMBER_WORDS: &str = "id idx index no nr num number numbers";
const COUNTER_WORDS: &str = "count n row subject trial unnamed";
/// Units whose length the file does not tell.
const OTHER_UNITS: &str = "beats bins dts pts samples scans steps tick ticks tr trs volumes";
/// These are also the minimum, a height, a heart rate, metres and so on.
const DOUBTFUL_UNITS: &str = "d h hr m min mm ns us";
/// Beside `t_max`, `box_w` or `onset_cs`, the same heading with `min`, `h` or `us` has no unit.
const COUNTERPARTS: &str = "avg cs max maximum mean w";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// How many seconds a unit has.
pub(super) fn seconds_in(unit: &str) -> Option<f64> {
    let begins = |start| unit.starts_with(start);
    match unit {
        "ns" | "nsec" | "nanos" | "nanosecond" | "nanoseconds" => Some(1e-9),
        "us" | "µs" | "μs" | "usec" | "usecs" | "µsec" | "micros" => Some(1e-6),
        _ if begins("microsec") => Some(1e-6),
        _ if unit == "ms" || begins("msec") || begins("millis") => Some(1e-3),
        "centiseconds" => Some(1e-2),
        "s" | "ss" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        _ if is_among("m mm min mins", unit) || begins("minut") => Some(60.0),
        "h" | "hh" | "hr" | "hrs" | "hour" | "hours" => Some(3600.0),
        "d" | "days" => Some(86400.0),
        _ => None,
    }
}

/// What a plain number in a column of times counts.
pub(super) enum Unit {
    Unstated,
    Seconds(f64),
    /// With the cause.
    Doubtful(String),
}

#[derive(PartialEq)]
struct Word {
    /// In lower case.
    text: String,
    is_bracketed: bool,
    /// It stands where a unit does: `time (h)`, `time in h`, `t/h`.
    is_set_apart: bool,
}

pub(super) struct Heading(Vec<Word>);

impl Heading {
    pub(super) fn new(text: &str) -> Self {
        let mut words: Vec<Word> = Vec::new();
        let (mut is_bracketed, mut before, mut follows_slash) = (false, ' ', false);
        for character in text.chars() {
            let continues =
                before.is_alphanumeric() && !(character.is_uppercase() && before.is_lowercase());
            match (character, words.last_mut()) {
                ('(' | '[' | '{', _) => is_bracketed = true,
                (')' | ']' | '}', _) => is_bracketed = false,
                ('/', _) => follows_slash = true,
                _ if !character.is_alphanumeric() => {}
                (_, Some(word)) if continues => word.text.extend(character.to_lowercase()),
                (_, last) => {
                    let follows_in = last.is_some_and(|word| word.text == "in");
                    words.push(Word {
                        text: character.to_lowercase().collect(),
                        is_bracketed,
                        is_set_apart: std::mem::take(&mut follows_slash)
                            | is_bracketed
                            | follows_in,
                    });
                }
            }
            before = character;
        }
        Self(words)
    }

    fn has(&self, words: &str) -> bool {
        self.0.iter().any(|word| is_among(words, &word.text))
    }

    /// The word before the one at this place, or "".
    fn before(&self, at: usize) -> &str {
        at.checked_sub(1).map_or("", |at| &self.0[at].text)
    }

    fn kind_at(&self, at: usize) -> Option<Kind> {
        let word = &self.0[at].text;
        if is_among(FRAME_WORDS, word) {
            return Some(Kind::Frames);
        }
        (is_among(TIME_WORDS, word) || self.is_plain_unit(at)).then_some(Kind::Times)
    }

    fn is_plain_unit(&self, at: usize) -> bool {
        let (word, before) = (&self.0[at], self.before(at));
        let follows_time = is_among(TIME_WORDS, before) || is_among(EVENT_WORDS, before);
        match word.text.as_str() {
            text if seconds_in(text).is_none() => false,
            _ if word.is_set_apart => true,
            "s" => at > 0 && at + 1 == self.0.len(),
            "second" => at + 1 == self.0.len(),
            "min" => follows_time && before != "t",
            "d" | "m" | "mm" => false,
            text => follows_time || !is_among(DOUBTFUL_UNITS, text),
        }
    }

    /// A heading that speaks of both, as `frame time` does, holds times. `time (frames)` does not.
    pub(super) fn kind(&self) -> Option<Kind> {
        let places = || (0..self.0.len()).rev();
        let set_apart = places().filter(|&at| self.0[at].is_set_apart);
        set_apart.chain(places()).find_map(|at| self.kind_at(at))
    }

    /// Whether it says this and no more, unlike `frame rate`, `num frames` or `end time`.
    pub(super) fn names(&self, kind: Kind) -> bool {
        let is_plain = |at: usize| {
            let word = &self.0[at].text;
            let is_number = kind == Kind::Frames && at > 0 && is_among(NUMBER_WORDS, word);
            let is_unit = self.0[at].is_bracketed && kind == Kind::Times;
            self.kind_at(at).is_some() || word == "in" || is_number || is_unit
        };
        self.kind() == Some(kind) && (0..self.0.len()).all(is_plain)
    }

    /// As `onset` and `start frame` do.
    pub(super) fn names_an_event(&self) -> bool {
        self.has(EVENT_WORDS)
    }

    /// Beside a start, `seconds` and `frames` may be how long something lasts.
    pub(super) fn may_be_a_length(&self) -> bool {
        !self.has(TIME_WORDS) && !self.has("frame framenumber frameindex frameid")
    }

    /// As `trial`, `#` and the unnamed first column of pandas do.
    pub(super) fn numbers_the_rows(&self) -> bool {
        let counts = self.0.is_empty() || self.has(NUMBER_WORDS) || self.has(COUNTER_WORDS);
        counts && self.kind().is_none() && !self.names_an_event()
    }

    /// Whether `1:30` may be an hour and a half, as it is under `hh:mm`.
    pub(super) fn counts_hours(&self) -> bool {
        let has = |unit| {
            self.0
                .iter()
                .any(|word| seconds_in(&word.text) == Some(unit))
        };
        has(3600.0) && !has(1.0)
    }

    /// As a cell in a row of units is.
    pub(super) fn is_only_a_unit(&self) -> bool {
        matches!(&self.0[..], [word] if seconds_in(&word.text).is_some())
    }

    /// Whether `other` is the same heading with, say, `max` in place of the word at `at`.
    fn has_counterpart(&self, at: usize, other: &Self) -> bool {
        let agrees = |(place, (mine, theirs)): (usize, (&Word, &Word))| match place == at {
            true => is_among(COUNTERPARTS, &theirs.text),
            false => mine == theirs,
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).enumerate().all(agrees)
    }

    /// `others` are the headings beside it.
    pub(super) fn unit(&self, others: &[Self]) -> Unit {
        let (mut stated, mut doubt) = (Vec::new(), None);
        // No heading is longer. The cap keeps a file of one endless line quick.
        for (at, word) in self.0.iter().enumerate().take(64) {
            let text = word.text.as_str();
            let unit = text.trim_start_matches(|c: char| c.is_numeric() || c == 'x');
            let next = self.0.get(at + 1).map_or("", |next| &next.text);
            let Some(seconds) = seconds_in(unit) else {
                // ffprobe's `pts_time` is in seconds.
                let is_other = is_among(OTHER_UNITS, text) && !is_among(TIME_WORDS, next);
                if is_other || (word.is_bracketed && at > 0) {
                    doubt = Some(format!("{text:?} is no known unit of time"));
                }
                continue;
            };
            let follows_number = self.before(at).ends_with(char::is_numeric)
                && self.0[at - 1].is_bracketed == word.is_bracketed;
            let is_paired = is_among(DOUBTFUL_UNITS, text)
                && others.iter().any(|other| self.has_counterpart(at, other));
            // As in `min.sec`.
            let leads_unit = seconds_in(next).is_some() && self.before(at) != "t";
            if unit != text || follows_number {
                doubt = Some(format!("a number stands before {unit:?}"));
            } else if !is_paired && text != "m" && (self.is_plain_unit(at) || leads_unit) {
                stated.push((word.is_set_apart, seconds));
            } else if text == "m" && leads_unit {
                return Unit::Doubtful("it names several units".into());
            } else if seconds != 1.0 {
                doubt = Some(format!("{text:?} may be a unit or mean something else"));
            }
        }
        if stated.iter().any(|&(is_set_apart, _)| is_set_apart) {
            stated.retain(|&(is_set_apart, _)| is_set_apart);
        }
        stated.dedup();
        match stated[..] {
            [] => doubt.map_or(Unit::Unstated, Unit::Doubtful),
            [(_, seconds)] => Unit::Seconds(seconds),
            _ => Unit::Doubtful("it names several units".into()),
        }
    }
}
