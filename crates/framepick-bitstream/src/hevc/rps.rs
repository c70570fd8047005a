//! Reference picture sets (H.265, 7.3.7).

use crate::bits::Bits;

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

    pub fn push(&mut self, count: i32, low_bits_only: bool, used: bool) -> Option<()> {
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
}
