//! The `framepick` command, as a library so that the Python wheel can offer it too.
#![forbid(unsafe_code)]

mod commands;
mod comparing;
mod console;
mod encode;
mod extensions;
mod failure;
mod folder;
mod lists;
mod manifest;
mod naming;
mod opening;
mod reading;
mod selecting;
mod shaping;
mod signals;
mod staging;
mod videos;
mod wav;

use std::ffi::OsString;

use clap::Parser;
pub use commands::{describe_fill, parse_size};
#[cfg(feature = "fuzzing")]
pub use lists::fuzz_list;

/// The command's progress bar, which shows on a terminal only.
pub fn progress_bar() -> impl framepick::Observer {
    console::Watcher::new()
}

/// Runs the command and returns its exit status: 0, 1 for a failure, or 2 for wrong usage.
///
/// `args` begins with the program's name. This is meant as the whole of a process's work: after
/// Ctrl-C, SIGTERM or a hangup it removes unfinished output and then lets the signal end the process.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match commands::Command::try_parse_from(args) {
        Ok(command) => command,
        Err(error) => {
            // Help that nobody is left to read is no failure.
            let _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    let result = command.run();
    console::clear_bar();
    signals::die_if_signalled();
    result.map_or_else(|failure| console::report(&failure), |()| 0)
}
