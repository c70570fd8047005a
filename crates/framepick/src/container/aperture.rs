//! The part of a picture that its container says to show.
//!
//! FFmpeg tells this only from version 7.1 on, so it is read here for all versions alike.

use framepick_ffmpeg::Stream;

use super::mp4::Movie;
use super::mp4::boxes::{children, find, word};
use crate::control::Control;
use crate::error::Result;
use crate::source::Bytes;

/// Matroska's element ids.
const SEGMENT: u64 = 0x1853_8067;
const SEEK_HEAD: u64 = 0x114D_9B74;
const SEEK_ID: u64 = 0x53AB;
const SEEK_POSITION: u64 = 0x53AC;
const TRACKS: u64 = 0x1654_AE6B;
const TRACK_TYPE: u64 = 0x83;
const VIDEO: u64 = 0xE0;
const PIXEL_SIZE: [u64; 2] = [0xB0, 0xBA];
const PIXEL_CROP: [(u64, u64); 2] = [(0x54CC, 0x54DD), (0x54BB, 0x54AA)];
const DISPLAY_SIZE: [u64; 2] = [0x54B0, 0x54BA];
const DISPLAY_UNIT: u64 = 0x54B2;
const UNKNOWN_UNIT: u64 = 4;
/// The types of track that FFmpeg makes streams of: video, sound, subtitles and metadata.
const STREAM_TYPES: [u64; 4] = [1, 2, 0x11, 0x21];
/// Bounds on the search for the tracks.
const MOST_STEPS: usize = 64;
const LONGEST_ELEMENT: u64 = 16 << 20;

/// The pixels to hide before and after what is shown, along the stored x and y axes.
pub(crate) type Margins = [(usize, usize); 2];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Aperture {
    /// The width and height that the margins are measured in.
    whole: (usize, usize),
    margins: Margins,
    /// Where the crop changes it. FFmpeg spreads a display size over the margins too.
    pub pixel_aspect: Option<(u32, u32)>,
}

impl Aperture {
    pub(super) fn read(
        bytes: &dyn Bytes,
        format: &str,
        mp4: Option<&Movie>,
        stream: &Stream,
        control: &Control,
    ) -> Result<Self> {
        let found = match mp4 {
            Some(movie) => movie.track(stream.id).and_then(|track| of_mp4(track.0)),
            None if format == "matroska" => {
                of_matroska(&matroska_tracks(bytes, control)?, stream.number)
            }
            None => None,
        };
        Ok(found.filter(Self::hides_a_part).unwrap_or_default())
    }

    fn hides_a_part(&self) -> bool {
        let fits = |(before, after): (usize, usize), side| before.saturating_add(after) < side;
        self.margins != Margins::default()
            && fits(self.margins[0], self.whole.0)
            && fits(self.margins[1], self.whole.1)
    }

    /// Nothing is cut from pictures of another size than the container says. Most often the codec
    /// has then made the same crop already.
    pub(crate) fn margins_of(&self, width: usize, height: usize) -> Margins {
        match self.whole == (width, height) {
            true => self.margins,
            false => Margins::default(),
        }
    }
}

/// The clean aperture is a size, and an offset of its centre, in fractions of pixels.
fn of_mp4(track: &[u8]) -> Option<Aperture> {
    let descriptions = find(track, &[b"mdia", b"minf", b"stbl", b"stsd"])?;
    let (_, entry) = children(descriptions.get(8..)?).next()?;
    let (size, boxes) = (word(entry, 24)?, entry.get(78..)?);
    let (whole, clap) = ((size >> 16, size & 0xFFFF), find(boxes, &[b"clap"])?);
    let fraction = |at| Some(f64::from(word(clap, at)? as i32) / f64::from(word(clap, at + 4)?));
    // An edge between two pixels is rounded down, as in FFmpeg.
    let axis = |whole: u32, at: usize| {
        let (whole, shown) = (f64::from(whole), fraction(at)?);
        let start = (whole - shown) / 2.0 + fraction(at + 16)?;
        let (before, end) = (start.trunc(), (start + shown + 1e-6).floor());
        (before >= 0.0 && before < end && end <= whole)
            .then_some((before as u32, (whole - end) as u32))
    };
    let [(left, right), (top, bottom)] = [axis(whole.0, 0)?, axis(whole.1, 8)?];
    // Without a `pasp` box, the aspect follows from the size that the track is shown at.
    let aspect = || {
        let header = find(track, &[b"tkhd"])?;
        let at = if *header.first()? == 1 { 88 } else { 76 };
        let display = (word(header, at)? >> 16, word(header, at + 4)? >> 16);
        let shown = (whole.0 - left - right, whole.1 - top - bottom);
        let is_implied = display != whole && find(boxes, &[b"pasp"]).is_none();
        pixel_aspect(display, shown).filter(|_| is_implied)
    };
    Some(Aperture {
        whole: widened(whole),
        margins: [(left, right), (top, bottom)].map(widened),
        pixel_aspect: aspect(),
    })
}

