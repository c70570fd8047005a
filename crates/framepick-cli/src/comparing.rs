//! Whether saved pictures are frames of a video, for manifests that have no fingerprint.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use framepick::{Dtype, Format, Output, Video};

use crate::extensions::extension;

const MOST_COMPARED: usize = 5;
const MOST_BYTES: usize = 1 << 30;
/// Out of 255. Old codecs differ a little between versions of FFmpeg.
const TOLERANCE: i64 = 12;
/// JPEG keeps the mean of a square of this side, whatever it does to the pixels in it.
const JPEG_BLOCK: usize = 16;

/// Whether most of a few `pictures` in `folder` differ from the frames of their numbers. The user
/// may have drawn on some, or removed them.
pub(crate) fn contradicts(
    folder: &Path,
    pictures: &[(String, usize)],
    video: &Video,
    output: &Output,
) -> bool {
    if pictures.iter().any(|&(_, number)| number >= video.len()) {
        return true;
    }
    let few = pictures
        .iter()
        .step_by(pictures.len().div_ceil(MOST_COMPARED).max(1));
    let compare =
        |(name, number): &(String, usize)| differs(&folder.join(name), *number, video, output);
    let verdicts = Vec::from_iter(few.filter_map(compare));
    2 * verdicts.iter().filter(|&&differs| differs).count() > verdicts.len()
}

/// `None` if the two cannot be compared.
fn differs(picture: &Path, number: usize, video: &Video, output: &Output) -> Option<bool> {
    let fresh = video
        .read([number], &output.clone().dtype(Dtype::U8))
        .ok()?;
    // Opening a pipe would wait for a writer.
    let picture = picture.is_file().then_some(picture)?;
    let (saved, side) = match extension(picture) == "png" {
        true => (read_png(picture)?, 1),
        false => (read_jpeg(picture, fresh.array.format)?, JPEG_BLOCK),
    };
    let (fresh, shape) = (fresh.frame(0), &fresh.array.shape);
    if saved.len() != fresh.len() {
        return None;
    }
    let (row_len, channels) = (fresh.len() / shape[1], shape[3]);
    let mut bands = saved
        .chunks(side * row_len)
        .zip(fresh.chunks(side * row_len));
    Some(bands.any(|(saved, fresh)| {
        // The difference in each channel of each block. A block at an edge is allowed as much.
        let mut sums = vec![0; row_len];
        for (at, (&old, &new)) in saved.iter().zip(fresh).enumerate() {
            let block = at % row_len / channels / side;
            sums[block * channels + at % channels] += i64::from(old) - i64::from(new);
        }
        sums.iter()
            .any(|sum| sum.abs() > TOLERANCE * (side * side) as i64)
    }))
}

fn read_png(path: &Path) -> Option<Vec<u8>> {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path).ok()?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().ok()?;
    let mut pixels = vec![
        0;
        reader
            .output_buffer_size()
            .filter(|&len| len <= MOST_BYTES)?
    ];
    reader.next_frame(&mut pixels).ok()?;
    Some(pixels)
}

/// A JPEG file is an MJPEG stream of one frame.
fn read_jpeg(path: &Path, format: Format) -> Option<Vec<u8>> {
    let frames = Video::open(path)
        .ok()?
        .read([0], &Output::new().format(format));
    Some(frames.ok()?.frame(0).to_vec())
}
