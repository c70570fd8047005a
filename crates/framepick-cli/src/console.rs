//! Results on stdout; messages and progress on stderr.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use framepick::{Observer, Stage};
use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::{Failure, Result};
use crate::signals;

/// Quick work shows no bar at all.
const PATIENCE: Duration = Duration::from_millis(200);

/// indicatif draws it only if stderr is a terminal. With no stage, it counts videos.
static BAR: Mutex<Option<(Option<Stage>, ProgressBar)>> = Mutex::new(None);

/// Which of several videos is under way, for the front of a stage's bar.
static PLACE: Mutex<String> = Mutex::new(String::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Shows how far a run through several videos has come.
pub(crate) fn begin_video(done: usize, total: usize) {
    clear_bar();
    *lock(&PLACE) = format!("video {} of {total}: ", done + 1);
    let bar = styled_bar("videos {wide_bar} {pos}/{len}", total as u64).with_position(done as u64);
    bar.tick();
    *lock(&BAR) = Some((None, bar));
}

pub(crate) fn clear_bar() {
    if let Some((_, bar)) = lock(&BAR).take() {
        bar.finish_and_clear();
    }
}

pub(crate) fn write(bytes: &[u8]) -> Result {
    clear_bar();
    let mut stdout = io::stdout().lock();
    stdout
        .write_all(bytes)
        .and_then(|()| stdout.flush())
        .map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::Stopped,
            _ => Failure::Failed(format!("stdout: {error}")),
        })
}

/// Prints one line of results.
pub(crate) fn say(line: &str) -> Result {
    write(format!("{}\n", printable(line)).as_bytes())
}

/// Where files are the result, a closed pipe must not stop the remaining ones.
pub(crate) fn even_if_unheard(said: Result) -> Result {
    match said {
        Err(Failure::Stopped) => Ok(()),
        said => said,
    }
}

pub(crate) fn say_json(value: &serde_json::Value) -> Result {
    write(format!("{}\n", printable_json(value)).as_bytes())
}

/// One line of JSON. The format itself lets DEL and the C1 controls, which drive terminals, pass.
pub(crate) fn printable_json(value: &serde_json::Value) -> String {
    escaped(&value.to_string(), |code| {
        format!("\\u{:04x}", u32::from(code))
    })
}

pub(crate) fn say_fallbacks(reasons: &[impl Display]) -> Result {
    reasons
        .iter()
        .try_for_each(|reason| say(&format!("  fallback: {reason}")))
}

/// The first few frame numbers.
pub(crate) fn abridged(numbers: &[usize]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<String> = numbers.iter().take(SHOWN).map(usize::to_string).collect();
    match numbers.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// Prints a failure's message and returns the exit status.
pub(crate) fn report(failure: &Failure) -> u8 {
    let (message, status) = match failure {
        Failure::Usage(message) => (message, 2),
        Failure::Failed(message) => (message, 1),
        Failure::Stopped => return 0,
    };
    complain("error", message);
    status
}

pub(crate) fn complain(severity: &str, message: &str) {
    clear_bar();
    // With stderr gone, there is nobody left to tell.
    let _ = writeln!(
        io::stderr(),
        "framepick: {severity}: {}",
        printable(message)
    );
}

/// A file's name must not break the line or drive the terminal.
fn printable(text: &str) -> String {
    escaped(text, |code| code.escape_default().to_string())
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') {
            true => shown += &escape(character),
            false => shown.push(character),
        }
    }
    shown
}

/// Shows progress, and passes on signals.
pub(crate) struct Watcher(Instant);

impl Watcher {
    pub(crate) fn new() -> Self {
        Self(Instant::now())
    }
}

impl Observer for Watcher {
    fn interrupted(&self) -> bool {
        signals::check().is_err()
    }

    fn progress(&self, stage: Stage, done: u64, total: u64) {
        let is_due = done != total && self.0.elapsed() >= PATIENCE;
        let is_stale = |(shown, _): &(Option<Stage>, _)| {
            done == total && shown.is_some() || is_due && *shown != Some(stage)
        };
        if lock(&BAR).as_ref().is_some_and(is_stale) {
            clear_bar();
        }
        if is_due {
            let mut shown = lock(&BAR);
            let (_, bar) = shown.get_or_insert_with(|| (Some(stage), new_bar(stage, total)));
            bar.set_length(total);
            bar.set_position(done);
        }
    }
}

fn new_bar(stage: Stage, total: u64) -> ProgressBar {
    let (bytes, count) = (
        ("{decimal_bytes}", "{decimal_total_bytes}"),
        ("{pos}", "{len}"),
    );
    let (verb, (done, all)) = match stage {
        Stage::Spooling => ("copying", bytes),
        Stage::Scanning => ("scanning", bytes),
        Stage::Surveying => ("opening", count),
        Stage::Caching => ("caching", count),
        Stage::Verifying => ("verifying", count),
        _ => ("decoding", count),
    };
    let place = lock(&PLACE);
    let template = match total {
        0 => format!("{place}{verb} {done}"),
        _ => format!("{place}{verb} {{wide_bar}} {done}/{all}, {{eta}} left"),
    };
    styled_bar(&template, total)
}

fn styled_bar(template: &str, total: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(total).with_style(style)
}
