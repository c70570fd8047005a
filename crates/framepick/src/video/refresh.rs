//! Following a file that is still being written.

use std::sync::Arc;

use super::Video;
use crate::container::Container;
use crate::control::Control;
use crate::decode::Engine;
use crate::error::Result;
use crate::index::{Layout, build, extend};

impl Video {
    /// Takes in what was appended to the file, and returns the number of new frames.
    ///
    /// For a transport stream, Matroska, fragmented MP4, AVI or raw stream it reads only the
    /// header, the last group and what is new. All clones of the video see the new frames; an
    /// iterator that has begun does not. A frame that is not written in full, or that frames still
    /// to come are shown before, waits for a later call. Opening does not wait like that, since it
    /// cannot tell a growing file from a truncated one, so its last few frames may still change.
    ///
    /// The source must be a local file; bytes and streams never have new frames.
    ///
    /// ```no_run
    /// let video = framepick::Video::open("recording.ts")?;
    /// std::thread::sleep(std::time::Duration::from_secs(1));
    /// println!("{} new frames", video.refresh()?);
    /// # Ok::<(), framepick::Error>(())
    /// ```
    pub fn refresh(&self) -> Result<usize> {
        let refreshed = self.call(|_, control| {
            loop {
                let old = self.engine();
                let Some(new) = self.grown(&old, control)? else {
                    return Ok(0);
                };
                let added = new.table.len() - old.table.len();
                // Another thread may have replaced the index meanwhile.
                if Arc::ptr_eq(
                    &old,
                    &self.shared.engine.compare_and_swap(&old, Arc::new(new)),
                ) {
                    return Ok(added);
                }
            }
        });
        Ok(refreshed?.0)
    }

    /// `None` if the file has not grown, or not by enough to settle the frames that `old` has.
    fn grown(&self, old: &Engine, control: &Control) -> Result<Option<Engine>> {
        let Some(bytes) = old.container.bytes.grown()? else {
            return Ok(None);
        };
        let (options, stream) = (&self.shared.options, old.table.stream);
        let container = Container::open_indexed(bytes.clone(), stream, options.limits, control)?;
        let has_tables =
            container.follows_index || container.format == "mov" && !container.is_fragmented;
        let (container, table) = match &old.table.layout {
            Layout::Mapped(map) if !has_tables => {
                let container = Arc::new(container);
                let table = extend(
                    &container,
                    (&old.table, map),
                    options.seek,
                    self.threads,
                    control,
                )?;
                (container, table)
            }
            _ => {
                let (container, opening) =
                    Container::open(bytes, Some(stream), options.limits, control)?;
                let container = Arc::new(container);
                let table = build(&container, opening, options.seek, self.threads, control)?;
                (container, Some(table))
            }
        };
        let table = table.filter(|table| table.len() >= old.table.len());
        Ok(table.map(|table| Engine::new(container, Arc::new(table))))
    }
}
