//! WAV files of 16-bit integers or 32-bit floats.

use framepick::AudioStream;

/// The bytes in a sample.
pub(crate) fn width(is_float: bool) -> usize {
    if is_float { 4 } else { 2 }
}

/// What precedes the samples. `None` if they are too many for the format.
pub(crate) fn header(audio: &AudioStream, is_float: bool) -> Option<Vec<u8>> {
    let (tag, bytes): (u16, _) = (if is_float { 3 } else { 1 }, width(is_float) as u16);
    let (channels, rate, samples) = (
        audio.channels() as u16,
        audio.sample_rate(),
        audio.samples(),
    );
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

/// The samples in a row for each channel, as the file holds them.
pub(crate) fn interleaved(rows: &[&[f32]], is_float: bool) -> Vec<u8> {
    let values = (0..rows[0].len()).flat_map(|at| rows.iter().map(move |row| row[at]));
    let integer = |value: f32| (value * 32768.0).round_ties_even() as i16;
    match is_float {
        true => values.flat_map(f32::to_le_bytes).collect(),
        false => values.map(integer).flat_map(i16::to_le_bytes).collect(),
    }
}
