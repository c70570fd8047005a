//! One video over many files.

mod joined;
mod parts;
mod read;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use joined::{Joined, Part};
use parts::{Parts, across};
pub use read::ConcatIter;

use super::totals::Totals;
use super::{Metadata, Video, Watch};
use crate::control::{Control, Observer, Stats};
use crate::error::{Error, Result};
use crate::index::Index;
use crate::options::Options;
use crate::select::{Footage, Selection, frame_number};
use crate::source::Source;
use crate::threads::ThreadCap;

/// Opens files or URLs as one video, in this order. [`videos_in`](crate::videos_in) lists a folder.
///
/// ```no_run
/// let day = framepick::concat(framepick::videos_in("day1".as_ref())?, Default::default())?;
/// let (file, frame_in_it) = day.locate(100_000)?;
/// # Ok::<(), framepick::Error>(())
/// ```
pub fn concat(
    locations: impl IntoIterator<Item = impl Into<PathBuf>>,
    options: Options,
) -> Result<Concat> {
    let locations: Vec<PathBuf> = locations.into_iter().map(Into::into).collect();
    let indexes = vec![None; locations.len()];
    let source_of = move |number: usize| Ok(Source::locate(locations[number].as_os_str()));
    Concat::open_with(source_of, indexes, options)
}

/// One video over many files, with continuous frame numbers and times. See [`concat()`].
///
/// Its methods are those of [`Video`]. Only a few of the files are open at a time, and each starts
/// when the one before it ends.
#[derive(Clone)]
pub struct Concat {
    shared: Arc<Shared>,
    threads: ThreadCap,
    watch: Watch,
}

struct Shared {
    name: String,
    parts: Parts,
    /// Replaced when a read proves a file's index wrong.
    joined: ArcSwap<Joined>,
    totals: Arc<Totals>,
}

impl Concat {
    /// Opens one file for each item of `indexes`, which may hold an index made earlier. Whenever a
    /// file must be opened, `source_of` is called with its number, from any thread.
    pub fn open_with(
        source_of: impl Fn(usize) -> io::Result<Source> + Send + Sync + 'static,
        indexes: Vec<Option<Index>>,
        options: Options,
    ) -> Result<Self> {
        if indexes.is_empty() {
            return Err(Error::invalid("there are no videos to join"));
        }
        if options.index.is_some() {
            return Err(Error::invalid(
                "an index belongs to one file, not to several",
            ));
        }
        let (threads, totals) = (ThreadCap::new(options.threads)?, Arc::default());
        let parts = Parts::new(Box::new(source_of), indexes.len(), options);
        let all = Watch::default().run(&parts.options, |control| {
            across(indexes.len(), threads, control, |number, threads| {
                Part::of(&parts.open(number, indexes[number].clone(), threads, control, &totals)?)
            })
        })?;
        let name = match &all[..] {
            [first, .., last] => format!("{} to {}", first.name, last.name),
            _ => all[0].name.clone(),
        };
        let joined = Joined::new(all, &parts.options.limits).map_err(|error| error.about(&name))?;
        let shared = Shared {
            name,
            parts,
            joined: ArcSwap::from_pointee(joined),
            totals,
        };
        Ok(Self {
            shared: Arc::new(shared),
            threads,
            watch: Watch::default(),
        })
    }

    /// The number of the file that holds a frame, and the frame's number in it.
    pub fn locate(&self, number: i64) -> Result<(usize, usize)> {
        let joined = self.joined();
        let frame = frame_number(number, joined.len()).map_err(|error| error.about(self.name()))?;
        Ok(joined.locate(frame))
    }

    /// Each file's index, to open it again without a scan.
    pub fn indexes(&self) -> Vec<Index> {
        let joined = self.joined();
        joined.parts.iter().map(|part| part.index.clone()).collect()
    }

    /// Takes in what was appended to the last file. See [`Video::refresh`].
    pub fn refresh(&self) -> Result<usize> {
        let mut added = 0;
        self.call(|visit| {
            let last = visit.joined.parts.len() - 1;
            // The call is repeated after new frames, and must not chase a file that keeps growing.
            if added == 0 {
                added = visit.part(last, self.threads, Video::refresh)?;
            }
            Ok(())
        })?;
        Ok(added)
    }

