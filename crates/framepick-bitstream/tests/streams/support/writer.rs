//! Writes header fields.

#[derive(Default)]
pub struct Writer(Vec<bool>);

impl Writer {
    pub fn bits(&mut self, count: u32, value: u32) -> &mut Self {
        self.0.extend(
            (0..count)
                .rev()
                .map(|bit| value.checked_shr(bit).unwrap_or(0) & 1 == 1),
        );
        self
    }

    pub fn ue(&mut self, value: u32) -> &mut Self {
        self.bits(2 * (value + 1).ilog2() + 1, value + 1)
    }

    pub fn se(&mut self, value: i32) -> &mut Self {
        self.ue(2 * value.unsigned_abs() - u32::from(value > 0))
    }

    pub fn align(&mut self) -> &mut Self {
        self.0.resize(self.0.len().next_multiple_of(8), false);
        self
    }

    /// The fields so far, with a stop bit.
    pub fn finish(&mut self) -> Vec<u8> {
        let bytes = self.bits(1, 1).align().0.chunks(8);
        bytes
            .map(|bits| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit)))
            .collect()
    }

    /// The fields so far as an Annex B unit.
    pub fn nal(&mut self, header: &[u8]) -> Vec<u8> {
        let mut unit = [&[0, 0, 0, 1], header].concat();
        for byte in self.finish() {
            if byte <= 3 && unit.ends_with(&[0, 0]) {
                unit.push(3);
            }
            unit.push(byte);
        }
        unit
    }
}
