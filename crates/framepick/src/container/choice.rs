//! Which of a file's streams is the video.

use framepick_ffmpeg::{Demuxer, Stream};

use super::Reader;
use crate::error::{Error, Result};

/// Beside a far longer stream, one this short holds stills, as in a motion photo.
const MOST_STILLS: u64 = 16;

/// The numbered stream, or else the best one.
pub(super) fn choose(demuxer: &Demuxer<Reader>, number: Option<usize>) -> Result<Stream> {
    let mut streams = demuxer.streams()?;
    let Some(number) = number else {
        streams.retain(|stream| stream.is_video && !stream.is_cover_art);
        return best(demuxer, streams).ok_or_else(|| Error::format("no video stream"));
    };
    match streams.get(number) {
        None => Err(Error::invalid(format!(
            "no stream {number}: the file has {}",
            streams.len()
        ))),
        Some(stream) if !stream.is_video => Err(Error::format(format!(
            "stream {number} is not a video stream"
        ))),
        Some(_) => Ok(streams.swap_remove(number)),
    }
}

fn best(demuxer: &Demuxer<Reader>, videos: Vec<Stream>) -> Option<Stream> {
    let frames = |stream: &Stream| announced_frames(demuxer, stream).unwrap_or(u64::MAX);
    let most = videos.iter().map(frames).max()?;
    let is_movie = |stream: &Stream| match frames(stream) {
        count @ ..=1 => count == most,
        count => count > MOST_STILLS || 4 * count > most,
    };
    // Reversed, so that the first of equals wins.
    let videos = videos.into_iter().rev();
    videos.max_by_key(|stream| {
        (
            is_movie(stream),
            stream.is_default,
            stream.width * stream.height,
        )
    })
}

fn announced_frames(demuxer: &Demuxer<Reader>, stream: &Stream) -> Option<u64> {
    match demuxer.format() {
        // This counts the fragments' samples too.
        "mov" => Some(demuxer.table(stream.number).len() as u64),
        "matroska" => {
            let mut fields = demuxer.tag(stream.number, c"DURATION")?.split(':');
            let add = |sum: f64, field: &str| Some(sum * 60.0 + field.parse::<f64>().ok()?);
            let (seconds, (frames, per)) = (fields.try_fold(0.0, add)?, stream.frame_rate?);
            Some((seconds * f64::from(frames) / f64::from(per)).round() as u64)
        }
        _ => stream.frame_count,
    }
}
