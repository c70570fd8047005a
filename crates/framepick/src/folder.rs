//! The videos in a folder, in the order that a person would list them.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};

/// The extensions, in lower case, by which [`videos_in`] tells videos from the files beside them.
#[rustfmt::skip]
pub const VIDEO_EXTENSIONS: &[&str] = &[
    "263", "264", "265", "266", "3g2", "3gp", "3gpp", "asf", "av1", "avc", "avi", "cine", "dav",
    "dif", "divx", "dv", "dvr-ms", "f4v", "flc", "fli", "flv", "gxf", "h261", "h263", "h264",
    "h265", "h266", "hevc", "ifv", "insv", "ismv", "ivf", "m1v", "m2p", "m2t", "m2ts", "m2v",
    "m4v", "mj2", "mjpeg", "mjpg", "mkv", "mod", "mov", "mp4", "mpe", "mpeg", "mpg", "mpv", "mts",
    "mxf", "nsv", "nut", "nuv", "obu", "ogm", "ogv", "qt", "rm", "rmvb", "ser", "tod", "trp", "ts",
    "vc1", "vob", "vro", "vvc", "webm", "wmv", "wtv", "y4m",
];

/// The videos in a folder, or those that a pattern such as `day1/cam0_*.avi` matches, in natural
/// order: 2 comes before 10. A file's own path gives that file.
///
/// Hidden files and subfolders are left out. So are files without one of the
/// [`VIDEO_EXTENSIONS`], unless a pattern matches nothing else. It is an error to find none.
pub fn videos_in(location: &Path) -> Result<Vec<PathBuf>> {
    list(location).map_err(|error| error.about(&location.display().to_string()))
}

/// As [`videos_in`], for the parts of one recording, which are to be joined.
///
/// Two files that differ only in their extension are an error: one may be a converted copy of the
/// other, and would then be played twice.
pub fn parts_in(location: &Path) -> Result<Vec<PathBuf>> {
    let paths = videos_in(location)?;
    let mut takes = HashMap::new();
    for path in paths.iter().filter(|path| has_video_extension(path)) {
        if let Some(other) = takes.insert(take_of(path), path) {
            return Err(Error::invalid(format!(
                "{} and {} may be the same recording in two formats; \
                 choose with a pattern such as {}, or list the files",
                other.display(),
                path.display(),
                path.with_file_name("*.x")
                    .with_extension(path.extension().unwrap_or_default())
                    .display(),
            )));
        }
    }
    Ok(paths)
}

/// The path without its extension, or without both, as in `take1.h264.mp4`.
fn take_of(path: &Path) -> PathBuf {
    let stem = path.with_extension("");
    // `cam.264.mp4` is more likely one of a numbered series.
    let is_word =
        |extension: &std::ffi::OsStr| !extension.as_encoded_bytes().iter().all(u8::is_ascii_digit);
    match has_video_extension(&stem) && stem.extension().is_some_and(is_word) {
        true => stem.with_extension(""),
        false => stem,
    }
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

pub(crate) fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub(crate) fn has_video_extension(path: &Path) -> bool {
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
