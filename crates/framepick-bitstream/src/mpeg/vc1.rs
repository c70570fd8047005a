//! VC-1 (SMPTE 421M). Windows Media Video 9 is its simple and main profiles.

use super::order::Order;
use crate::bits::{Bits, require};
use crate::graph::Graph;
use crate::reader::{NO_CONFIG, NO_PICTURE, NO_START, Reader, Reason, UNREADABLE};
use crate::start_code::{START_CODE, Units};
use crate::{Entry, Facts};

const END_OF_SEQUENCE: u8 = 0x0a;
const FRAME: u8 = 0x0d;
const ENTRY_POINT: u8 = 0x0e;
const SEQUENCE: u8 = 0x0f;

/// FFmpeg's decoder then gives up its last reference.
const LONE_END: Reason = "a packet holds only the end of a sequence";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Intra,
    Predicted,
    Between,
}

/// What the sequence header, which FFmpeg takes from the extradata alone, says of picture headers.
#[derive(Clone, Copy)]
enum Sequence {
    Main { lead_bits: u32, has_b: bool },
    Advanced { is_interlaced: bool },
}

#[derive(Clone)]
pub(crate) struct Vc1 {
    sequence: Option<Sequence>,
    /// Entry-point headers come in packets, so the extradata's may be out of date.
    has_headers_in_band: bool,
    /// The last packet ends the sequence.
    has_ended: bool,
    /// `None` until decoding has started.
    order: Option<Order>,
}

impl Vc1 {
    pub fn main(extradata: &[u8]) -> Self {
        let parse = || {
            let header = u32::from_be_bytes(*extradata.first_chunk()?);
            // Neither the advanced profile nor sprites.
            require(header >> 30 < 3 && header >> 28 & 3 == 0)?;
            Some(Sequence::Main {
                lead_bits: 2 + (header >> 1 & 1) + (header >> 7 & 1),
                has_b: header >> 4 & 7 > 0,
            })
        };
        Self::new(parse())
    }

    pub fn advanced(extradata: &[u8]) -> Self {
        let parse = |unit: &[u8]| {
            let mut bits = Bits::escaped(unit.strip_prefix(&[SEQUENCE])?);
            require(bits.read(2)? == 3)?;
            bits.skip(39)?;
            let is_interlaced = bits.flag()?;
            Some(Sequence::Advanced { is_interlaced })
        };
        Self::new(Units::new(extradata).filter_map(parse).last())
    }

    fn new(sequence: Option<Sequence>) -> Self {
        Self {
            sequence,
            has_headers_in_band: false,
            has_ended: false,
            order: None,
        }
    }

    fn read(&mut self, packet: &[u8]) -> Result<Facts, Reason> {
        let mut has_own_header = false;
        self.has_ended = false;
        let kind = match self.sequence.ok_or(NO_CONFIG)? {
            // It stands for a repeat of the last picture, and FFmpeg refuses it.
            Sequence::Main { .. } if packet.len() == 1 => return Ok(Facts::NOTHING),
            Sequence::Main { lead_bits, has_b } => main_kind(Bits::new(packet), lead_bits, has_b),
            Sequence::Advanced { is_interlaced } => {
                let mut picture = Some(packet).filter(|_| !packet.starts_with(&START_CODE));
                for unit in Units::new(if picture.is_none() { packet } else { &[] }) {
                    match unit {
                        [FRAME, rest @ ..] => picture = Some(rest),
                        [ENTRY_POINT, ..] => has_own_header = true,
                        [END_OF_SEQUENCE, ..] => self.has_ended = true,
                        _ => {}
                    }
                }
                self.has_headers_in_band |= has_own_header;
                if self.has_ended && picture.is_none() {
                    return Ok(Facts {
                        irregular: Some(LONE_END),
                        ..Facts::NOTHING
                    });
                }
                advanced_kind(Bits::escaped(picture.ok_or(NO_PICTURE)?), is_interlaced)
            }
        };
        let kind = kind.ok_or(UNREADABLE)?;
        if kind == Kind::Intra {
            self.order.get_or_insert_default();
        }
        let order = self.order.as_mut().ok_or(NO_START)?;
        let is_entry = kind == Kind::Intra && has_own_header == self.has_headers_in_band;
        Ok(Facts {
            order: order.place(kind == Kind::Between),
            entry: if is_entry { Entry::Open } else { Entry::No },
            self_contained: is_entry,
            ..Facts::FRAME
        })
    }
}

fn main_kind(mut bits: Bits, lead_bits: u32, has_b: bool) -> Option<Kind> {
    bits.skip(lead_bits)?;
    Some(if bits.flag()? {
        Kind::Predicted
    } else if has_b && !bits.flag()? {
        Kind::Between
    } else {
        Kind::Intra
    })
}

fn advanced_kind(mut bits: Bits, is_interlaced: bool) -> Option<Kind> {
    if is_interlaced && bits.flag()? && bits.flag()? {
        // Of two fields, a predicted second one may reach back past the first.
        return Some(match bits.read(3)? {
            0 => Kind::Intra,
            1..=3 => Kind::Predicted,
            _ => Kind::Between,
        });
    }
    for kind in [Kind::Predicted, Kind::Between, Kind::Intra, Kind::Between] {
        if !bits.flag()? {
            return Some(kind);
        }
    }
    Some(Kind::Predicted)
}

impl Reader for Vc1 {
    fn inspect(&mut self, packet: &[u8], _: &mut Graph) -> Facts {
        self.read(packet).unwrap_or_else(Facts::unknown)
    }

    fn restart(&mut self) {
        self.order = None;
    }

    /// No header counts the B pictures, so another can always follow.
    fn awaits_earlier_frames(&self) -> bool {
        !self.has_ended
    }

    fn may_reorder(&self) -> bool {
        !matches!(self.sequence, Some(Sequence::Main { has_b: false, .. }))
    }
}
