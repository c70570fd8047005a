//! A folder of frames and its manifest.
//!
//! An earlier sample in the folder is replaced or added to. Its manifest says which files those
//! are, and no other file is ever overwritten or removed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use framepick_draw::counted;
use serde_json::{Value, json};

use crate::failure::{Failure, Result};
use crate::selecting::Frame;
use crate::staging::{Staging, move_into_place};
use crate::{console, signals};

const MANIFEST: &str = "manifest.json";
const GENERATOR: &str = "framepick";
const PREFIX: &str = "frame_";

/// What a sample's frames are of.
pub(crate) struct Subject {
    pub(crate) source: String,
    pub(crate) width: usize,
    pub(crate) height: usize,
}

impl Subject {
    /// How an earlier sample differs, if it does.
    fn difference(&self, manifest: &Value) -> Option<String> {
        let source = manifest["source"].as_str().unwrap_or_default();
        let real = |name: &str| fs::canonicalize(name).unwrap_or_else(|_| name.into());
        if real(source) != real(&self.source) {
            return Some(format!("of {source}, not {}", self.source));
        }
        let (width, height) = (&manifest["width"], &manifest["height"]);
        (*width != self.width || *height != self.height)
            .then(|| format!("of {width}x{height}, not {}x{}", self.width, self.height))
    }
}

pub(crate) struct Folder {
    staging: Staging,
    target: PathBuf,
    subject: Subject,
    appends: bool,
    earlier: HashSet<String>,
    /// Then a file of the same name holds another picture.
    earlier_differs: bool,
    written: HashSet<String>,
    /// The frames asked for that the earlier sample keeps.
    kept: usize,
    /// The manifest's frames, each as a line of JSON.
    entries: Vec<String>,
}

impl Folder {
    pub(crate) fn create(target: &Path, subject: Subject, appends: bool) -> Result<Self> {
        if target.symlink_metadata().is_ok() && !target.is_dir() {
            return Err(Failure::at(target, "exists, and is not a folder"));
        }
        let manifest = earlier_manifest(&target.join(MANIFEST))?;
        let difference = manifest.as_ref().and_then(|old| subject.difference(old));
        if let Some(difference) = difference.as_ref().filter(|_| appends) {
            let cause = format!("holds frames {difference}; --append cannot mix them");
            return Err(Failure::at(target, cause));
        }
        let frames = || {
            manifest
                .iter()
                .filter_map(|old| old["frames"].as_array())
                .flatten()
        };
        let names = frames().filter_map(|frame| frame["file"].as_str());
        let failure = |error| Failure::at(target, error);
        let folder = Self {
            staging: Staging::near(target).map_err(failure)?,
            target: target.to_owned(),
            subject,
            appends,
            earlier: names
                .filter(|name| is_frame_name(name))
                .map(str::to_owned)
                .collect(),
            earlier_differs: difference.is_some(),
            written: HashSet::new(),
            kept: 0,
            entries: frames().filter(|_| appends).map(Value::to_string).collect(),
        };
        fs::create_dir(folder.staged()).map_err(failure)?;
        Ok(folder)
    }

    fn staged(&self) -> PathBuf {
        self.staging.path().join("unfinished")
    }

    /// `digits` makes names sort as numbers do. A repeated frame shares its file.
    pub(crate) fn add(
        &mut self,
        frame: &Frame,
        digits: usize,
        extension: &str,
        encode: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> Result {
        let name = format!("{PREFIX}{:0digits$}.{extension}", frame.number);
        let entry = json!({
            "file": name,
            "index": frame.number,
            "timestamp": frame.time,
            "duration": frame.duration,
            "damaged": frame.damaged,
        });
        let target = self.target.join(&name);
        if !(self.appends && self.earlier.contains(&name)) {
            self.entries.push(entry.to_string());
        } else if target.is_file() {
            self.kept += 1;
            return Ok(());
        }
        if self.written.contains(&name) {
            return Ok(());
        }
        if target
            .symlink_metadata()
            .is_ok_and(|facts| facts.is_dir() || !self.earlier.contains(&name))
        {
            return Err(Failure::at(
                &target,
                "exists, and is not from an earlier sample; choose another folder",
            ));
        }
        let stored = encode().and_then(|file| fs::write(self.staged().join(&name), file));
        self.written.insert(name);
        stored.map_err(|error| Failure::at(&target, error))
    }

    /// Returns how many of the frames asked for were there already.
    pub(crate) fn finish(self) -> Result<usize> {
        signals::check()?;
        let facts = [
            ("generator", json!(GENERATOR)),
            ("source", json!(self.subject.source)),
            ("width", json!(self.subject.width)),
            ("height", json!(self.subject.height)),
        ];
        let facts = facts
            .map(|(name, value)| format!("  \"{name}\": {value},\n"))
            .concat();
        let frames = self.entries.join(",\n    ");
        let manifest = format!("{{\n{facts}  \"frames\": [\n    {frames}\n  ]\n}}\n");
        let lost = fs::write(self.staged().join(MANIFEST), manifest)
            .and_then(|()| self.publish())
            .map_err(|error| Failure::at(&self.target, error))?;
        if lost > 0 {
            let (folder, frames) = (self.target.display(), counted(lost, "frame"));
            let advice = match self.earlier_differs {
                true => ", which had another video or size",
                false => "; --append would have kept it",
            };
            let message = format!("{folder}: deleted {frames} of the earlier sample{advice}");
            console::complain("warning", &message);
        }
        Ok(self.kept)
    }

    /// Returns the number of earlier pictures that are gone.
    fn publish(&self) -> io::Result<usize> {
        if !self.target.exists() {
            return move_into_place(&self.staged(), &self.target).map(|()| 0);
        }
        let mut lost = 0;
        for name in &self.written {
            let target = self.target.join(name);
            lost += usize::from(self.earlier_differs && target.exists());
            fs::rename(self.staged().join(name), target)?;
        }
        fs::rename(self.staged().join(MANIFEST), self.target.join(MANIFEST))?;
        for name in self
            .earlier
            .difference(&self.written)
            .filter(|_| !self.appends)
        {
            // The user may have removed it already.
            lost += usize::from(fs::remove_file(self.target.join(name)).is_ok());
        }
        Ok(lost)
    }
}

fn earlier_manifest(path: &Path) -> Result<Option<Value>> {
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let content: Value = file
        .and_then(|file| serde_json::from_reader(BufReader::new(file)).ok())
        .unwrap_or_default();
    if content["generator"] != GENERATOR || !content["frames"].is_array() {
        return Err(Failure::at(
            path,
            "exists, and is not from an earlier sample; choose another folder",
        ));
    }
    Ok(Some(content))
}

fn is_frame_name(name: &str) -> bool {
    let parts = name
        .strip_prefix(PREFIX)
        .and_then(|rest| rest.split_once('.'));
    parts.is_some_and(|(number, extension)| {
        number.parse::<u64>().is_ok() && matches!(extension, "png" | "jpg")
    })
}
