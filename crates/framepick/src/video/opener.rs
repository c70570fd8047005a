//! Opening a video: one file, or several end to end.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use arc_swap::ArcSwap;

use super::handle::{Shared, Video};
use super::joined::{Joined, Part};
use super::parts::{Parts, SourceOf};
use super::totals::Totals;
use super::watch::Watch;
use crate::cache::FrameCache;
use crate::control::Observer;
use crate::error::{Error, Result};
use crate::file::{Caches, Call, File, IndexSource, Steppers};
use crate::index::Index;
use crate::request::Options;
use crate::source::Source;
use crate::threads::ThreadCap;

/// Opens videos that share their options, an observer, a frame cache, and the budget of
/// [`Options::cache_bytes`].
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/clip.mp4");
/// use framepick::{Opener, Options};
///
/// let opener = Opener::new(Options::new().threads(2));
/// let (once, twice) = (opener.open(path)?, opener.concat([path, path])?);
/// assert_eq!(twice.locate(once.len() + 5)?, (1, 5));
/// # Ok::<(), framepick::Error>(())
/// ```
#[derive(Clone)]
pub struct Opener {
    pub(crate) options: Options,
    pub(crate) observer: Option<Arc<dyn Observer>>,
    pub(super) caches: Caches,
}

impl Video {
    /// Opens a file with the default options.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        Opener::default().open(Source::path(path))
    }
}

impl Default for Opener {
    fn default() -> Self {
        Self::new(Options::new())
    }
}

impl Opener {
    /// One that has these options.
    pub fn new(options: Options) -> Self {
        let steppers = Arc::new(Steppers::new(options.cache_bytes));
        Self {
            options,
            observer: None,
            caches: Caches {
                steppers,
                frames: None,
            },
        }
    }

    /// Changes the options, but still shares the budget for pictures with its clones.
    #[must_use]
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Tells this observer of progress, while opening and in every later call, and lets it
    /// interrupt.
    #[must_use]
    pub fn observer(self, observer: Arc<dyn Observer>) -> Self {
        let observer = Some(observer);
        Self { observer, ..self }
    }

    /// Looks for frames in this cache before decoding them, and keeps decoded ones there.
    #[must_use]
    pub fn frame_cache(mut self, cache: impl Into<Option<FrameCache>>) -> Self {
        self.caches.frames = cache.into();
        self
    }

    /// Opens a source, such as a path, and indexes it.
    pub fn open(&self, source: impl Into<Source>) -> Result<Video> {
        self.open_indexed(source, None)
    }

    /// Opens a source with an index that was made earlier.
    pub fn open_indexed(
        &self,
        source: impl Into<Source>,
        index: impl Into<Option<IndexSource>>,
    ) -> Result<Video> {
        self.open_one(source.into(), index.into(), self.watch())
    }

    /// Opens files or URLs as one video, with continuous frame numbers and times.
    /// [`parts_in`](crate::parts_in) lists a folder.
    ///
    /// Each file starts when the one before it ends. Only a few are open at a time.
    pub fn concat(&self, locations: impl IntoIterator<Item = impl Into<PathBuf>>) -> Result<Video> {
        let locations: Vec<PathBuf> = locations.into_iter().map(Into::into).collect();
        let indexes = vec![None; locations.len()];
        let source_of = move |number: usize| Ok(Source::locate(locations[number].as_os_str()));
        self.concat_indexed(source_of, &indexes)
    }

    /// Like [`concat`](Self::concat), with one file for each item of `indexes`. Whenever a file
    /// must be opened, `source_of` is called with its number, from any thread.
    pub fn concat_indexed(
        &self,
        source_of: impl Fn(usize) -> io::Result<Source> + Send + Sync + 'static,
        indexes: &[Option<Index>],
    ) -> Result<Video> {
        let Some((last, earlier)) = indexes.split_last() else {
            return Err(Error::invalid("there are no videos to join"));
        };
        let source_of: SourceOf = Arc::new(source_of);
        self.assemble(self.watch(), |call| {
            let (source, index) = (
                source_of(earlier.len())?,
                last.clone().map(IndexSource::Loaded),
            );
            let last = File::open(source, index, self.options, &self.caches, call)?;
            let mut parts = Parts::new(last, self.options, self.caches.clone());
            let described = parts.open_earlier(source_of, earlier, call)?;
            Ok((parts, described))
        })
    }

    pub(super) fn watch(&self) -> Watch {
        Watch::new(self.observer.clone(), self.options.limits.timeout)
    }

    pub(super) fn open_one(
        &self,
        source: Source,
        index: Option<IndexSource>,
        watch: Watch,
    ) -> Result<Video> {
        let name = source.name();
        let video = self.assemble(watch, |call| {
            let file = File::open(source, index, self.options, &self.caches, call)?;
            Ok((
                Parts::new(file, self.options, self.caches.clone()),
                Vec::new(),
            ))
        });
        video.map_err(|error| error.about(&name))
    }

    fn assemble(
        &self,
        watch: Watch,
        open: impl FnOnce(Call) -> Result<(Parts, Vec<Part>)>,
    ) -> Result<Video> {
        let (threads, totals) = (ThreadCap::new(self.options.threads)?, Totals::default());
        let (parts, mut described) = watch.run(|control| {
            let opened = open(Call { threads, control });
            totals.add(&control.take_stats());
            opened
        })?;
        let name = match described.first() {
            Some(first) => format!("{} to {}", first.name, parts.last.name),
            None => parts.last.name.clone(),
        };
        described.push(Part::of(&parts.last));
        let joined = Joined::checked(described, &self.options.limits);
        let shared = Arc::new(Shared {
            joined: ArcSwap::from_pointee(joined.map_err(|error| error.about(&name))?),
            name,
            parts,
            totals,
        });
        Ok(Video {
            shared,
            threads,
            watch,
        })
    }
}