    /// The names of the first file and the last.
    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// The number of frames in all the files.
    #[expect(clippy::len_without_is_empty, reason = "it has at least one frame")]
    pub fn len(&self) -> usize {
        self.joined().len()
    }

    /// See [`Video::timestamps`].
    pub fn timestamps(&self) -> Vec<f64> {
        self.joined().timestamps()
    }

    /// See [`Video::durations`].
    pub fn durations(&self) -> Vec<f64> {
        self.joined().durations()
    }

    /// See [`Video::keyframes`].
    pub fn keyframes(&self) -> Vec<usize> {
        self.joined().keyframes()
    }

    /// The count, rate and duration of the whole, and otherwise the first file's facts.
    pub fn metadata(&self) -> Metadata {
        self.joined().metadata.clone()
    }

    /// See [`Video::stats`].
    pub fn stats(&self) -> Stats {
        self.shared.totals.get()
    }

    /// See [`Video::select`].
    pub fn select(&self, selection: &Selection) -> Result<Vec<usize>> {
        selection
            .resolve(&*self.joined(), &self.shared.parts.options.limits)
            .map_err(|error| error.about(self.name()))
    }

    /// See [`Video::threads`].
    pub fn threads(&self) -> usize {
        self.threads.most
    }

    /// See [`Video::with_threads`].
    #[must_use]
    pub fn with_threads(&self, threads: usize) -> Self {
        Self {
            threads: ThreadCap::exactly(threads),
            ..self.clone()
        }
    }

    /// See [`Video::with_timeout`].
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        let mut concat = self.clone();
        concat.watch.allow(timeout);
        concat
    }

    /// See [`Video::with_observer`].
    #[must_use]
    pub fn with_observer(&self, observer: Arc<dyn Observer>) -> Self {
        let mut concat = self.clone();
        concat.watch.observe(observer);
        concat
    }

    fn joined(&self) -> Arc<Joined> {
        self.shared.joined.load_full()
    }

    /// Runs one public call. `work` starts again whenever a file's frames prove to be others.
    fn call<T>(&self, mut work: impl FnMut(&Visit) -> Result<T>) -> Result<(T, Stats)> {
        let tally = Arc::new(Totals::default());
        let outcome = self.watch.run(&self.shared.parts.options, |control| {
            loop {
                let visit = Visit {
                    shared: &self.shared,
                    joined: self.joined(),
                    control,
                    tally: &tally,
                };
                let outcome = work(&visit);
                if visit.joined.has_frames_of(&self.joined()) {
                    return outcome;
                }
                control.check()?;
            }
        });
        let stats = tally.get();
        self.shared.totals.add(&stats);
        Ok((outcome.map_err(|error| error.about(self.name()))?, stats))
    }
}

/// One attempt at a call.
struct Visit<'a> {
    shared: &'a Shared,
    joined: Arc<Joined>,
    control: &'a Control,
    tally: &'a Arc<Totals>,
}

impl Visit<'_> {
    /// Works on one file, and takes in what that teaches about its index.
    fn part<T>(
        &self,
        number: usize,
        threads: ThreadCap,
        work: impl FnOnce(&Video) -> Result<T>,
    ) -> Result<T> {
        let (parts, known) = (&self.shared.parts, &self.joined.parts[number].index);
        let video = parts.get(number, known, threads, self.control, self.tally)?;
        let outcome = work(&video);
        if !Arc::ptr_eq(&video.engine().table, &known.table) {
            self.replace(number, &Part::of(&video)?)?;
        }
        outcome
    }

    fn replace(&self, number: usize, part: &Part) -> Result<()> {
        loop {
            let current = self.shared.joined.load_full();
            let mut all = current.parts.clone();
            all[number] = part.clone();
            let joined = Arc::new(Joined::new(all, &self.shared.parts.options.limits)?);
            if Arc::ptr_eq(
                &self.shared.joined.compare_and_swap(&current, joined),
                &current,
            ) {
                return Ok(());
            }
        }
    }
}

impl std::fmt::Debug for Concat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Concat")
            .field("name", &self.name())
            .field("len", &self.len())
            .finish()
    }
}
