//! A range of another source, such as a member of an archive.

use std::ops::Range;
use std::sync::Arc;

use super::bytes::{Bytes, Identity, shrank};
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};

/// As much of `range` as `whole` holds.
pub(super) fn of(whole: Arc<dyn Bytes>, range: Range<u64>) -> Arc<dyn Bytes> {
    let range = clamp(range, whole.len());
    Arc::new(Part { whole, range })
}

pub(super) fn clamp(range: Range<u64>, len: u64) -> Range<u64> {
    range.start.min(len)..range.end.min(len)
}

pub(super) fn beyond_end() -> Error {
    Error::new(ErrorKind::Io, "the file that holds it ends before it does")
}

struct Part {
    whole: Arc<dyn Bytes>,
    range: Range<u64>,
}

impl Bytes for Part {
    fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()> {
        if offset.saturating_add(into.len() as u64) > self.len() {
            return Err(shrank());
        }
        self.whole.read_at(self.range.start + offset, into, control)
    }

    fn is_remote(&self) -> bool {
        self.whole.is_remote()
    }

    fn identity(&self) -> Option<Identity> {
        let (start, end) = (self.range.start.to_le_bytes(), self.range.end.to_le_bytes());
        let whole = self.whole.identity()?;
        Some(Identity::new("part", &[whole.as_bytes(), &start, &end]))
    }

    fn grown(&self) -> Result<Option<Arc<dyn Bytes>>> {
        Ok(None)
    }

    fn prefetch(&self, mut ranges: Vec<Range<u64>>, control: &Control) -> Option<Box<dyn Send>> {
        for range in &mut ranges {
            let Range { start, end } = clamp(range.clone(), self.len());
            *range = self.range.start + start..self.range.start + end;
        }
        self.whole.prefetch(ranges, control)
    }
}
