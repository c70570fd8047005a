//! Videos whose pictures tell their own numbers.

use std::fmt::Debug;
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use framepick::{ErrorKind, Frames, Limits, Opener, Options, Result, Source, Video};

/// Frames 0 to 49 at 30 a second, with a keyframe every 10.
pub static MP4: LazyLock<Vec<u8>> = LazyLock::new(|| encoded("a.mp4", 0..50, ""));
pub static MKV: LazyLock<Vec<u8>> = LazyLock::new(|| encoded("a.mkv", 0..50, ""));

/// Flat 32x16 pictures that brighten by 4 levels a frame. `more` may override the encoder.
pub fn encode(path: &Path, frames: Range<usize>, more: &str) {
    let pictures = format!(
        "color=s=32x16:r=30,geq=lum=16+4*(N+{}):cb=128:cr=128",
        frames.start
    );
    let status = Command::new("ffmpeg")
        .args(["-v", "error", "-y", "-f", "lavfi", "-i", &pictures])
        .args(["-frames:v", &frames.len().to_string()])
        .args("-c:v libx264 -qp 5 -g 10 -sc_threshold 0 -b_strategy 0".split(' '))
        .args(more.split_whitespace())
        .arg(path)
        .status();
    assert!(status.expect("ffmpeg is installed").success());
}

pub fn encoded(name: &str, frames: Range<usize>, more: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    encode(&folder.path().join(name), frames, more);
    std::fs::read(folder.path().join(name)).unwrap()
}

pub fn open_with(bytes: &[u8], options: Options) -> Result<Video> {
    Opener::new(options).open(Source::bytes(bytes.to_vec()).named("clip"))
}

pub fn open(bytes: &[u8]) -> Video {
    open_with(bytes, Options::new()).unwrap()
}

pub fn at_most(frames: u64) -> Options {
    Options::new().limits(Limits::new().max_frames(frames))
}

/// The numbers that the pictures show, which must be those that come with them.
pub fn numbers(frames: Result<Frames>) -> Vec<usize> {
    let frames = frames.unwrap();
    let shown = |at| (f64::from(frames.frame(at)[0]) * 219.0 / 255.0 / 4.0).round() as usize;
    let shown: Vec<_> = (0..frames.info.indices.len()).map(shown).collect();
    assert_eq!(shown, frames.info.indices);
    shown
}

pub fn kind<T: Debug>(result: Result<T>) -> ErrorKind {
    result.unwrap_err().kind()
}
