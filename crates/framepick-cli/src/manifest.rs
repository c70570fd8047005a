//! `manifest.json`, which says what a folder's frames are of and which files hold them.

use std::fs;
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::console::printable_json;
use crate::failure::{Failure, Result};

pub(crate) const FILE: &str = "manifest.json";
pub(crate) const IN_THE_WAY: &str =
    "exists, and is not from an earlier sample; choose another folder";
const GENERATOR: &str = "framepick";
const PREFIX: &str = "frame_";

/// What a sample's frames are of.
pub(crate) struct Subject {
    pub(crate) source: String,
    /// Tells videos apart by their content. Release 0.1.0 recorded neither this nor the stream.
    pub(crate) fingerprint: String,
    pub(crate) stream: usize,
    pub(crate) width: usize,
    pub(crate) height: usize,
}

/// It keeps what users have added to the file, such as labels.
#[derive(Default)]
pub(crate) struct Manifest {
    facts: Map<String, Value>,
    /// Each as a line of JSON.
    frames: Vec<String>,
    /// The name and number of each picture. Other names that it lists are never touched.
    pub(crate) pictures: Vec<(String, usize)>,
}

impl Manifest {
    /// The manifest in a folder, if it has one. Another program's file of that name is an error.
    pub(crate) fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let bytes = path.is_file().then(|| fs::read(&path)).transpose();
        let bytes = bytes.map_err(|error| Failure::at(&path, error))?;
        let mut facts: Map<String, Value> =
            serde_json::from_slice(&bytes.unwrap_or_default()).unwrap_or_default();
        let is_ours = facts.get("generator").is_some_and(|name| name == GENERATOR);
        let (true, Some(Value::Array(frames))) = (is_ours, facts.shift_remove("frames")) else {
            return Err(Failure::at(&path, IN_THE_WAY));
        };
        let names = frames.iter().filter_map(|frame| frame["file"].as_str());
        Ok(Some(Self {
            facts,
            pictures: names
                .filter_map(|name| Some((name.to_owned(), number_in(name)?)))
                .collect(),
            frames: frames.iter().map(printable_json).collect(),
        }))
    }

    pub(crate) fn has_fingerprint(&self) -> bool {
        self.facts.contains_key("fingerprint")
    }

    /// How the recorded subject differs from this one, if it does.
    pub(crate) fn difference(&self, subject: &Subject) -> Option<String> {
        let fact = |name| self.facts.get(name).unwrap_or(&Value::Null);
        let source = fact("source").as_str().unwrap_or_default();
        let real = |name: &str| fs::canonicalize(name).unwrap_or_else(|_| name.into());
        let has_name = real(source) == real(&subject.source);
        let is_same = fact("fingerprint")
            .as_str()
            .map_or(has_name, |old| old == subject.fingerprint);
        let (stream, width, height) = (fact("stream"), fact("width"), fact("height"));
        if !is_same && has_name {
            Some(format!(
                "of another {source}, or of this one before it changed"
            ))
        } else if !is_same {
            Some(format!("of {source}, not {}", subject.source))
        } else if !stream.is_null() && *stream != subject.stream {
            Some(format!("of stream {stream}, not {}", subject.stream))
        } else if *width != subject.width || *height != subject.height {
            Some(format!(
                "of {width}x{height}, not {}x{}",
                subject.width, subject.height
            ))
        } else {
            None
        }
    }

    /// The text of the file, with these frames after its own.
    pub(crate) fn into_text<'a>(
        mut self,
        subject: &Subject,
        more: impl Iterator<Item = &'a str>,
    ) -> String {
        self.facts.extend(
            [
                ("generator", json!(GENERATOR)),
                ("source", json!(subject.source)),
                ("fingerprint", json!(subject.fingerprint)),
                ("stream", json!(subject.stream)),
                ("width", json!(subject.width)),
                ("height", json!(subject.height)),
            ]
            .map(|(name, value)| (name.to_owned(), value)),
        );
        let line = |(name, value)| {
            format!(
                "  {}: {},\n",
                printable_json(&json!(name)),
                printable_json(value)
            )
        };
        let facts: String = self.facts.iter().map(line).collect();
        self.frames.extend(more.map(str::to_owned));
        let frames = self.frames.join(",\n    ");
        format!("{{\n{facts}  \"frames\": [\n    {frames}\n  ]\n}}\n")
    }
}

/// The numbers have as many digits as the video's length, so that names sort as numbers do.
pub(crate) fn picture_name(number: usize, video_len: usize, extension: &str) -> String {
    let digits = video_len.to_string().len().max(6);
    format!("{PREFIX}{number:0digits$}.{extension}")
}

fn number_in(name: &str) -> Option<usize> {
    let (number, extension) = name.strip_prefix(PREFIX)?.split_once('.')?;
    number
        .parse()
        .ok()
        .filter(|_| matches!(extension, "png" | "jpg"))
}
