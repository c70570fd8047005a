//! Microsoft's MPEG-4, and Windows Media Video 7 and 8. An intra picture resets the rounding mode,
//! which is the only state that runs from picture to picture.

use crate::Facts;
use crate::bits::{Bits, require};
use crate::graph::Graph;
use crate::reader::{Reader, Started, UNREADABLE};

#[derive(Clone, Default)]
pub(crate) struct MsMpeg4(Started);

impl MsMpeg4 {
    fn read(&mut self, packet: &[u8]) -> Option<Facts> {
        let mut bits = Bits::new(packet);
        let (kind, quantiser) = (bits.read(2)?, bits.read(5)?);
        require(kind <= 1 && quantiser > 0 && (kind == 1 || bits.read(5)? >= 0x17))?;
        Some(self.0.frame(kind == 0))
    }
}

impl Reader for MsMpeg4 {
    fn inspect(&mut self, packet: &[u8], _: &mut Graph) -> Facts {
        self.read(packet).unwrap_or(Facts::unknown(UNREADABLE))
    }

    fn restart(&mut self) {
        *self = Self::default();
    }
}

#[derive(Clone, Default)]
pub(crate) struct Wmv2 {
    started: Started,
    /// The rows and the columns of macroblocks.
    blocks: [u32; 2],
}

impl Wmv2 {
    fn read(&mut self, packet: &[u8]) -> Option<Facts> {
        let mut bits = Bits::new(packet);
        let is_intra = !bits.flag()?;
        bits.skip(if is_intra { 7 } else { 0 })?;
        require(bits.read(5)? > 0)?;
        // FFmpeg shows nothing for a picture whose rows, or columns, are all skipped.
        if !is_intra && bits.flag()? {
            let lines = self.blocks[usize::from(bits.flag()?)];
            if (0..lines).all(|_| bits.flag() == Some(true)) {
                return Some(Facts::NOTHING);
            }
        }
        Some(self.started.frame(is_intra))
    }
}

impl Reader for Wmv2 {
    fn inspect(&mut self, packet: &[u8], _: &mut Graph) -> Facts {
        self.read(packet).unwrap_or(Facts::unknown(UNREADABLE))
    }

    fn restart(&mut self) {
        self.started = Started::default();
    }

    fn set_size(&mut self, width: u32, height: u32) {
        self.blocks = [height, width].map(|side| side.div_ceil(16));
    }
}
