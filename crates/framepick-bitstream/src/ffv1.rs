//! FFV1: every picture is intra coded, but the coder's state is reset only at keyframes.

use crate::Facts;
use crate::graph::Graph;
use crate::reader::{Reader, Started, UNREADABLE, is_blank};

/// The range coder's first interval. In every version its upper half means a keyframe.
const RANGE: u16 = 0xff00;

#[derive(Clone, Default)]
pub(crate) struct Ffv1 {
    started: Started,
}

impl Reader for Ffv1 {
    fn inspect(&mut self, packet: &[u8], _: &mut Graph) -> Facts {
        match packet.first_chunk().map(|&bytes| u16::from_be_bytes(bytes)) {
            Some(low) if low < RANGE && !is_blank(packet) => self.started.frame(low >= RANGE / 2),
            _ => Facts::unknown(UNREADABLE),
        }
    }

    fn restart(&mut self) {
        *self = Self::default();
    }
}
