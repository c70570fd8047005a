//! Following a file that is still being written.

use std::sync::Arc;

use super::state::{Call, File};
use crate::container::Container;
use crate::decode::Engine;
use crate::error::Result;
use crate::index::{build, extend};

impl File {
    /// Returns the number of new frames.
    pub(crate) fn refresh(&self, call: Call) -> Result<usize> {
        loop {
            let old = self.engine();
            let Some(new) = self.grown(&old, call)? else {
                return Ok(0);
            };
            let added = new.table.len() - old.table.len();
            // Another thread may have replaced the engine meanwhile.
            if Arc::ptr_eq(&old, &self.engine.compare_and_swap(&old, Arc::new(new))) {
                return Ok(added);
            }
        }
    }

    /// `None` if the file has not grown, or not by enough to settle the frames that `old` has.
    fn grown(&self, old: &Engine, Call { threads, control }: Call) -> Result<Option<Engine>> {
        let Some(bytes) = old.container.bytes.grown()? else {
            return Ok(None);
        };
        let (options, stream) = (&self.options, old.table.stream);
        let container = Container::open_indexed(bytes.clone(), stream, options.limits, control)?;
        let has_tables =
            container.follows_index || container.format == "mov" && !container.is_fragmented;
        let (container, table) = match old.packets() {
            Some(stream) if !has_tables => {
                let container = Arc::new(container);
                let table = extend(
                    &container,
                    (&old.table, &stream.map),
                    options.seek,
                    threads,
                    control,
                )?;
                (container, table)
            }
            _ => {
                let (container, opening) =
                    Container::open(bytes, Some(stream), options.limits, control)?;
                let container = Arc::new(container);
                let table = build(&container, opening, options.seek, threads, control)?;
                (container, Some(table))
            }
        };
        let table = table.filter(|table| table.len() >= old.table.len());
        let table = table.map(|table| Arc::new(table).at_rate(&container, options.frame_rate));
        Ok(table.map(|table| Engine::new(container, table)))
    }
}
