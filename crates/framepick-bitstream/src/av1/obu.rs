//! Open bitstream units, the parts of a packet (AV1, 5.3).

use std::ops::Range;

use crate::bits::require;

pub(super) const SEQUENCE_HEADER: u8 = 1;
pub(super) const TEMPORAL_DELIMITER: u8 = 2;
pub(super) const FRAME_HEADER: u8 = 3;
pub(super) const TILE_GROUP: u8 = 4;
pub(super) const METADATA: u8 = 5;
pub(super) const FRAME: u8 = 6;
pub(super) const REDUNDANT_FRAME_HEADER: u8 = 7;
pub(super) const PADDING: u8 = 15;

const HAS_EXTENSION: u8 = 4;
const HAS_SIZE: u8 = 2;

pub(super) struct Obu<'a> {
    pub kind: u8,
    pub temporal_id: u8,
    pub spatial_id: u8,
    pub payload: &'a [u8],
    /// Where the whole unit lies in its packet.
    pub bytes: Range<usize>,
}

/// The units of `packet`. `None` stands for a malformed one, and is the last item.
pub(super) fn obus(packet: &[u8]) -> impl Iterator<Item = Option<Obu<'_>>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        require(at < packet.len())?;
        let obu = Obu::parse(packet, at);
        at = obu.as_ref().map_or(packet.len(), |obu| obu.bytes.end);
        Some(obu)
    })
}

impl<'a> Obu<'a> {
    fn parse(packet: &'a [u8], start: usize) -> Option<Self> {
        let mut rest = &packet[start..];
        let header = *rest.split_off_first().filter(|&&header| header < 0x80)?;
        let extension = if header & HAS_EXTENSION != 0 {
            *rest.split_off_first()?
        } else {
            0
        };
        let size = if header & HAS_SIZE != 0 {
            read_size(&mut rest)?
        } else {
            rest.len()
        };
        Some(Self {
            kind: header >> 3,
            temporal_id: extension >> 5,
            spatial_id: extension >> 3 & 3,
            payload: rest.split_off(..size)?,
            bytes: start..packet.len() - rest.len(),
        })
    }
}

fn read_size(data: &mut &[u8]) -> Option<usize> {
    let mut size = 0_u64;
    for group in 0..8 {
        let byte = data.split_off_first()?;
        size |= u64::from(byte & 0x7f) << (7 * group);
        if byte & 0x80 == 0 {
            return size.try_into().ok();
        }
    }
    None
}

/// A unit of this kind around `payload`.
pub(super) fn write(kind: u8, payload: &[u8]) -> Vec<u8> {
    let mut out = vec![kind << 3 | HAS_SIZE];
    let mut size = payload.len();
    while size >= 0x80 {
        out.push(size as u8 | 0x80);
        size >>= 7;
    }
    out.push(size as u8);
    out.extend(payload);
    out
}
