//! Decoding a dataset into the frame cache, ahead of its use.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::opener::Opener;
use super::parts::SourceOf;
use crate::cache::{FrameCache, Writer};
use crate::control::{Control, Observer, Stage, lock};
use crate::error::{Error, ErrorKind, Result};
use crate::file::{Call, File, distinct};
use crate::request::{Output, Selection};
use crate::source::Source;
use crate::threads::{ThreadCap, side_by_side};

/// A dataset that is about to be cached, and the room that it needs. See [`Opener::plan_fill`].
#[non_exhaustive]
pub struct CacheFill {
    /// The frames that are selected in all the videos.
    pub frames: u64,
    /// The room that they take.
    pub bytes: u64,
    /// The cache's budget.
    pub max_bytes: u64,
    job: Job,
    /// For each source, whether it could be opened.
    is_readable: Vec<bool>,
}

/// What filling a cache did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Filled {
    /// The selected frames that the cache now holds.
    pub frames: u64,
    /// Whether it stopped because the budget was used up.
    pub is_full: bool,
    /// Why some videos were left out, in their order.
    pub errors: Vec<Error>,
}

struct Job {
    opener: Opener,
    cache: FrameCache,
    source_of: SourceOf,
    selection: Selection,
    output: Output,
    errors: Mutex<Vec<(usize, Error)>>,
}

/// Passes a whole pass's progress and cancellation through the work on one video.
struct Progress {
    control: Control,
    stage: Stage,
    done: AtomicU64,
    total: u64,
}

impl Observer for Progress {
    fn interrupted(&self) -> bool {
        self.control.progress(
            self.stage,
            self.done.load(Relaxed).min(self.total),
            self.total,
        );
        self.control.check().is_err()
    }
}

impl Opener {
    /// Opens each of so many sources, to tell how much room their selected frames need in this
    /// opener's frame cache. [`CacheFill::run`] then decodes them.
    ///
    /// `output` is that of the reads to come. With a crop or at full size, the decoder's planes are
    /// kept, which serve every output.
    pub fn plan_fill(
        &self,
        sources: usize,
        source_of: impl Fn(usize) -> io::Result<Source> + Send + Sync + 'static,
        selection: impl Into<Selection>,
        output: Output,
    ) -> Result<CacheFill> {
        output.check()?;
        let cache = self.caches.frames.clone();
        let job = Job {
            opener: self.clone(),
            cache: cache.ok_or_else(|| Error::invalid("there is no frame cache to fill"))?,
            source_of: Arc::new(source_of),
            selection: selection.into(),
            output,
            errors: Mutex::default(),
        };
        let (frames, bytes) = (AtomicU64::new(0), AtomicU64::new(0));
        let is_readable = job.each(
            sources,
            Stage::Surveying,
            sources as u64,
            |_| true,
            |file, wanted, call, done| {
                let room = file.room_in_cache(&job.output, call)?;
                frames.fetch_add(wanted.len() as u64, Relaxed);
                bytes.fetch_add(room * wanted.len() as u64, Relaxed);
                done.fetch_add(1, Relaxed);
                Ok(())
            },
        )?;
        Ok(CacheFill {
            frames: frames.into_inner(),
            bytes: bytes.into_inner(),
            max_bytes: job.cache.max_bytes()?,
            job,
            is_readable,
        })
    }
}

impl CacheFill {
    /// Decodes the frames that are missing, video by video in order, on all threads. They displace
    /// entries of other videos, and it stops when no more fit.
    pub fn run(self) -> Result<Filled> {
        let (job, held) = (&self.job, AtomicU64::new(0));
        let writer = Writer::displacing(job.cache.clone(), SystemTime::now());
        let is_due = |number: usize| self.is_readable[number] && !writer.has_stopped();
        job.each(
            self.is_readable.len(),
            Stage::Caching,
            self.frames,
            is_due,
            |file, wanted, call, done| {
                file.fill_cache(wanted, &job.output, &writer, call, &|| {
                    done.fetch_add(1, Relaxed);
                    held.fetch_add(1, Relaxed);
                })
            },
        )?;
        if let Some(failure) = writer.failure() {
            return Err(Error::from(io::Error::from(failure))
                .about(&job.cache.folder().display().to_string()));
        }
        let mut errors = std::mem::take(&mut *lock(&job.errors));
        errors.sort_by_key(|&(number, _)| number);
        Ok(Filled {
            frames: held.into_inner(),
            is_full: writer.has_stopped(),
            errors: errors.into_iter().map(|(_, error)| error).collect(),
        })
    }
}

impl Job {
    /// Works on the distinct selected frames of each source that is due. Returns which went well.
    fn each(
        &self,
        sources: usize,
        stage: Stage,
        total: u64,
        is_due: impl Fn(usize) -> bool + Sync,
        work: impl Fn(&File, &[usize], Call, &AtomicU64) -> Result<()> + Sync,
    ) -> Result<Vec<bool>> {
        let (options, control) = (
            self.opener.options,
            Control::new(self.opener.observer.clone(), None),
        );
        let progress = Arc::new(Progress {
            control: control.clone(),
            stage,
            done: AtomicU64::new(0),
            total,
        });
        let one = |number: usize, threads: ThreadCap| -> Result<()> {
            let control = &Control::new(Some(progress.clone()), options.limits.timeout);
            let call = Call { threads, control };
            let file = File::open(
                (self.source_of)(number)?,
                None,
                options,
                &self.opener.caches,
                call,
            )?;
            let wanted = self
                .selection
                .resolve(&file.engine().table, &options.limits);
            let done =
                wanted.and_then(|wanted| work(&file, &distinct(&wanted), call, &progress.done));
            done.map_err(|error| error.about(&file.name))
        };
        let threads = ThreadCap::new(options.threads)?;
        let went_well = side_by_side(sources, usize::MAX, threads, &control, |number, threads| {
            progress.interrupted();
            control.check()?;
            match is_due(number).then(|| one(number, threads)) {
                Some(Err(error)) if error.kind() == ErrorKind::Cancelled => Err(error),
                Some(Err(error)) => {
                    lock(&self.errors).push((number, error));
                    Ok(false)
                }
                done => Ok(done.is_some()),
            }
        });
        control.progress(stage, total, total);
        went_well
    }
}
