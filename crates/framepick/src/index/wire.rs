//! The numbers and strings that a saved index is made of.

use crate::error::Error;
use crate::request::Limits;

#[derive(Default)]
pub(super) struct Writer(pub Vec<u8>);

impl Writer {
    pub(super) fn unsigned(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    pub(super) fn signed(&mut self, value: i64) {
        self.unsigned((value << 1 ^ value >> 63) as u64);
    }

    pub(super) fn count(&mut self, count: usize) {
        self.unsigned(count as u64);
    }

    /// 0 for none, else one more than the value.
    pub(super) fn optional(&mut self, value: Option<u8>) {
        self.unsigned(value.map_or(0, |value| u64::from(value) + 1));
    }

    /// 0/0 for none.
    pub(super) fn fraction(&mut self, value: Option<(u32, u32)>) {
        let (above, below) = value.unwrap_or_default();
        self.unsigned(above.into());
        self.unsigned(below.into());
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    /// A count, then each value less the one before it.
    pub(super) fn steps(&mut self, values: impl ExactSizeIterator<Item = i64>) {
        self.count(values.len());
        let mut previous = 0_i64;
        for value in values {
            self.signed(value.wrapping_sub(previous));
            previous = value;
        }
    }
}

/// Each method undoes [`Writer`]'s of the same name, or gives `None`.
pub(super) struct Reader<'a> {
    pub rest: &'a [u8],
    /// Bounds the length of every list.
    pub limits: Limits,
    /// Why a list was not read, if the limits were the cause.
    pub refusal: Option<Error>,
}

impl<'a> Reader<'a> {
    pub(super) fn unsigned<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.rest.split_off_first()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return value.try_into().ok();
            }
        }
        None
    }

    pub(super) fn signed(&mut self) -> Option<i64> {
        let value: u64 = self.unsigned()?;
        Some((value >> 1) as i64 ^ -((value & 1) as i64))
    }

    /// Every item takes a byte at least, which bounds what a false count can allocate.
    pub(super) fn count(&mut self) -> Option<usize> {
        self.unsigned().filter(|&count| count <= self.rest.len())
    }

    pub(super) fn optional(&mut self) -> Option<Option<u8>> {
        self.unsigned::<u64>()?
            .checked_sub(1)
            .map(u8::try_from)
            .transpose()
            .ok()
    }

    pub(super) fn fraction(&mut self) -> Option<Option<(u32, u32)>> {
        Some(
            Some((self.unsigned()?, self.unsigned()?))
                .filter(|&(above, below)| above > 0 && below > 0),
        )
    }

    pub(super) fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.count()?;
        self.rest.split_off(..len)
    }

    pub(super) fn text(&mut self) -> Option<String> {
        Some(str::from_utf8(self.bytes()?).ok()?.to_owned())
    }

    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let count = self.count()?;
        if let Err(error) = self.limits.check_packets(count as u64) {
            self.refusal = Some(error);
            return None;
        }
        let mut items = Vec::with_capacity(count);
        for _ in 0..count {
            items.push(item(self)?);
        }
        Some(items)
    }

    pub(super) fn steps<T: TryFrom<i64>>(&mut self) -> Option<Vec<T>> {
        let mut value = 0_i64;
        self.list(|reader| {
            value = value.wrapping_add(reader.signed()?);
            value.try_into().ok()
        })
    }
}
