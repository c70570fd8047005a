//! NAL unit headers (H.265, 7.3.1).

use crate::bits::require;

pub(super) const VPS: u8 = 32;
pub(super) const SPS: u8 = 33;
pub(super) const PPS: u8 = 34;
pub(super) const DELIMITER: u8 = 35;
pub(super) const END_OF_SEQUENCE: u8 = 36;
pub(super) const END_OF_STREAM: u8 = 37;
pub(super) const PREFIX_SEI: u8 = 39;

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
