//! The videos in a folder, in the order that a person would list them.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};

/// The extensions, in lower case, by which [`videos_in`] tells videos from the files beside them.
#[rustfmt::skip]
pub const VIDEO_EXTENSIONS: &[&str] = &[
    "264", "265", "3g2", "3gp", "asf", "avi", "divx", "dv", "f4v", "flv", "h264", "h265", "hevc",
    "ivf", "m1v", "m2t", "m2ts", "m2v", "m4v", "mjpeg", "mjpg", "mkv", "mov", "mp4", "mpeg", "mpg",
    "mts", "mxf", "nut", "obu", "ogv", "qt", "ts", "vob", "webm", "wmv", "y4m",
];

/// The videos in a folder, or those that a pattern such as `day1/cam0_*.avi` matches, in natural
/// order: 2 comes before 10. A file's own path gives that file.
///
/// Hidden files and subfolders are left out. So are files without one of the
/// [`VIDEO_EXTENSIONS`], unless a pattern matches nothing else. It is an error to find none.
pub fn videos_in(location: &Path) -> Result<Vec<PathBuf>> {
    list(location).map_err(|error| error.about(&location.display().to_string()))
}

fn list(location: &Path) -> Result<Vec<PathBuf>> {
    let is_folder = location.is_dir();
    let mut paths: Vec<_> = if is_folder {
        let entries = location.read_dir()?;
        entries
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<_>>()?
    } else if location.exists() {
        return Ok(vec![location.to_owned()]);
    } else {
        glob::glob(&location.to_string_lossy())
            .map_err(|error| Error::invalid(format!("not a pattern: {}", error.msg)))?
            .map(|found| found.map_err(io::Error::from))
            .collect::<io::Result<_>>()?
    };
    paths.retain(|path| !is_hidden(path) && !path.is_dir());
    if is_folder || paths.iter().any(|path| has_video_extension(path)) {
        paths.retain(|path| has_video_extension(path));
    }
    if paths.is_empty() {
        let cause = match is_folder {
            true => "the folder holds no file with a video's extension",
            false => "no file matches",
        };
        return Err(Error::new(ErrorKind::NotFound, cause));
    }
    paths.sort_by_cached_key(|path| (natural_key(path), path.clone()));
    Ok(paths)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn has_video_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    VIDEO_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Runs of digits compare by value, whatever their length, and letters without regard to case.
/// The extension is left out, so that `a.avi` comes before `a-1.avi` and `a (2).avi`.
fn natural_key(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let stem = path.with_extension("");
    let text = stem.as_os_str().as_encoded_bytes();
    text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
        .map(|run| {
            let run = &run[run.iter().take_while(|&&byte| byte == b'0').count()..];
            let is_number = run.iter().all(u8::is_ascii_digit);
            let rank = if is_number { run.len() } else { usize::MAX };
            (rank, run.to_ascii_lowercase())
        })
        .collect()
}
