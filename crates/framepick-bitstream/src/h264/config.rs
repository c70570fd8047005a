//! The state of an H.264 decoder that outlives pictures.

use std::sync::Arc;

use super::kinds::{PPS, SEI, SPS};
use super::pps::Pps;
use super::sps::Sps;
use crate::nal::{Framing, Messages, Origin, Sets, take_sized, write_x264_build};
use crate::start_code::trim_zeros;

#[derive(Clone, Default)]
pub(super) struct Config {
    extradata: Arc<[u8]>,
    pub framing: Framing,
    pub sps: Sets<Sps>,
    pub pps: Sets<Pps>,
    pub x264_build: Option<u32>,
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

    /// Reads an `avcC` record or Annex B units, as far as they go.
    fn load(&mut self, extradata: &[u8], origin: Origin) -> Option<()> {
        let Some((&[1, .., width], mut rest)) = extradata.split_first_chunk::<5>() else {
            self.framing = Framing::AnnexB;
            for unit in self.framing.units(extradata).flatten() {
                self.store(unit, origin);
            }
            return Some(());
        };
        self.framing = Framing::Lengths(usize::from(width & 3) + 1);
        for count_mask in [0x1f, 0xff] {
            for _ in 0..rest.split_off_first()? & count_mask {
                self.store(take_sized(&mut rest, 2)?, origin);
            }
        }
        Some(())
    }

    /// Stores a parameter set, and returns its id.
    pub fn store(&mut self, unit: &[u8], origin: Origin) -> Option<u32> {
        let unit = trim_zeros(unit);
        let (header, payload) = unit.split_first()?;
        match header & 0x1f {
            SPS => {
                let stored = self.sps.store(unit, origin, || Sps::parse(payload))?;
                if stored.changed {
                    // FFmpeg would go on using these with the old set, which no preamble can say.
                    self.pps.retain(|pps| pps.sps_id != stored.id);
                }
                Some(stored.id)
            }
            PPS => {
                let parse =
                    || Pps::parse(payload).filter(|(_, pps)| self.sps.get(pps.sps_id).is_some());
                Some(self.pps.store(unit, origin, parse)?.id)
            }
            _ => None,
        }
    }

    pub fn preamble(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.sps.write_preamble(self.framing, &mut out);
        self.pps.write_preamble(self.framing, &mut out);
        if let Some(build) = self.x264_build {
            write_x264_build(build, self.framing, &mut out);
        }
        out
    }

    pub fn prime(&mut self, preamble: &[u8]) {
        self.set_in_preamble(false);
        let mut messages = Messages::default();
        for unit in self.framing.units(preamble).flatten() {
            match unit {
                [SEI, payload @ ..] => messages.read(payload),
                _ => _ = self.store(unit, Origin::Preamble),
            }
        }
        self.x264_build = messages.x264_build;
    }

    fn set_in_preamble(&mut self, in_preamble: bool) {
        self.sps.set_in_preamble(in_preamble);
        self.pps.set_in_preamble(in_preamble);
    }
}
