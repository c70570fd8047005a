//! The frame header, as far as it concerns the eight reference slots (AV1, 5.9.2).

use super::obu::Obu;
use super::sequence::Sequence;
use crate::bits::{Bits, require};

/// A bit for each slot.
pub(super) type Slots = u8;
pub(super) const ALL_SLOTS: Slots = 0xff;

const KEY: u32 = 0;
const INTRA_ONLY: u32 = 2;
const SWITCH: u32 = 3;

pub(super) enum Header {
    /// Shows the frame in this slot.
    ShowExisting(usize),
    Coded(Frame),
}

#[derive(Default)]
pub(super) struct Frame {
    pub is_key: bool,
    pub is_shown: bool,
    pub is_showable: bool,
    /// Its size is not the sequence's.
    pub overrides_size: bool,
    pub order_hint: u32,
    /// The slots that it may predict from, which must be filled.
    pub references: Slots,
    /// The slots that affect its decoding in any way.
    pub reads: Slots,
    pub writes: Slots,
    /// The order hints that an error-resilient frame expects in the slots.
    pub expected_hints: Option<[u32; 8]>,
}

impl Header {
    pub fn parse(obu: &Obu, sequence: &Sequence) -> Option<Self> {
        if sequence.is_reduced {
            let frame = Frame {
                is_key: true,
                is_shown: true,
                writes: ALL_SLOTS,
                ..Frame::default()
            };
            return Some(Self::Coded(frame));
        }
        let bits = &mut Bits::new(obu.payload);
        Some(match bits.flag()? {
            true => Self::ShowExisting(bits.read(3)? as usize),
            false => Self::Coded(Frame::parse(bits, obu.temporal_id, sequence)?),
        })
    }
}

impl Frame {
    fn parse(bits: &mut Bits, temporal_id: u8, sequence: &Sequence) -> Option<Self> {
        let (kind, is_shown) = (bits.read(2)?, bits.flag()?);
        let (is_key, is_intra) = (kind == KEY, matches!(kind, KEY | INTRA_ONLY));
        bits.skip(if is_shown {
            sequence.presentation_time_bits
        } else {
            0
        })?;
        let is_showable = if is_shown { !is_key } else { bits.flag()? };
        let resets = kind == SWITCH || (is_key && is_shown);
        let is_resilient = resets || bits.flag()?;
        bits.skip(1)?; // disable_cdf_update
        let has_screen_tools = sequence.screen_content_tools.or_else(|| bits.flag())?;
        bits.skip((has_screen_tools && sequence.frames_choose_integer_vectors).into())?;
        bits.skip(sequence.frame_id_bits)?;
        let overrides_size = kind == SWITCH || bits.flag()?;
        let order_hint = bits.read(sequence.order_hint_bits)?;
        bits.skip(if is_intra || is_resilient { 0 } else { 3 })?; // primary_ref_frame
        if let Some(width) = sequence.removal_time_bits
            && bits.flag()?
        {
            let points = sequence.operating_points.iter();
            let timed =
                points.filter(|point| point.has_decoder_model && point.includes(temporal_id));
            bits.skip(width * timed.count() as u32)?;
        }
        let writes = if resets { ALL_SLOTS } else { bits.byte()? };
        require(kind != INTRA_ONLY || writes != ALL_SLOTS)?;

        let mut frame = Self {
            is_key,
            is_shown,
            is_showable,
            overrides_size,
            order_hint,
            writes,
            ..Self::default()
        };
        if is_resilient && sequence.order_hint_bits > 0 && !(is_intra && writes == ALL_SLOTS) {
            let hints = frame.expected_hints.insert([0; 8]);
            for hint in hints {
                *hint = bits.read(sequence.order_hint_bits)?;
            }
        }
        if !is_intra {
            frame.read_references(bits, sequence)?;
        }
        Some(frame)
    }

    fn read_references(&mut self, bits: &mut Bits, sequence: &Sequence) -> Option<()> {
        if sequence.order_hint_bits > 0 && bits.flag()? {
            // Short signalling picks five of the seven references by the order hints of all slots.
            self.references = 1 << bits.read(3)? | 1 << bits.read(3)?;
            self.reads = ALL_SLOTS;
            return Some(());
        }
        for _ in 0..7 {
            self.references |= 1 << bits.read(3)?;
            bits.skip(sequence.frame_id_delta_bits)?;
        }
        // dav1d passes over the expected order hints, so they add no dependency.
        self.reads = self.references;
        Some(())
    }
}
