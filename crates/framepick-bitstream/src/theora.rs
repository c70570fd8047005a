//! Theora: the first two bits of a packet give its kind.

use crate::graph::Graph;
use crate::reader::{Reader, Started, UNREADABLE, is_blank};
use crate::{Entry, Facts};

const HEADER: u8 = 0x80;
const PREDICTED: u8 = 0x40;

#[derive(Clone, Default)]
pub(crate) struct Theora {
    started: Started,
    /// A chained stream has replaced the extradata's tables, which no preamble can restore:
    /// the decoder takes each header as a packet of its own.
    new_headers: bool,
}

impl Reader for Theora {
    fn inspect(&mut self, packet: &[u8], _: &mut Graph) -> Facts {
        let first = packet.first().copied().unwrap_or_default();
        if first & HEADER != 0 {
            self.new_headers = true;
            let irregular = Some("Theora headers in mid-stream");
            return Facts {
                carries_config: true,
                irregular,
                ..Facts::NOTHING
            };
        }
        if is_blank(packet) {
            return Facts::unknown(UNREADABLE);
        }
        let facts = self.started.frame(first & PREDICTED == 0);
        if self.new_headers {
            Facts {
                entry: Entry::No,
                ..facts
            }
        } else {
            facts
        }
    }

    fn restart(&mut self) {
        self.started = Started::default();
    }
}
