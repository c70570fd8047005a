//! VP9: a packet is a frame, or a superframe of several with an index at its end.

use crate::bits::{Bits, require};
use crate::graph::Graph;
use crate::pixel_format::Planes;
use crate::reader::{NO_START, Reader, SEVERAL_FRAMES, UNREADABLE};
use crate::{Entry, Facts, PictureFormat, Shows};

const SYNC_CODE: u32 = 0x49_8342;
/// The H.273 matrix for each value of `color_space`.
const MATRICES: [Option<u8>; 8] = [
    None,
    Some(5),
    Some(1),
    Some(6),
    Some(7),
    Some(9),
    None,
    Some(0),
];
const RGB: usize = 7;

#[derive(Clone, Default)]
pub(crate) struct Vp9 {
    started: bool,
    format: Option<PictureFormat>,
}

struct Frame {
    shown: bool,
    coded: bool,
    /// The format, which only a key frame states.
    key: Option<PictureFormat>,
}

impl Vp9 {
    fn read(&mut self, packet: &[u8]) -> Option<Facts> {
        let mut facts = Facts::NOTHING;
        let mut shown = 0;
        for (number, data) in frames(packet).enumerate() {
            let frame = Frame::parse(data?)?;
            if frame.key.is_some() {
                (self.started, self.format) = (true, frame.key);
                facts.self_contained |= number == 0;
            }
            if !self.started {
                return Some(Facts::unknown(NO_START));
            }
            shown += u8::from(frame.shown);
            facts.pictures += u8::from(frame.coded);
        }
        Some(match shown {
            0 => facts,
            1 => {
                let entry = if facts.self_contained {
                    Entry::Closed
                } else {
                    Entry::No
                };
                Facts {
                    shows: Shows::Frame,
                    entry,
                    ..facts
                }
            }
            _ => Facts {
                pictures: facts.pictures,
                ..Facts::unknown(SEVERAL_FRAMES)
            },
        })
    }
}

impl Reader for Vp9 {
    fn inspect(&mut self, packet: &[u8], _: &mut Graph) -> Facts {
        self.read(packet).unwrap_or(Facts::unknown(UNREADABLE))
    }

    fn restart(&mut self) {
        self.started = false;
    }

    fn format(&self) -> Option<PictureFormat> {
        self.format
    }
}

/// The frames of a packet, with `None` for one that runs past the end.
fn frames(packet: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
    let (mut rest, sizes, width) = superframe_index(packet).unwrap_or((packet, &[], 1));
    let listed = sizes.chunks(width).map(move |size| {
        rest.split_off(
            ..size
                .iter()
                .rev()
                .fold(0, |sum, &byte| sum << 8 | usize::from(byte)),
        )
    });
    listed.chain(sizes.is_empty().then_some(Some(packet)))
}

/// A superframe's frame data, its list of sizes, and the bytes in each size.
fn superframe_index(packet: &[u8]) -> Option<(&[u8], &[u8], usize)> {
    let (&marker, rest) = packet.split_last()?;
    require(marker & 0xe0 == 0xc0)?;
    let (count, width) = (
        usize::from(marker & 7) + 1,
        usize::from(marker >> 3 & 3) + 1,
    );
    let (rest, sizes) = rest.split_at(rest.len().checked_sub(count * width)?);
    Some((rest.strip_suffix(&[marker])?, sizes, width))
}

impl Frame {
    fn parse(data: &[u8]) -> Option<Self> {
        let mut bits = Bits::new(data);
        require(bits.read(2)? == 2)?;
        let profile = bits.read(1)? | bits.read(1)? << 1;
        require(profile < 3 || !bits.flag()?)?;
        if bits.flag()? {
            bits.skip(3)?; // frame_to_show_map_idx
            return Some(Self {
                shown: true,
                coded: false,
                key: None,
            });
        }
        let (predicted, shown) = (bits.flag()?, bits.flag()?);
        bits.skip(1)?; // error_resilient_mode
        if predicted {
            bits.skip(48)?; // No frame has a shorter header.
            return Some(Self {
                shown,
                coded: true,
                key: None,
            });
        }
        require(bits.read(24)? == SYNC_CODE)?;
        Some(Self {
            shown,
            coded: true,
            key: Some(parse_format(&mut bits, profile)?),
        })
    }
}

fn parse_format(bits: &mut Bits, profile: u32) -> Option<PictureFormat> {
    let bit_depth = if profile >= 2 {
        10 + 2 * bits.read(1)?
    } else {
        8
    };
    let colour_space = bits.read(3)? as usize;
    let full_range = colour_space == RGB || bits.flag()?;
    let planes = match (colour_space == RGB, profile % 2 == 1) {
        (false, false) => Planes::Yuv420,
        (true, false) => return None,
        (true, true) => require(!bits.flag()?).map(|()| Planes::Gbr)?,
        (false, true) => match bits.read(3)? {
            0b000 => Planes::Yuv444,
            0b010 => Planes::Yuv440,
            0b100 => Planes::Yuv422,
            _ => return None,
        },
    };
    Some(PictureFormat {
        width: bits.read(16)? + 1,
        height: bits.read(16)? + 1,
        pixel_format: planes.name(bit_depth)?,
        full_range: Some(full_range),
        matrix: MATRICES[colour_space],
        primaries: None,
        transfer: None,
        pixel_aspect: None,
        frame_rate: None,
    })
}
