//! Reads header fields, most significant bit first.

/// A cursor whose reads give `None` once the data runs out.
pub(crate) struct Bits<'a> {
    rest: &'a [u8],
    /// The low `held` bits are still unread.
    cache: u64,
    held: u32,
    escaped: bool,
    zeros: u8,
}

impl<'a> Bits<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        Self {
            rest: data,
            cache: 0,
            held: 0,
            escaped: false,
            zeros: 0,
        }
    }

    /// Reads the payload of a NAL unit, leaving out its emulation prevention bytes on the way.
    pub fn escaped(data: &'a [u8]) -> Self {
        Self {
            escaped: true,
            ..Self::new(data)
        }
    }

    fn load_byte(&mut self) -> Option<()> {
        let mut byte = *self.rest.split_off_first()?;
        if self.escaped {
            if self.zeros >= 2 && byte == 3 {
                byte = *self.rest.split_off_first()?;
                self.zeros = 0;
            }
            self.zeros = if byte == 0 {
                self.zeros.saturating_add(1)
            } else {
                0
            };
        }
        self.cache = self.cache << 8 | u64::from(byte);
        self.held += 8;
        Some(())
    }

    /// An unsigned field of at most 32 bits.
    #[inline]
    pub fn read(&mut self, count: u32) -> Option<u32> {
        require(count <= 32)?;
        while self.held < count {
            self.load_byte()?;
        }
        self.held -= count;
        Some((self.cache >> self.held & ((1 << count) - 1)) as u32)
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.read(8).map(|value| value as u8)
    }

    #[inline]
    pub fn flag(&mut self) -> Option<bool> {
        self.read(1).map(|bit| bit == 1)
    }

    /// A bit that must be set.
    pub fn marker(&mut self) -> Option<()> {
        require(self.flag()?)
    }

    pub fn skip(&mut self, mut count: u32) -> Option<()> {
        while count > 0 {
            let step = count.min(32);
            self.read(step)?;
            count -= step;
        }
        Some(())
    }

    /// Skips a flag and, if it is set, the `count` bits that it announces.
    pub fn skip_optional(&mut self, count: u32) -> Option<()> {
        if self.flag()? {
            self.skip(count)
        } else {
            Some(())
        }
    }

    /// An unsigned Exp-Golomb code.
    pub fn ue(&mut self) -> Option<u32> {
        let mut zeros = 0;
        while !self.flag()? {
            zeros += 1;
            require(zeros < 32)?;
        }
        Some((1 << zeros) - 1 + self.read(zeros)?)
    }

    pub fn ue_up_to(&mut self, most: u32) -> Option<u32> {
        self.ue().filter(|&value| value <= most)
    }

    /// A signed Exp-Golomb code.
    pub fn se(&mut self) -> Option<i32> {
        let code = self.ue()?;
        let size = code.div_ceil(2) as i32;
        Some(if code % 2 == 1 { size } else { -size })
    }

    /// Skips `count` Exp-Golomb codes, signed or not.
    pub fn skip_codes(&mut self, count: u32) -> Option<()> {
        (0..count).try_for_each(|_| self.ue().map(drop))
    }

    /// Whole bytes not yet touched, emulation prevention included.
    pub fn bytes_left(&self) -> usize {
        self.rest.len()
    }
}

/// Ends a parse, through `?`, unless `condition` holds.
pub(crate) fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// The bits needed to tell `count` things apart.
pub(crate) fn index_bits(count: u32) -> u32 {
    u32::BITS - count.saturating_sub(1).leading_zeros()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_exp_golomb_codes() {
        let mut bits = Bits::new(&[0b1010_0110, 0b0100_0010, 0b1000_0000]);
        assert_eq!(
            [bits.ue(), bits.ue(), bits.ue()],
            [Some(0), Some(1), Some(2)]
        );
        assert_eq!([bits.se(), bits.se(), bits.se()], [Some(2), Some(-2), None]);
    }

    #[test]
    fn reads_the_largest_code_and_refuses_longer_ones() {
        let largest = [0, 0, 0, 1, 0xff, 0xff, 0xff, 0xfe];
        assert_eq!(Bits::new(&largest).ue(), Some(u32::MAX - 1));
        assert_eq!(Bits::new(&largest).se(), Some(-i32::MAX));
        assert_eq!(
            Bits::new(&[0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 0xff]).ue(),
            None
        );
    }

    #[test]
    fn leaves_out_emulation_prevention() {
        let mut bits = Bits::escaped(&[0, 0, 3, 0, 0, 3, 3, 0, 3]);
        assert_eq!(
            [bits.read(32), bits.read(24), bits.read(1)],
            [Some(0), Some(0x03_0003), None]
        );
    }
}
