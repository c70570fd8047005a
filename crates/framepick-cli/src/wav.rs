//! WAV files of 16-bit integers or 32-bit floats, written in one pass.

use framepick::Audio;

/// Samples of each channel that are encoded at a time.
const PIECE: usize = 1 << 14;

/// What precedes the samples of the first clip. `None` if they are too many for the format.
pub(crate) fn header(audio: &Audio, is_float: bool) -> Option<Vec<u8>> {
    let [_, channels, samples] = audio.shape;
    let (tag, bytes): (u16, u16) = if is_float { (3, 4) } else { (1, 2) };
    let (channels, rate) = (channels as u16, audio.sample_rate);
    let block = channels * bytes;
    let len = u32::try_from(samples).ok()?.checked_mul(block.into())?;
    let fields: [&[u8]; 12] = [
        b"RIFF",
        &len.checked_add(36)?.to_le_bytes(),
        b"WAVEfmt ",
        &16_u32.to_le_bytes(),
        &tag.to_le_bytes(),
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &(rate * u32::from(block)).to_le_bytes(),
        &block.to_le_bytes(),
        &(8 * bytes).to_le_bytes(),
        b"data",
        &len.to_le_bytes(),
    ];
    Some(fields.concat())
}

/// The samples, with their channels interleaved.
pub(crate) fn pieces(audio: &Audio, is_float: bool) -> impl Iterator<Item = Vec<u8>> {
    let [_, channels, samples] = audio.shape;
    let rows: Vec<_> = (0..channels).map(|at| audio.channel(0, at)).collect();
    (0..samples).step_by(PIECE).map(move |first| {
        let span = first..samples.min(first + PIECE);
        let values = span.flat_map(|at| rows.iter().map(move |row| row[at]));
        let integer = |value: f32| (value * 32768.0).round_ties_even() as i16;
        match is_float {
            true => values.flat_map(f32::to_le_bytes).collect(),
            false => values.map(integer).flat_map(i16::to_le_bytes).collect(),
        }
    })
}
