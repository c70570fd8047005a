//! A video that is already in memory.

use std::sync::Arc;

use super::bytes::{Bytes, shrank};
use crate::control::Control;
use crate::error::Result;

pub(super) struct Memory<T>(pub(super) T);

impl<T: AsRef<[u8]> + Send + Sync> Bytes for Memory<T> {
    fn len(&self) -> u64 {
        self.0.as_ref().len() as u64
    }

    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()> {
        let wanted = usize::try_from(offset)
            .ok()
            .and_then(|start| self.0.as_ref().get(start..)?.get(..into.len()));
        into.copy_from_slice(wanted.ok_or_else(shrank)?);
        control.count_bytes(into.len() as u64);
        Ok(())
    }

    fn grown(&self) -> Result<Option<Arc<dyn Bytes>>> {
        Ok(None)
    }
}
