//! One file for each subcommand.

mod audio;
mod cache;
mod index;
mod info;
mod plan;
mod sample;
mod sheet;
mod verify;

use std::sync::LazyLock;

pub use cache::{describe_fill, parse_size};
use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use crate::console;
use crate::failure::Result;

static VERSION: LazyLock<String> = LazyLock::new(|| {
    format!(
        "{} (FFmpeg {})",
        env!("CARGO_PKG_VERSION"),
        framepick::ffmpeg_version()
    )
});

const EXAMPLES: &str = "\
Examples:
  framepick info talk.mp4
  framepick sample talk.mp4 -n 8 -o frames
  framepick sheet talk.mp4 -o sheet.png

VIDEO is a file, a folder of videos, an http(s):// or s3:// URL, or - for stdin.
Exit status: 0, 1 for a failure, 2 for wrong usage.";

const COMPLETION_EXAMPLES: &str = "\
Examples:
  source <(framepick completions bash)
  framepick completions fish > ~/.config/fish/completions/framepick.fish";

/// Exactly the frames you ask for, out of a video, fast
#[derive(Parser)]
#[command(name = "framepick", version = VERSION.as_str(), after_help = EXAMPLES, max_term_width = 100)]
pub(crate) enum Command {
    Info(info::Info),
    Sample(sample::Sample),
    Sheet(sheet::Sheet),
    Audio(audio::Audio),
    Plan(plan::Plan),
    Index(index::Index),
    Verify(verify::Verify),
    Cache(cache::Cache),
    /// Print a shell's completion script
    #[command(after_help = COMPLETION_EXAMPLES)]
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Command {
    pub(crate) fn run(self) -> Result {
        match self {
            Self::Info(command) => command.run(),
            Self::Sample(command) => command.run(),
            Self::Sheet(command) => command.run(),
            Self::Audio(command) => command.run(),
            Self::Plan(command) => command.run(),
            Self::Index(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Cache(command) => command.run(),
            Self::Completions { shell } => {
                // Written straight to stdout, the generator would panic on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "framepick", &mut script);
                console::write(&script)
            }
        }
    }
}

#[test]
fn the_arguments_are_consistent() {
    Command::command().debug_assert();
}
