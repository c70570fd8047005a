//! Codecs in which each packet decodes alone.

use crate::Facts;
use crate::graph::Graph;
use crate::reader::Reader;

#[derive(Clone)]
pub(crate) struct IntraOnly;

impl Reader for IntraOnly {
    fn inspect(&mut self, _: &[u8], _: &mut Graph) -> Facts {
        Facts::KEYFRAME
    }

    fn restart(&mut self) {}
}