fn widened((a, b): (u32, u32)) -> (usize, usize) {
    (a as usize, b as usize)
}

/// Of pixels that fill a display's width and height, in lowest terms.
fn pixel_aspect(display: (u32, u32), shown: (u32, u32)) -> Option<(u32, u32)> {
    let (across, down) = (
        display.0.checked_mul(shown.1)?,
        display.1.checked_mul(shown.0)?,
    );
    let (mut divisor, mut rest) = (across, down);
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (across.min(down) > 0).then(|| (across / divisor, down / divisor))
}

fn of_matroska(tracks: &[u8], stream: usize) -> Option<Aperture> {
    let is_stream =
        |entry: &&[u8]| number(entry, TRACK_TYPE).is_some_and(|kind| STREAM_TYPES.contains(&kind));
    let entry = elements(tracks)
        .map(|(_, entry)| entry)
        .filter(is_stream)
        .nth(stream)?;
    let video = child(entry, VIDEO)?;
    let pixels = |id| number(video, id).and_then(|number| u32::try_from(number).ok());
    let crops =
        PIXEL_CROP.map(|(before, after)| (pixels(before).unwrap_or(0), pixels(after).unwrap_or(0)));
    let whole = (pixels(PIXEL_SIZE[0])?, pixels(PIXEL_SIZE[1])?);
    let kept =
        |side: u32, (before, after): (u32, u32)| side.checked_sub(before.checked_add(after)?);
    let shown = (kept(whole.0, crops[0])?, kept(whole.1, crops[1])?);
    let aspect = || {
        let display = match DISPLAY_SIZE.map(pixels) {
            [None, None] => return None,
            [across, down] => (across.unwrap_or(shown.0), down.unwrap_or(shown.1)),
        };
        pixel_aspect(display, shown).filter(|_| number(video, DISPLAY_UNIT) != Some(UNKNOWN_UNIT))
    };
    Some(Aperture {
        whole: widened(whole),
        margins: crops.map(widened),
        pixel_aspect: aspect(),
    })
}

/// The body of the Tracks element, or nothing. An editor may have moved it behind the media.
fn matroska_tracks(bytes: &dyn Bytes, control: &Control) -> Result<Vec<u8>> {
    let read = |at: u64, most: u64| -> Result<Vec<u8>> {
        let mut data = vec![0; most.min(bytes.len() - at) as usize];
        bytes.read_at(at, &mut data, control).map(|()| data)
    };
    let (mut at, mut segment) = (0, 0);
    for _ in 0..MOST_STEPS {
        if at >= bytes.len() {
            break;
        }
        let Some((id, header_len, len)) = header(&read(at, 16)?) else {
            break;
        };
        let start = at + header_len as u64;
        let body = || read(start, len.min(LONGEST_ELEMENT));
        at = start.saturating_add(len);
        match id {
            SEGMENT => (at, segment) = (start, start),
            TRACKS => return body(),
            SEEK_HEAD => {
                let seeks = body()?;
                let place = |wanted| {
                    let (_, seek) =
                        elements(&seeks).find(|(_, seek)| number(seek, SEEK_ID) == Some(wanted))?;
                    number(seek, SEEK_POSITION)?.checked_add(segment)
                };
                at = place(TRACKS).unwrap_or(at);
            }
            _ => {}
        }
    }
    Ok(Vec::new())
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// An element's id, the length of its header, and that of its body.
fn header(bytes: &[u8]) -> Option<(u64, usize, u64)> {
    let field = |at: usize| bytes.get(at..at + 1 + bytes.get(at)?.leading_zeros() as usize);
    let id = field(0)?;
    let len = field(id.len())?;
    Some((
        big_endian(id),
        id.len() + len.len(),
        big_endian(len) & ((1 << (7 * len.len())) - 1),
    ))
}

fn elements(mut bytes: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    std::iter::from_fn(move || {
        let (id, header_len, len) = header(bytes)?;
        let (body, rest) = bytes[header_len..].split_at_checked(len.try_into().ok()?)?;
        bytes = rest;
        Some((id, body))
    })
}

fn child(bytes: &[u8], id: u64) -> Option<&[u8]> {
    elements(bytes)
        .find(|(own, _)| *own == id)
        .map(|(_, body)| body)
}

fn number(bytes: &[u8], id: u64) -> Option<u64> {
    child(bytes, id).map(big_endian)
}
