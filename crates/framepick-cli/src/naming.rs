//! Where each video's output goes, from the `{name}`, `{ext}` and `{folder}` in `-o`.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::extensions::names_a_file;
use crate::failure::{Failure, Result};
use crate::staging::Destination;
use crate::videos::{Videos, is_url, name_of};

const FIELDS: [&str; 3] = ["{name}", "{ext}", "{folder}"];

pub(crate) struct Naming {
    pattern: PathBuf,
    /// Whether the user named the one output in full, or gave `--overwrite`.
    may_replace: bool,
    /// Each output so far, and the video that it is of.
    taken: HashMap<PathBuf, String>,
}

impl Naming {
    /// Several videos need a name each: `inner`, in the folder `output`, unless that has fields.
    pub(crate) fn new(
        output: &Path,
        overwrite: bool,
        videos: &Videos,
        inner: &str,
    ) -> Result<Self> {
        let text = output.to_string_lossy();
        let has_fields = FIELDS.iter().any(|field| text.contains(field));
        let pattern = if !videos.are_several() || has_fields {
            output.to_owned()
        } else if text == "-" || (!output.is_dir() && (output.exists() || names_a_file(output))) {
            return Err(Failure::Usage(format!(
                "{text} cannot hold several videos; give -o a folder, or a name with {{name}} in it"
            )));
        } else {
            output.join(inner)
        };
        Ok(Self {
            pattern,
            may_replace: overwrite || !(has_fields || videos.are_several()),
            taken: HashMap::new(),
        })
    }

    /// It decides the format, which a video's name must not.
    pub(crate) fn pattern(&self) -> &Path {
        &self.pattern
    }

    pub(crate) fn output_for(&mut self, location: &Path) -> Result<Destination> {
        let name = name_of(location);
        let output = match self.pattern.to_string_lossy().contains('{') {
            false => self.pattern.clone(),
            true => {
                let values = values(if is_url(location) {
                    Path::new(&name)
                } else {
                    location
                });
                let parts = self.pattern.iter();
                parts.map(|part| filled(part, &values)).collect()
            }
        };
        if let Some(other) = self.taken.get(&output) {
            return Err(Failure::Failed(format!(
                "{name}: {} is taken by {other}; tell them apart with {{folder}} or {{ext}} in -o",
                output.display()
            )));
        }
        self.taken.insert(output.clone(), name);
        Ok(Destination {
            path: output,
            may_replace: self.may_replace,
            video: location.to_owned(),
        })
    }
}

/// In the order of `FIELDS`.
fn values(video: &Path) -> [OsString; 3] {
    let video = std::path::absolute(video).unwrap_or_else(|_| video.to_owned());
    let parent = video.parent().unwrap_or(&video);
    // `..` has no name of its own.
    let real = parent.canonicalize().unwrap_or_default();
    // The stem of `...mp4` would lead out of the output folder.
    let stem = video
        .file_stem()
        .filter(|&stem| stem != "." && stem != "..");
    [
        stem.or(video.file_name()),
        video.extension(),
        parent.file_name().or(real.file_name()),
    ]
    .map(|value| value.unwrap_or("_".as_ref()).to_owned())
}

fn filled(part: &OsStr, values: &[OsString; 3]) -> OsString {
    let Some(text) = part.to_str() else {
        return part.to_owned();
    };
    let mut filled = OsString::new();
    for piece in text.split_inclusive('}') {
        let mut fields = FIELDS.iter().zip(values);
        match fields.find_map(|(field, value)| Some((piece.strip_suffix(field)?, value))) {
            Some((before, value)) => filled.extend([before.as_ref(), value.as_os_str()]),
            None => filled.push(piece),
        }
    }
    filled
}
