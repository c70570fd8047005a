//! A piece of a source.

/// Bytes held in memory, with their place in the source.
#[derive(Clone, Default)]
pub(crate) struct Block {
    pub start: u64,
    pub data: Vec<u8>,
}

impl Block {
    pub(super) fn end(&self) -> u64 {
        self.start + self.data.len() as u64
    }

    pub(super) fn holds(&self, offset: u64) -> bool {
        (self.start..self.end()).contains(&offset)
    }

    pub(super) fn from(&self, offset: u64) -> &[u8] {
        &self.data[(offset - self.start) as usize..]
    }
}
