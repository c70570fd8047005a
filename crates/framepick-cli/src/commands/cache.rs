//! `framepick cache`

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};
use framepick::{CacheFill, FrameCache, Source};
use framepick_draw::{counted, readable_bytes};
use serde_json::json;

use crate::console;
use crate::failure::{Failure, Result};
use crate::opening::Opening;
use crate::selecting::Selecting;
use crate::shaping::{Shaping, Values};
use crate::videos::Videos;

const EXAMPLES: &str = "\
Examples:
  framepick cache fill frames.cache talk.mp4 --max-bytes 50G
  framepick cache fill frames.cache talk.mp4 -n 32 --size 448x252
  framepick cache info frames.cache
  framepick cache clear frames.cache

Other commands use the cache with --frame-cache FOLDER.";

/// Fill, show or clear a frame cache
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Cache {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Decode videos into the cache: every frame, or the chosen ones
    Fill(Box<Fill>),
    /// Show the room that the cache takes, and its budget
    Info {
        #[command(flatten)]
        folder: Folder,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Delete the cache's entries, and nothing else
    Clear(Folder),
}

#[derive(Args)]
struct Folder {
    /// The cache's folder
    #[arg(value_hint = ValueHint::DirPath)]
    folder: PathBuf,
}

#[derive(Args)]
#[command(mut_arg("index", |arg| arg.hide(true)), mut_arg("frame_cache", |arg| arg.hide(true)))]
struct Fill {
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    videos: Videos,
    /// The budget, such as 50G or 512MiB [default: the folder's last one, or 10GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, conflicts_with_all = ["index", "frame_cache"])]
    max_bytes: Option<u64>,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    shaping: Shaping,
    #[command(flatten)]
    values: Values,
    #[command(flatten)]
    opening: Opening,
}

/// Reads a number of bytes, such as `50G` or `512MiB`.
pub fn parse_size(text: &str) -> std::result::Result<u64, &'static str> {
    parse_size::parse_size(text).map_err(|_| "expected a size such as 50G or 512MiB")
}

/// Says how much room a fill needs.
pub fn describe_fill(fill: &CacheFill) -> String {
    let (frames, bytes, budget) = (
        counted(fill.frames, "frame"),
        readable_bytes(fill.bytes),
        readable_bytes(fill.max_bytes),
    );
    match fill.bytes <= fill.max_bytes {
        true => format!("caching {frames} takes {bytes} of the budget of {budget}"),
        false => format!(
            "caching {frames} would take {bytes}, so it will stop at the budget of {budget}"
        ),
    }
}

impl Folder {
    /// Looking at a cache must not make one.
    fn existing(&self) -> Result<FrameCache> {
        self.folder
            .metadata()
            .map_err(|error| Failure::at(&self.folder, error))?;
        Ok(FrameCache::new(&self.folder, None)?)
    }
}

impl Cache {
    pub(super) fn run(self) -> Result {
        match self.action {
            Action::Fill(fill) => fill.run(),
            Action::Info { folder, json } => {
                let cache = folder.existing()?;
                let (name, size, budget) = (
                    folder.folder.display().to_string(),
                    cache.size_bytes()?,
                    cache.max_bytes()?,
                );
                if json {
                    return console::say_json(
                        &json!({"folder": name, "size_bytes": size, "max_bytes": budget}),
                    );
                }
                console::say(&format!(
                    "{name}: {} of {}",
                    readable_bytes(size),
                    readable_bytes(budget)
                ))
            }
            Action::Clear(folder) => {
                let cache = folder.existing()?;
                let size = readable_bytes(cache.size_bytes()?);
                cache.clear()?;
                console::even_if_unheard(console::say(&format!("freed {size}")))
            }
        }
    }
}

impl Fill {
    fn run(mut self) -> Result {
        let selection = self.selecting.for_every_video()?;
        let output = self.values.added_to(self.shaping.output()?)?;
        let videos = self.videos.all()?;
        let cache = FrameCache::new(&self.folder.folder, self.max_bytes)?;
        let (count, source_of) = (videos.len(), move |number: usize| {
            Ok(Source::locate(videos[number].as_os_str()))
        });
        let fill = self
            .opening
            .opener()?
            .frame_cache(cache)
            .plan_fill(count, source_of, selection, output)?;
        console::even_if_unheard(console::say(&describe_fill(&fill)))?;
        let filled = fill.run()?;
        console::even_if_unheard(console::say(&format!(
            "the cache holds {}",
            counted(filled.frames, "frame")
        )))?;
        let failed = filled.errors.len();
        for error in filled.errors {
            console::report(&error.into());
        }
        match failed {
            0 => Ok(()),
            _ => Err(Failure::Failed(format!(
                "{failed} of {} failed",
                counted(count, "video")
            ))),
        }
    }
}
