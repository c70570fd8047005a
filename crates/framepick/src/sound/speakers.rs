//! The order of the channels of QuickTime's PCM, which older versions of FFmpeg lose.

use framepick_ffmpeg::Stream;

use crate::container::mp4::Movie;
use crate::container::mp4::boxes::{children, find, word};

// Speakers, by their bits in a WAV's mask.
const L: u8 = 0;
const R: u8 = 1;
const C: u8 = 2;
const LFE: u8 = 3;
const BACK_L: u8 = 4;
const BACK_R: u8 = 5;
const INNER_L: u8 = 6;
const INNER_R: u8 = 7;
const BACK: u8 = 8;
const SIDE_L: u8 = 9;
const SIDE_R: u8 = 10;
/// Core Audio's labels from 1 to this follow that mask.
const LAST_LABEL: u32 = 18;
const DESCRIPTION_BYTES: usize = 20;

/// Each channel's speaker, or nothing if the decoder's word stands.
pub(super) fn speakers(movie: &Movie, stream: &Stream) -> Vec<u8> {
    let layout = layout(movie, stream.id).filter(|_| stream.codec.starts_with("pcm_"));
    let speakers = layout.and_then(|layout| match word(layout, 4)? >> 16 {
        0 => described(layout),
        tag => Some(tagged(tag).to_vec()),
    });
    speakers.unwrap_or_default()
}

/// The body of the `chan` box.
fn layout(movie: &Movie, id: i32) -> Option<&[u8]> {
    let track = movie.tracks().find(|track| track.id() == Some(id as u32))?;
    let descriptions = find(track.0, &[b"mdia", b"minf", b"stbl", b"stsd"])?;
    let (_, description) = children(descriptions.get(8..)?).next()?;
    let fields = [28, 44, 64]
        .get(word(description, 8)? as usize >> 16)
        .copied()?;
    find(description.get(fields..)?, &[b"chan"])
}

fn described(layout: &[u8]) -> Option<Vec<u8>> {
    let speaker = |description| {
        let label = word(description, 0).filter(|label| (1..=LAST_LABEL).contains(label))?;
        Some(label as u8 - 1)
    };
    let descriptions = layout.get(16..)?.chunks_exact(DESCRIPTION_BYTES);
    descriptions.map(speaker).collect()
}

/// Core Audio's layouts of up to eight channels whose order is not a WAV's.
fn tagged(tag: u32) -> &'static [u8] {
    match tag {
        109 => &[L, R, BACK_L, BACK_R, C],
        110 => &[L, R, BACK_L, BACK_R, C, BACK],
        114 => &[C, L, R],
        116 => &[C, L, R, BACK],
        118 => &[L, R, SIDE_L, SIDE_R, C],
        119 => &[L, C, R, SIDE_L, SIDE_R],
        120 => &[C, L, R, SIDE_L, SIDE_R],
        122 => &[L, R, SIDE_L, SIDE_R, C, LFE],
        123 => &[L, C, R, SIDE_L, SIDE_R, LFE],
        124 => &[C, L, R, SIDE_L, SIDE_R, LFE],
        125 => &[L, R, C, LFE, SIDE_L, SIDE_R, BACK],
        126 => &[L, R, C, LFE, SIDE_L, SIDE_R, INNER_L, INNER_R],
        127 => &[C, INNER_L, INNER_R, L, R, SIDE_L, SIDE_R, LFE],
        128 => &[L, R, C, LFE, SIDE_L, SIDE_R, BACK_L, BACK_R],
        129 => &[L, R, SIDE_L, SIDE_R, C, LFE, INNER_L, INNER_R],
        138 => &[L, R, SIDE_L, SIDE_R, LFE],
        139 => &[L, R, SIDE_L, SIDE_R, C, BACK],
        140 => &[L, R, SIDE_L, SIDE_R, C, BACK_L, BACK_R],
        141 => &[C, L, R, SIDE_L, SIDE_R, BACK],
        142 => &[C, L, R, SIDE_L, SIDE_R, BACK, LFE],
        143 => &[C, L, R, SIDE_L, SIDE_R, BACK_L, BACK_R],
        150 => &[L, C, R],
        151 => &[L, C, R, BACK],
        152 => &[L, C, R, LFE],
        153 => &[L, R, BACK, LFE],
        154 => &[L, C, R, BACK, LFE],
        _ => &[],
    }
}
