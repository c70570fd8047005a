//! Which of a file's streams is the sound.

use framepick_ffmpeg::{Demuxer, SoundDecoder, Stream};

use crate::container::Reader;
use crate::error::{Error, Result};

/// The best sound track for the numbered video, as `av_find_best_stream` ranks them.
pub(super) fn best(
    demuxer: &Demuxer<Reader>,
    video: Option<usize>,
    passed_over: &[usize],
) -> Result<Stream> {
    let is_candidate = |stream: &Stream| stream.is_sound() && !passed_over.contains(&stream.number);
    // Reversed, so that the first of equals wins.
    let candidates = demuxer.streams()?.into_iter().filter(is_candidate).rev();
    let best = candidates.max_by_key(|stream| {
        let is_for_all = !demuxer.is_for_the_impaired(stream.number);
        (
            video.is_some_and(|video| demuxer.share_programme([video, stream.number])),
            SoundDecoder::supports(stream),
            is_for_all,
            stream.is_default,
        )
    });
    best.ok_or_else(|| Error::format("no sound track"))
}

pub(super) fn numbered(demuxer: &Demuxer<Reader>, number: usize) -> Result<Stream> {
    let mut streams = demuxer.streams()?;
    match streams.get(number) {
        None => Err(Error::invalid(format!(
            "no stream {number}: the file has {}",
            streams.len()
        ))),
        Some(stream) if !stream.is_sound() => Err(Error::format(format!(
            "stream {number} is not a sound track"
        ))),
        Some(_) => Ok(streams.swap_remove(number)),
    }
}
