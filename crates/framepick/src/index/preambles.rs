//! Stores each distinct preamble once.

use std::collections::HashMap;

/// Past this, entry points that need yet another preamble are not recorded.
const MOST_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Preambles {
    numbers: HashMap<Vec<u8>, u32>,
    bytes: usize,
}

impl Preambles {
    /// `None` if it is new, and there is no room for it.
    pub(super) fn number(&mut self, preamble: Vec<u8>) -> Option<u32> {
        if !self.numbers.contains_key(&preamble) {
            if self.bytes > MOST_BYTES {
                return None;
            }
            self.bytes += preamble.len();
        }
        let unused = self.numbers.len() as u32;
        Some(*self.numbers.entry(preamble).or_insert(unused))
    }

    pub(super) fn into_list(self) -> Vec<Vec<u8>> {
        let mut list = vec![Vec::new(); self.numbers.len()];
        for (preamble, number) in self.numbers {
            list[number as usize] = preamble;
        }
        list
    }
}
