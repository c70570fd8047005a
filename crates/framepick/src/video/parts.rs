//! A video's files, of which only a few are open. Nothing here blocks, because a fork can copy a
//! lock that is held.

use std::io;
use std::sync::Arc;

use arc_swap::ArcSwap;

use super::joined::Part;
use crate::control::Control;
use crate::error::Result;
use crate::file::{Caches, Call, File, IndexSource};
use crate::index::Index;
use crate::request::Options;
use crate::source::Source;
use crate::threads::{Pool, side_by_side};

/// Opening a file again with its index costs about as much as decoding one picture.
const MOST_OPEN: usize = 16;

pub(super) type SourceOf = Arc<dyn Fn(usize) -> io::Result<Source> + Send + Sync>;

pub(super) struct Parts {
    pub options: Options,
    /// Always open, since its index would be stale once more is written to it.
    pub last: Arc<File>,
    caches: Caches,
    /// How to open each of the others again.
    earlier: Vec<(SourceOf, ArcSwap<Index>)>,
    /// Those of the others that were used most recently.
    open: Pool<(usize, Arc<File>)>,
}

impl Parts {
    pub(super) fn new(last: File, options: Options, caches: Caches) -> Self {
        Self {
            options,
            last: Arc::new(last),
            caches,
            earlier: Vec::new(),
            open: Pool::new(),
        }
    }

    /// Indexes and describes the files before the last.
    pub(super) fn open_earlier(
        &mut self,
        source_of: SourceOf,
        indexes: &[Option<Index>],
        call: Call,
    ) -> Result<Vec<Part>> {
        let opened = across(indexes.len(), call, |number, call| {
            let file = self.open(source_of(number)?, number, indexes[number].clone(), call)?;
            let index = ArcSwap::from_pointee(file.index(call.control)?);
            Ok(((source_of.clone(), index), Part::of(&file)))
        });
        let described;
        (self.earlier, described) = opened?.into_iter().unzip();
        Ok(described)
    }

    /// Works on one file, and keeps what that teaches about its index.
    pub(super) fn with<T>(
        &self,
        number: usize,
        call: Call,
        work: impl FnOnce(&Arc<File>) -> Result<T>,
    ) -> Result<T> {
        let Some((source_of, index)) = self.earlier.get(number) else {
            return work(&self.last).map_err(|error| error.about(&self.last.name));
        };
        let file = match self.open.find(|(open, _)| *open == number) {
            Some((_, file)) => file,
            None => self.open(
                source_of(number)?,
                number,
                Some((**index.load()).clone()),
                call,
            )?,
        };
        let outcome = work(&file).map_err(|error| error.about(&file.name));
        index.store(Arc::new(file.index(call.control)?));
        outcome
    }

    pub(super) fn indexes(&self, control: &Control) -> Result<Vec<Index>> {
        let earlier = self
            .earlier
            .iter()
            .map(|(_, index)| (**index.load()).clone());
        Ok(earlier.chain([self.last.index(control)?]).collect())
    }

    /// Opens a file in place of the one that was used longest ago.
    fn open(
        &self,
        source: Source,
        number: usize,
        index: Option<Index>,
        call: Call,
    ) -> Result<Arc<File>> {
        call.control.check()?;
        let index = index.map(IndexSource::Loaded);
        let file = Arc::new(File::open(source, index, self.options, &self.caches, call)?);
        self.open.put((number, file.clone()), MOST_OPEN - 1);
        Ok(file)
    }
}

/// Does `work` for each number below `count`, side by side, each with its share of the threads.
pub(super) fn across<T: Send + Sync>(
    count: usize,
    call: Call,
    work: impl Fn(usize, Call) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    side_by_side(
        count,
        MOST_OPEN,
        call.threads,
        call.control,
        |number, threads| work(number, Call { threads, ..call }),
    )
}
