//! Sorenson Spark, the first codec of Flash video.

use crate::Facts;
use crate::bits::{Bits, require};
use crate::graph::Graph;
use crate::reader::{Reader, Started, UNREADABLE};

#[derive(Clone, Default)]
pub(crate) struct Flv1 {
    started: Started,
    references: u32,
}

impl Flv1 {
    fn read(&mut self, packet: &[u8]) -> Option<Facts> {
        let mut bits = Bits::new(packet);
        require(bits.read(17)? == 1 && bits.read(5)? <= 1)?;
        bits.skip(8)?; // temporal reference
        match bits.read(3)? {
            0 => bits.skip(16)?,
            1 => bits.skip(32)?,
            size => require(size < 7)?,
        }
        let kind = bits.read(2)?;
        let mut facts = self.started.frame(kind == 0);
        if kind < 2 {
            self.references = self.references.saturating_add(1);
        } else if self.references < 2 {
            facts.doubt("a fresh decoder drops a disposable picture after its first");
        }
        Some(facts)
    }
}

impl Reader for Flv1 {
    fn inspect(&mut self, packet: &[u8], _: &mut Graph) -> Facts {
        self.read(packet).unwrap_or(Facts::unknown(UNREADABLE))
    }

    fn restart(&mut self) {
        *self = Self::default();
    }
}
