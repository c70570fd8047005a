//! Reference picture sets (H.265, 7.3.7 and the slice segment header).

use super::sps::Sps;
use crate::bits::{Bits, index_bits, require};

/// No picture refers to more.
pub(super) const MOST_REFERENCES: usize = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Reference {
    /// The order count relative to the current picture's or, with `low_bits_only`, its low bits.
    pub count: i32,
    pub low_bits_only: bool,
    /// The current picture may predict from it, and does not merely keep it for later ones.
    pub used: bool,
}

/// The pictures that stay in the decoder's buffer.
#[derive(Clone, Copy, Default)]
pub(super) struct ReferenceSet {
    references: [Reference; MOST_REFERENCES],
    length: usize,
}

impl ReferenceSet {
    pub fn references(&self) -> &[Reference] {
        &self.references[..self.length]
    }

    fn push(&mut self, count: i32, low_bits_only: bool, used: bool) -> Option<()> {
        *self.references.get_mut(self.length)? = Reference {
            count,
            low_bits_only,
            used,
        };
        self.length += 1;
        Some(())
    }

    /// A short-term set, which may be predicted from one of the `earlier` sets.
    pub fn parse_short_term(bits: &mut Bits, earlier: &[Self], in_slice: bool) -> Option<Self> {
        let mut set = Self::default();
        if !earlier.is_empty() && bits.flag()? {
            let back = if in_slice { bits.ue()? as usize } else { 0 };
            let source = earlier.iter().rev().nth(back)?;
            let sign = if bits.flag()? { -1 } else { 1 };
            let shift = sign * (bits.ue_up_to(0x7fff)? as i32 + 1);
            for count in source
                .references()
                .iter()
                .map(|reference| reference.count)
                .chain([0])
            {
                let used = bits.flag()?;
                if (used || bits.flag()?) && count + shift != 0 {
                    set.push(count + shift, false, used)?;
                }
            }
            // The order in which a later set's flags refer to this one: past, then future, nearest first.
            set.references[..set.length].sort_unstable_by_key(|r| (r.count > 0, r.count.abs()));
            return Some(set);
        }
        for (length, sign) in [(bits.ue()?, -1), (bits.ue()?, 1)] {
            let mut count = 0;
            for _ in 0..length {
                count += sign * (bits.ue_up_to(0x7fff)? as i32 + 1);
                set.push(count, false, bits.flag()?)?;
            }
        }
        Some(set)
    }

    /// The whole set in the header of a slice whose order count ends in `low_bits`.
    pub fn parse(bits: &mut Bits, sps: &Sps, low_bits: u32) -> Option<Self> {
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
