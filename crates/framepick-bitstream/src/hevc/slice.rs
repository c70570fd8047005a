//! The slice segment header (H.265, 7.3.6).

use super::config::Config;
use super::header::Header;
use super::pps::Pps;
use super::rps::ReferenceSet;
use super::sps::Sps;
use crate::bits::{Bits, index_bits, require};
use crate::reader::{NO_CONFIG, Reason, UNREADABLE};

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

impl ReferenceSet {
    /// The whole set in the header of a slice whose order count ends in `low_bits`.
    fn parse(bits: &mut Bits, sps: &Sps, low_bits: u32) -> Option<Self> {
        let mut set = if bits.flag()? {
            let index = bits.read(index_bits(sps.short_term_sets.len() as u32))?;
            *sps.short_term_sets.get(index as usize)?
        } else {
            Self::parse_short_term(bits, &sps.short_term_sets, true)?
        };
        let Some(candidates) = &sps.long_term_candidates else {
            return Some(set);
        };
        let listed = if candidates.is_empty() { 0 } else { bits.ue()? };
        let spelled_out = bits.ue()?;
        for (length, is_listed) in [(listed, true), (spelled_out, false)] {
            let mut cycles = 0_i64;
            for _ in 0..length {
                let (low, used) = if is_listed {
                    *candidates.get(bits.read(index_bits(candidates.len() as u32))? as usize)?
                } else {
                    (bits.read(sps.count_bits)?, bits.flag()?)
                };
                if bits.flag()? {
                    cycles += i64::from(bits.ue()?);
                    let count = i64::from(low) - i64::from(low_bits) - (cycles << sps.count_bits);
                    require(count != 0)?;
                    set.push(count.try_into().ok()?, false, used)?;
                } else {
                    set.push(low as i32, true, used)?;
                }
            }
        }
        Some(set)
    }
}
