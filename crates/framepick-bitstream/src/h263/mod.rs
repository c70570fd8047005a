//! H.263, and the codecs that FFmpeg decodes with it. A packet is one picture, shown as stored.

mod flv;
mod microsoft;

pub(crate) use flv::Flv1;
pub(crate) use microsoft::{MsMpeg4, Wmv2};

use crate::bits::{Bits, require};
use crate::graph::Graph;
use crate::reader::{Reader, Started, UNREADABLE};
use crate::{Entry, Facts};

/// ITU-T H.263, 5.1.
#[derive(Clone, Default)]
pub(crate) struct H263 {
    started: Started,
    /// FFmpeg keeps the options of an extended header through plain ones.
    was_extended: bool,
    /// It never goes back from the chroma table of modified quantisation.
    had_modified_quantiser: bool,
}

impl H263 {
    fn read(&mut self, packet: &[u8]) -> Option<Facts> {
        let mut bits = Bits::new(packet);
        require(bits.read(22)? == 0x20)?;
        bits.skip(8)?; // temporal reference
        require(bits.read(5)? >> 3 == 0b10)?;
        let (is_intra, sets_all_options) = match bits.read(3)? {
            0 => return None,
            1..=5 => (!bits.flag()?, !self.was_extended),
            _ => {
                self.was_extended = true;
                let mut sets_all_options = bits.read(3).filter(|&update| update <= 1)? == 1;
                if sets_all_options {
                    let is_modified = bits.read(18)? >> 4 & 1 == 1;
                    self.had_modified_quantiser |= is_modified;
                    sets_all_options = is_modified == self.had_modified_quantiser;
                }
                match bits.read(3)? {
                    kind @ 0..=2 => (kind == 0, sets_all_options),
                    _ => return Some(Facts::unknown("a picture belongs to a second layer")),
                }
            }
        };
        let mut facts = self.started.frame(is_intra);
        if !sets_all_options {
            facts.entry = Entry::No;
        }
        Some(facts)
    }
}

impl Reader for H263 {
    fn inspect(&mut self, packet: &[u8], _: &mut Graph) -> Facts {
        self.read(packet).unwrap_or(Facts::unknown(UNREADABLE))
    }

    fn restart(&mut self) {
        self.started = Started::default();
    }
}
