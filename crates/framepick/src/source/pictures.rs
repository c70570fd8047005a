//! Paths that mean a sequence of picture files, which is not a video.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;

const EXTENSIONS: [&str; 12] = [
    "png", "jpg", "jpeg", "tif", "tiff", "bmp", "pgm", "ppm", "exr", "dpx", "webp", "jp2",
];
const ADVICE: &str = "an image sequence, which is not supported; read it with pims.ImageSequence \
                      or imageio, or pack it first: ffmpeg -i img%04d.png -c:v ffv1 out.mkv";
/// A folder of videos may be vast.
const MOST_LISTED: usize = 100;

/// Rewords the failure to open a pattern such as `img%04d.png`, or a folder of pictures.
pub(super) fn explain(path: &Path, error: io::Error) -> io::Error {
    let is_sequence = match error.kind() {
        ErrorKind::NotFound => is_picture(path) && path.file_name().is_some_and(is_pattern),
        ErrorKind::IsADirectory => {
            let entries = path.read_dir().into_iter().flatten().flatten();
            let paths: Vec<_> = entries
                .take(MOST_LISTED)
                .map(|entry| entry.path())
                .collect();
            2 * paths.iter().filter(|path| is_picture(path)).count() > paths.len()
        }
        _ => false,
    };
    match is_sequence {
        true => io::Error::new(error.kind(), ADVICE),
        false => error,
    }
}

fn is_picture(path: &Path) -> bool {
    let is_known = |own: &OsStr| {
        EXTENSIONS
            .iter()
            .any(|known| own.eq_ignore_ascii_case(known))
    };
    path.extension().is_some_and(is_known)
}

fn is_pattern(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let is_number = |rest: &str| {
        rest.trim_start_matches(|c: char| c.is_ascii_digit())
            .starts_with('d')
    };
    name.contains(['*', '?']) || name.split('%').skip(1).any(is_number)
}
