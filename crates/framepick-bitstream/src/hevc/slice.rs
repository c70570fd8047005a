//! NAL unit headers, the picture parameter set and the slice segment header (H.265, 7.3).

use super::config::Config;
use super::rps::ReferenceSet;
use super::sps::Sps;
use crate::bits::{Bits, require};
use crate::reader::{NO_CONFIG, Reason, UNREADABLE};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Header {
    pub kind: u8,
    pub layer: u8,
    pub temporal_id: u8,
}

impl Header {
    /// The header and the payload of a NAL unit.
    pub fn split(unit: &[u8]) -> Option<(Self, &[u8])> {
        let (&[high, low], payload) = unit.split_first_chunk()?;
        require(high < 0x80)?;
        let (layer, temporal_id) = ((high & 1) << 5 | low >> 3, (low & 7).checked_sub(1)?);
        Some((
            Self {
                kind: high >> 1,
                layer,
                temporal_id,
            },
            payload,
        ))
    }

    pub fn is_slice(self) -> bool {
        matches!(self.kind, 0..=9 | 16..=21)
    }

    pub fn is_leading(self) -> bool {
        matches!(self.kind, 6..=9)
    }

    /// A leading picture that may refer to the previous group.
    pub fn is_rasl(self) -> bool {
        matches!(self.kind, 8 | 9)
    }

    pub fn is_irap(self) -> bool {
        matches!(self.kind, 16..=21)
    }

    pub fn is_bla(self) -> bool {
        matches!(self.kind, 16..=18)
    }

    pub fn is_idr(self) -> bool {
        matches!(self.kind, 19 | 20)
    }

    /// An IDR picture without leading pictures.
    pub fn is_closed(self) -> bool {
        self.kind == 20
    }

    /// Whether later pictures derive their order counts from this one (`prevTid0Pic`).
    pub fn anchors_counts(self) -> bool {
        self.temporal_id == 0 && (self.is_irap() || matches!(self.kind, 1 | 3 | 5))
    }
}

#[derive(Clone)]
pub(super) struct Pps {
    pub sps_id: u32,
    has_output_flag: bool,
    extra_header_bits: u32,
}

impl Pps {
    pub fn parse(payload: &[u8]) -> Option<(u32, Self)> {
        let bits = &mut Bits::escaped(payload);
        let (id, sps_id) = (bits.ue_up_to(63)?, bits.ue_up_to(15)?);
        bits.skip(1)?; // dependent_slice_segments_enabled_flag
        Some((
            id,
            Self {
                sps_id,
                has_output_flag: bits.flag()?,
                extra_header_bits: bits.read(3)?,
            },
        ))
    }
}

/// What the first slice segment says about its picture.
pub(super) struct Picture {
    pub header: Header,
    pub pps_id: u32,
    pub sps_id: u32,
    pub drops_waiting_frames: bool,
    pub is_output: bool,
    pub count_low_bits: u32,
    pub references: ReferenceSet,
}

impl Picture {
    /// `None` for a slice segment that is not the first of its picture.
    pub fn parse(header: Header, payload: &[u8], config: &Config) -> Result<Option<Self>, Reason> {
        let bits = &mut Bits::escaped(payload);
        let mut start = || {
            Some((
                bits.flag()?,
                header.is_irap() && bits.flag()?,
                bits.ue_up_to(63)?,
            ))
        };
        let (is_first, drops_waiting_frames, pps_id) = start().ok_or(UNREADABLE)?;
        let pps = config.pps.get(pps_id).ok_or(NO_CONFIG)?;
        let sps = config.sps.get(pps.sps_id).ok_or(NO_CONFIG)?;
        if !is_first {
            return Ok(None);
        }
        let mut picture = Self {
            header,
            pps_id,
            sps_id: pps.sps_id,
            drops_waiting_frames,
            is_output: true,
            count_low_bits: 0,
            references: ReferenceSet::default(),
        };
        picture.read_rest(bits, sps, pps).ok_or(UNREADABLE)?;
        Ok(Some(picture))
    }

    fn read_rest(&mut self, bits: &mut Bits, sps: &Sps, pps: &Pps) -> Option<()> {
        bits.skip(pps.extra_header_bits)?;
        let is_intra = bits.ue_up_to(2)? == 2;
        require(is_intra || !self.header.is_irap())?;
        self.is_output = !pps.has_output_flag || bits.flag()?;
        if !self.header.is_idr() {
            self.count_low_bits = bits.read(sps.count_bits)?;
            self.references = ReferenceSet::parse(bits, sps, self.count_low_bits)?;
        }
        require(
            is_intra
                || self
                    .references
                    .references()
                    .iter()
                    .any(|reference| reference.used),
        )
    }
}
