//! How NAL units are laid end to end in a packet.

use crate::reader::{BAD_LENGTH, Reason};
use crate::start_code::{self, trim_zeros};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Framing {
    /// A start code comes before each unit.
    #[default]
    AnnexB,
    /// Its length, in this many bytes, comes before each unit.
    Lengths(usize),
}

impl Framing {
    /// The units of `packet`, none of them empty. An error is the last item.
    pub fn units(self, packet: &[u8]) -> Units<'_> {
        match self {
            Self::AnnexB => Units::AnnexB(start_code::Units::new(packet)),
            Self::Lengths(width) => Units::Lengths {
                width,
                rest: packet,
            },
        }
    }

    /// Appends `unit`, unless its length cannot be written.
    pub fn write(self, unit: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::AnnexB => out.extend([0, 0, 0, 1]),
            Self::Lengths(width) => {
                let length = (unit.len() as u64).to_be_bytes();
                let (excess, length) = length.split_at(length.len() - width);
                if excess.iter().any(|&byte| byte != 0) {
                    return;
                }
                out.extend(length);
            }
        }
        out.extend(unit);
    }

    /// `packet` with `preamble` at its start, but after an access unit delimiter.
    pub fn join(self, preamble: &[u8], packet: &[u8], is_delimiter: fn(u8) -> bool) -> Vec<u8> {
        let mut units = self.units(packet);
        let at = match units.next() {
            Some(Ok(&[header, ..])) if is_delimiter(header) => {
                let end = packet.len() - units.bytes_left();
                if self == Self::AnnexB {
                    trim_zeros(&packet[..end]).len()
                } else {
                    end
                }
            }
            _ => 0,
        };
        [&packet[..at], preamble, &packet[at..]].concat()
    }
}

pub(crate) enum Units<'a> {
    AnnexB(start_code::Units<'a>),
    Lengths { width: usize, rest: &'a [u8] },
}

impl Units<'_> {
    fn bytes_left(&self) -> usize {
        match self {
            Self::AnnexB(units) => units.bytes_left(),
            Self::Lengths { rest, .. } => rest.len(),
        }
    }
}

impl<'a> Iterator for Units<'a> {
    type Item = Result<&'a [u8], Reason>;

    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Self::AnnexB(units) => units.find(|unit| !unit.is_empty()).map(Ok),
            // FFmpeg ignores up to three bytes at the end.
            Self::Lengths { rest, .. } if rest.len() < 4 => None,
            Self::Lengths { width, rest } => {
                let unit = take_sized(rest, *width).filter(|unit| !unit.is_empty());
                if unit.is_none() {
                    *rest = &[];
                }
                Some(unit.ok_or(BAD_LENGTH))
            }
        }
    }
}

/// Takes a big-endian length of `width` bytes off `data`, and then that many bytes.
pub(crate) fn take_sized<'a>(data: &mut &'a [u8], width: usize) -> Option<&'a [u8]> {
    let length = data
        .split_off(..width)?
        .iter()
        .fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    data.split_off(..length)
}
