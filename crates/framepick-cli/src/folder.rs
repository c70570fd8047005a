//! Saves a sample as a folder of pictures with a manifest.
//!
//! Only the pictures that an earlier manifest lists are ever replaced or removed, and only with
//! `--overwrite`. Runs that share a folder work apart, and take turns to move their files in.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use framepick_draw::counted;
use serde_json::json;

use crate::failure::{Failure, Result};
use crate::manifest::{self, IN_THE_WAY, Manifest, Subject};
use crate::reading::Frame;
use crate::staging::Staging;
use crate::{console, signals};

/// What to do about an earlier sample in the folder.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfUsed {
    Refuse,
    Append,
    Overwrite,
}

pub(crate) struct Folder {
    staging: Staging,
    target: PathBuf,
    subject: Subject,
    if_used: IfUsed,
    /// The names of the earlier sample's pictures, when last read.
    earlier: HashSet<String>,
    staged: HashSet<String>,
    /// The name and manifest line of each frame asked for.
    entries: Vec<(String, String)>,
}

impl Folder {
    /// `contradicts` says whether a manifest's pictures are of another video. It is asked only
    /// about a manifest that has no fingerprint.
    pub(crate) fn create(
        target: &Path,
        subject: Subject,
        if_used: IfUsed,
        contradicts: impl FnOnce(&[(String, usize)]) -> bool,
    ) -> Result<Self> {
        if target.symlink_metadata().is_ok() && !target.is_dir() {
            return Err(Failure::at(target, "exists, and is not a folder"));
        }
        let failure = |error| Failure::at(target, error);
        let mut folder = Self {
            staging: Staging::near(target).map_err(failure)?,
            // A rename refuses a name that ends in `/.`.
            target: target.components().collect(),
            subject,
            if_used,
            earlier: HashSet::new(),
            staged: HashSet::new(),
            entries: Vec::new(),
        };
        let earlier = folder.read_earlier()?;
        if !earlier.has_fingerprint() && contradicts(&earlier.pictures) {
            let cause = "holds pictures of another video, or made with other options such as \
                         --crop or --no-tone-map; --append cannot mix them";
            return Err(Failure::at(target, cause));
        }
        fs::create_dir(folder.staging.unfinished()).map_err(failure)?;
        Ok(folder)
    }

    /// The manifest to add to. Fails if the folder has a sample that this one may not join.
    fn read_earlier(&mut self) -> Result<Manifest> {
        let found = Manifest::read(&self.target)?;
        let pictures = found.iter().flat_map(|manifest| &manifest.pictures);
        self.earlier = pictures.map(|(name, _)| name.clone()).collect();
        let cause = match (found, self.if_used) {
            (None, _) | (_, IfUsed::Overwrite) => return Ok(Manifest::default()),
            (_, IfUsed::Refuse) => {
                "holds an earlier sample; add to it with --append, or replace it with --overwrite"
                    .into()
            }
            (Some(manifest), IfUsed::Append) => match manifest.difference(&self.subject) {
                Some(difference) => format!("holds frames {difference}; --append cannot mix them"),
                None => return Ok(manifest),
            },
        };
        Err(Failure::at(&self.target, cause))
    }

    fn is_listed_already(&self, name: &str) -> bool {
        self.if_used == IfUsed::Append && self.earlier.contains(name)
    }

    /// Whether the earlier sample's file stays, since the user may have drawn on it.
    fn keeps(&self, name: &str) -> bool {
        self.is_listed_already(name) && self.target.join(name).is_file()
    }

    /// A repeated frame shares its file.
    pub(crate) fn add(
        &mut self,
        frame: &Frame,
        name: String,
        encode: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> Result {
        if !self.keeps(&name) && self.staged.insert(name.clone()) {
            encode()
                .and_then(|file| fs::write(self.staging.unfinished().join(&name), file))
                .map_err(|error| Failure::at(&self.target.join(&name), error))?;
        }
        let entry = json!({
            "file": name,
            "index": frame.number,
            "timestamp": frame.time,
            "duration": frame.duration,
            "damaged": frame.damaged,
        });
        self.entries.push((name, entry.to_string()));
        Ok(())
    }

    /// Returns how many of the frames asked for were not there already.
    pub(crate) fn finish(mut self) -> Result<usize> {
        signals::check()?;
        let target = self.target.clone();
        let failure = |error| Failure::at(&target, error);
        if !target.exists() {
            self.stage_manifest(Manifest::default()).map_err(failure)?;
            target
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .map_err(failure)?;
            match fs::rename(self.staging.unfinished(), &target) {
                // Another run has made the folder meanwhile.
                Err(_) if target.is_dir() => {}
                moved => return moved.map(|()| self.entries.len()).map_err(failure),
            }
        }
        let _turn = Turn::wait(&target)?;
        let earlier = self.read_earlier()?;
        let moving = Vec::from_iter(self.staged.iter().filter(|name| !self.keeps(name)));
        for &name in &moving {
            let path = target.join(name);
            if path
                .symlink_metadata()
                .is_ok_and(|facts| facts.is_dir() || !self.earlier.contains(name))
            {
                return Err(Failure::at(&path, IN_THE_WAY));
            }
        }
        let new = self
            .entries
            .iter()
            .filter(|(name, _)| !self.keeps(name))
            .count();
        self.stage_manifest(earlier).map_err(failure)?;
        for name in moving
            .into_iter()
            .map(String::as_str)
            .chain([manifest::FILE])
        {
            fs::rename(self.staging.unfinished().join(name), target.join(name)).map_err(failure)?;
        }
        if self.if_used == IfUsed::Overwrite {
            self.remove_earlier();
        }
        Ok(new)
    }

    fn stage_manifest(&self, earlier: Manifest) -> io::Result<()> {
        let new = self
            .entries
            .iter()
            .filter(|(name, _)| !self.is_listed_already(name));
        let text = earlier.into_text(&self.subject, new.map(|(_, line)| line.as_str()));
        fs::write(self.staging.unfinished().join(manifest::FILE), text)
    }

    fn remove_earlier(&self) {
        // The user may have removed some already.
        let remove = |name: &&String| fs::remove_file(self.target.join(name)).is_ok();
        let deleted = self.earlier.difference(&self.staged).filter(remove).count();
        if deleted > 0 {
            let (folder, frames) = (self.target.display(), counted(deleted, "frame"));
            console::complain(
                "note",
                &format!("{folder}: deleted {frames} of the earlier sample"),
            );
        }
    }
}

/// The sole right to change a folder. It is a hidden folder inside it, since making one is atomic
/// on every file system, also among the machines of a cluster, and file locks are not.
struct Turn(PathBuf);

impl Turn {
    /// A run that has its turn only moves files, so the folder does not rest for this long.
    const PATIENCE: Duration = Duration::from_secs(60);

    fn wait(folder: &Path) -> Result<Self> {
        let path = folder.join(".framepick-lock");
        let (mut changed, mut since) = (None, Instant::now());
        loop {
            match fs::create_dir(&path) {
                Ok(()) => return Ok(Self(path)),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => signals::check()?,
                Err(error) => return Err(Failure::at(folder, error)),
            }
            let now = folder.metadata().and_then(|facts| facts.modified()).ok();
            if now != changed {
                (changed, since) = (now, Instant::now());
            } else if since.elapsed() > Self::PATIENCE {
                let cause =
                    "marks the folder as busy; remove it if no other framepick is writing there";
                return Err(Failure::at(&path, cause));
            }
            thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // Should this fail, the next run says what to do.
        let _ = fs::remove_dir(&self.0);
    }
}
