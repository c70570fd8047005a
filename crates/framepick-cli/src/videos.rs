//! The videos that a subcommand is given, and going through several.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use framepick::Source;
use framepick_draw::counted;
use framepick_platform::SHELL_EXPANDS_PATTERNS;

use crate::console;
use crate::failure::{Failure, Result};
use crate::opening::Opening;
use crate::signals;

#[derive(Args)]
pub(crate) struct Videos {
    /// Files, folders of videos, URLs, or - for stdin
    #[arg(value_name = "VIDEO", required = true, value_hint = ValueHint::AnyPath)]
    videos: Vec<PathBuf>,
}

/// Whether it is a folder, or a pattern that the shell has left to us.
fn holds_several(location: &Path) -> bool {
    let text = location.to_string_lossy();
    let is_pattern = text.contains(['*', '?']) && !text.contains("://") && !location.exists();
    text != "-" && (location.is_dir() || (is_pattern && !SHELL_EXPANDS_PATTERNS))
}

pub(crate) fn is_url(location: &Path) -> bool {
    location.to_string_lossy().contains("://") && !location.exists()
}

/// How messages name a video that may not open. A URL's secrets are left out.
pub(crate) fn name_of(location: &Path) -> String {
    Source::locate(location.as_os_str()).name()
}

impl Videos {
    /// A folder counts as several even if it holds one, so that a script can rely on what it gets.
    pub(crate) fn are_several(&self) -> bool {
        !matches!(&self.videos[..], [one] if !holds_several(one))
    }

    /// Each video, and for a folder that gives none, the reason.
    fn listed(&self) -> Vec<(PathBuf, Result)> {
        let mut listed = Vec::new();
        for given in &self.videos {
            let found = match holds_several(given) {
                true => framepick::videos_in(given).map_err(Failure::from),
                false => Ok(vec![given.clone()]),
            };
            match found {
                Ok(videos) => listed.extend(videos.into_iter().map(|video| (video, Ok(())))),
                Err(failure) => listed.push((given.clone(), Err(failure))),
            }
        }
        listed
    }

    /// Every video, or else why a folder gives none.
    pub(crate) fn all(&self) -> Result<Vec<PathBuf>> {
        let listed = self.listed().into_iter();
        listed
            .map(|(location, found)| found.map(|()| location))
            .collect()
    }

    /// Does `work` for each video. A failure is reported, and the rest are still done.
    pub(crate) fn for_each(
        &self,
        opening: &Opening,
        mut work: impl FnMut(&Path) -> Result,
    ) -> Result {
        if !self.are_several() {
            return work(&self.videos[0]);
        }
        if opening.index.is_some() {
            return Err(Failure::Usage(
                "--index belongs to one video, and several were given".into(),
            ));
        }
        let listed = self.listed();
        let (total, mut failed) = (listed.len(), Vec::new());
        for (done, (location, found)) in listed.into_iter().enumerate() {
            console::begin_video(done, total);
            match signals::check().and(found).and_then(|()| work(&location)) {
                Ok(()) => {}
                Err(Failure::Stopped) if failed.is_empty() => return Err(Failure::Stopped),
                Err(Failure::Stopped) => break,
                Err(failure) => {
                    console::report(&failure);
                    failed.push(name_of(&location));
                }
            }
        }
        let all = counted(total, "video");
        if failed.is_empty() {
            console::complain("done", &format!("{all}, none failed"));
            return Ok(());
        }
        let (count, names) = (failed.len(), failed.join(", "));
        Err(Failure::Failed(format!("{count} of {all} failed: {names}")))
    }
}
