//! A folder of frames and its manifest.
//!
//! An earlier sample in the folder is replaced. Its manifest says which files those are, and no
//! other file is ever overwritten or removed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::failure::{Failure, Result};
use crate::selecting::Frame;
use crate::signals;
use crate::staging::{Staging, move_into_place};

const MANIFEST: &str = "manifest.json";
const GENERATOR: &str = "framepick";
const PREFIX: &str = "frame_";

pub(crate) struct Folder {
    staging: Staging,
    target: PathBuf,
    earlier: HashSet<String>,
    written: HashSet<String>,
    /// The manifest's frames, each as a line of JSON.
    entries: Vec<String>,
}

impl Folder {
    pub(crate) fn create(target: &Path) -> Result<Self> {
        if target.symlink_metadata().is_ok() && !target.is_dir() {
            return Err(Failure::at(target, "exists, and is not a folder"));
        }
        let earlier = earlier_files(&target.join(MANIFEST))?;
        let failure = |error| Failure::at(target, error);
        let staging = Staging::near(target).map_err(failure)?;
        let folder = Self {
            staging,
            target: target.to_owned(),
            earlier,
            written: HashSet::new(),
            entries: Vec::new(),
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
        self.entries.push(entry.to_string());
        if self.written.contains(&name) {
            return Ok(());
        }
        let target = self.target.join(&name);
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

    /// `facts` are the manifest's fields beside its list of frames.
    pub(crate) fn finish(self, facts: &[(&str, Value)]) -> Result {
        signals::check()?;
        let facts: String = facts
            .iter()
            .map(|(name, value)| format!("  \"{name}\": {value},\n"))
            .collect();
        let frames = self.entries.join(",\n    ");
        let manifest = format!(
            "{{\n  \"generator\": \"{GENERATOR}\",\n{facts}  \"frames\": [\n    {frames}\n  ]\n}}\n"
        );
        let published =
            fs::write(self.staged().join(MANIFEST), manifest).and_then(|()| self.publish());
        published.map_err(|error| Failure::at(&self.target, error))
    }

    fn publish(&self) -> io::Result<()> {
        if !self.target.exists() {
            return move_into_place(&self.staged(), &self.target);
        }
        for name in self.written.iter().map(String::as_str).chain([MANIFEST]) {
            fs::rename(self.staged().join(name), self.target.join(name))?;
        }
        for name in self.earlier.difference(&self.written) {
            // The user may have removed it already.
            let _ = fs::remove_file(self.target.join(name));
        }
        Ok(())
    }
}

fn earlier_files(manifest: &Path) -> Result<HashSet<String>> {
    if manifest.symlink_metadata().is_err() {
        return Ok(HashSet::new());
    }
    let file = manifest
        .is_file()
        .then(|| File::open(manifest).ok())
        .flatten();
    let content: Value = file
        .and_then(|file| serde_json::from_reader(BufReader::new(file)).ok())
        .unwrap_or_default();
    let Some(frames) = content["frames"]
        .as_array()
        .filter(|_| content["generator"] == GENERATOR)
    else {
        return Err(Failure::at(
            manifest,
            "exists, and is not from an earlier sample; choose another folder",
        ));
    };
    let names = frames.iter().filter_map(|frame| frame["file"].as_str());
    Ok(names
        .filter(|name| is_frame_name(name))
        .map(str::to_owned)
        .collect())
}

fn is_frame_name(name: &str) -> bool {
    let parts = name
        .strip_prefix(PREFIX)
        .and_then(|rest| rest.split_once('.'));
    parts.is_some_and(|(number, extension)| {
        number.parse::<u64>().is_ok() && matches!(extension, "png" | "jpg")
    })
}
