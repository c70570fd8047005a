//! The state of an HEVC decoder that outlives pictures.

use std::sync::Arc;

use super::header::{Header, PPS, PREFIX_SEI, SPS, VPS};
use super::pps::Pps;
use super::sps::Sps;
use crate::bits::{Bits, require};
use crate::nal::{Framing, Messages, Origin, Sets, take_sized};
use crate::start_code::trim_zeros;

#[derive(Clone)]
pub(super) struct Vps {
    /// Some FFmpeg versions decode a second layer as alpha.
    pub is_layered: bool,
}

impl Vps {
    fn parse(payload: &[u8]) -> Option<(u32, Self)> {
        let mut bits = Bits::escaped(payload);
        let id = bits.read(4)?;
        bits.skip(2)?;
        Some((
            id,
            Self {
                is_layered: bits.read(6)? > 0,
            },
        ))
    }
}

#[derive(Clone, Default)]
pub(super) struct Config {
    extradata: Arc<[u8]>,
    pub framing: Framing,
    pub vps: Sets<Vps>,
    pub sps: Sets<Sps>,
    pub pps: Sets<Pps>,
    /// The extradata's SEI messages, and what lasts of later ones.
    pub messages: Messages,
}

impl Config {
    pub fn new(extradata: &[u8]) -> Self {
        let mut config = Self {
            extradata: extradata.into(),
            ..Self::default()
        };
        config.load(extradata, Origin::Extradata);
        config
    }

    pub fn reconfigure(&mut self, extradata: &[u8]) {
        self.load(extradata, Origin::Packet);
        if *self.extradata != *extradata {
            // The preamble must now serve a decoder opened with either extradata.
            self.set_in_preamble(true);
        }
    }

    /// Reads an `hvcC` record or Annex B units, as far as they go.
    fn load(&mut self, extradata: &[u8], origin: Origin) -> Option<()> {
        if extradata.len() <= 3 || matches!(extradata, [0, 0, 0 | 1, ..]) {
            self.framing = Framing::AnnexB;
            for unit in self.framing.units(extradata).flatten() {
                self.store(unit, origin);
            }
            return Some(());
        }
        let (&[.., width, arrays], mut rest) = extradata.split_first_chunk::<23>()?;
        self.framing = Framing::Lengths(usize::from(width & 3) + 1);
        for _ in 0..arrays {
            let &[_kind, high, low] = rest.split_off(..3)? else {
                return None;
            };
            for _ in 0..u16::from_be_bytes([high, low]) {
                self.store(take_sized(&mut rest, 2)?, origin);
            }
        }
        Some(())
    }

    /// Stores a parameter set, and returns its id. As in FFmpeg, a set needs the one that it
    /// refers to, and goes when that one changes.
    pub fn store(&mut self, unit: &[u8], origin: Origin) -> Option<u32> {
        let unit = trim_zeros(unit);
        let (header, payload) = Header::split(unit)?;
        require(header.layer == 0)?;
        let stored = match header.kind {
            VPS => self.vps.store(unit, origin, || Vps::parse(payload))?,
            SPS => {
                let parse =
                    || Sps::parse(payload).filter(|(_, sps)| self.vps.get(sps.vps_id).is_some());
                self.sps.store(unit, origin, parse)?
            }
            PPS => {
                let parse =
                    || Pps::parse(payload).filter(|(_, pps)| self.sps.get(pps.sps_id).is_some());
                self.pps.store(unit, origin, parse)?
            }
            PREFIX_SEI => {
                self.messages.read(payload);
                return None;
            }
            _ => return None,
        };
        if stored.changed && header.kind == VPS {
            self.sps.retain(|sps| sps.vps_id != stored.id);
            self.pps.retain(|pps| self.sps.get(pps.sps_id).is_some());
        } else if stored.changed && header.kind == SPS {
            self.pps.retain(|pps| pps.sps_id != stored.id);
        }
        Some(stored.id)
    }

    pub fn preamble(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.vps.write_preamble(self.framing, &mut out);
        self.sps.write_preamble(self.framing, &mut out);
        self.pps.write_preamble(self.framing, &mut out);
        out
    }

    pub fn prime(&mut self, preamble: &[u8]) {
        self.set_in_preamble(false);
        for unit in self.framing.units(preamble).flatten() {
            self.store(unit, Origin::Preamble);
        }
    }

    fn set_in_preamble(&mut self, in_preamble: bool) {
        self.vps.set_in_preamble(in_preamble);
        self.sps.set_in_preamble(in_preamble);
        self.pps.set_in_preamble(in_preamble);
    }
}
