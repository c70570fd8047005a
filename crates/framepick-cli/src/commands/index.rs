//! `framepick index`

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use framepick::Seek;
use framepick_draw::counted;

use crate::console;
use crate::extensions::require_index_name;
use crate::failure::{Failure, Result};
use crate::opening::Opening;
use crate::signals::Deferral;
use crate::staging::{Destination, StagedFile};
use crate::videos::{Videos, is_url};

const EXAMPLES: &str = "\
Examples:
  framepick index talk.mp4
  framepick index *.mp4 --verified --overwrite
  framepick sample talk.mp4 --index talk.mp4.fpidx -n 8 -o frames";

/// Save the index of each video, so that it need never be scanned again
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("index", |arg| arg.hide(true)))]
pub(crate) struct Index {
    #[command(flatten)]
    videos: Videos,
    /// The file to write, or an existing folder for several [default: VIDEO.fpidx]
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::AnyPath, conflicts_with = "index")]
    output: Option<PathBuf>,
    /// Also replace indexes that -o does not name in full
    #[arg(long)]
    overwrite: bool,
    /// Build the index by decoding every frame
    #[arg(long, conflicts_with = "seek")]
    verified: bool,
    #[command(flatten)]
    opening: Opening,
}

impl Index {
    pub(super) fn run(mut self) -> Result {
        if self.videos.are_several() && self.output.as_ref().is_some_and(|path| !path.is_dir()) {
            return Err(Failure::Usage(
                "with several videos, -o must be an existing folder".into(),
            ));
        }
        if self.verified {
            self.opening.seek = Some(Seek::Verified);
        }
        let mut written = HashSet::new();
        self.videos.for_each(&self.opening, |location| {
            let target = self.target(location)?;
            if written.contains(&target) {
                let cause = format!(
                    "{} is taken by another video of that name",
                    target.display()
                );
                return Err(Failure::at(location, cause));
            }
            let video = self.opening.open(location)?;
            let index = video.index()?;
            let saved = self.save(&index, &target, location)?;
            let (name, frames, kind) = (
                video.name(),
                counted(index.len(), "frame"),
                index.kind().as_str(),
            );
            let line = format!("{name}: {frames} ({kind}), {saved} as {}", target.display());
            written.insert(target);
            console::even_if_unheard(console::say(&line))
        })
    }

    /// Returns the words for what it did.
    fn save(&self, index: &framepick::Index, path: &Path, video: &Path) -> Result<&'static str> {
        if self.overwrite || self.output.as_deref() == Some(path) {
            // The library replaces another index, and no other kind of file.
            let _deferral = Deferral::new();
            index
                .save(path)
                .map_err(|error| Failure::Failed(error.to_string()))?;
            return Ok("saved");
        }
        let bytes = index.to_bytes();
        let is_as_long = path
            .metadata()
            .is_ok_and(|old| old.len() == bytes.len() as u64);
        if is_as_long && fs::read(path).is_ok_and(|old| old == bytes) {
            return Ok("already saved");
        }
        let destination = Destination {
            path: path.to_owned(),
            may_replace: false,
            video: video.to_owned(),
        };
        let mut file = StagedFile::create(&destination)?;
        file.write(&bytes)?;
        file.finish().map(|()| "saved")
    }

    fn target(&self, location: &Path) -> Result<PathBuf> {
        if let Some(file) = self.output.as_ref().filter(|path| !path.is_dir()) {
            require_index_name(file)?;
            return Ok(file.clone());
        }
        if is_url(location)
            || location == Path::new("-")
            || location
                .metadata()
                .is_ok_and(|facts| !facts.is_file() && !facts.is_dir())
        {
            return Err(Failure::Usage(
                "for a URL or a pipe, name the index file with -o".into(),
            ));
        }
        let mut name = location.file_name().unwrap_or_default().to_owned();
        name.push(".fpidx");
        Ok(self.output.as_ref().map_or_else(
            || location.with_file_name(&name),
            |folder| folder.join(&name),
        ))
    }
}
