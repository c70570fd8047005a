//! Codecs whose headers are not read.

use crate::Facts;
use crate::graph::Graph;
use crate::reader::Reader;

#[derive(Clone)]
pub(crate) struct Unproved;

impl Reader for Unproved {
    fn inspect(&mut self, _: &[u8], _: &mut Graph) -> Facts {
        Facts::unknown("the codec's entry points are not proved")
    }

    fn restart(&mut self) {}
}
