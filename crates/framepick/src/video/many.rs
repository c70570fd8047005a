//! Samples many videos on one pool of threads.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::{Video, Watch};
use crate::control::Observer;
use crate::convert::Output;
use crate::error::{Error, ErrorKind, Result};
use crate::frames::Frames;
use crate::options::Options;
use crate::select::Selection;
use crate::source::Source;
use crate::threads::{ForkGuard, ThreadCap, Workers, receive};

/// Videos in hand for each thread. More than one, so that a slow video does not idle the others.
const VIDEOS_PER_THREAD: usize = 2;

/// Reads the same selection from each source, and gives the frames or that video's error, in order.
///
/// [`Options::threads`] caps the threads of all videos together, and the limits apply to each.
/// Sources are taken as they are needed, on the thread that iterates.
pub fn sample_many<I>(
    sources: I,
    selection: Selection,
    output: Output,
    options: Options,
) -> SampleMany
where
    I: IntoIterator<Item = Source, IntoIter: Send + 'static>,
{
    let job = Arc::new(Job {
        selection,
        output,
        options,
        timeout: None,
    });
    SampleMany {
        sources: Box::new(sources.into_iter().fuse()),
        job,
        pool: ForkGuard::empty(),
        in_hand: 0,
        watch: Watch::default(),
    }
}

/// The iterator of [`sample_many`].
pub struct SampleMany {
    sources: Box<dyn Iterator<Item = Source> + Send>,
    job: Arc<Job>,
    pool: ForkGuard<Pool>,
    /// Sources taken and not yet answered.
    in_hand: usize,
    watch: Watch,
}

#[derive(Clone)]
struct Job {
    selection: Selection,
    output: Output,
    options: Options,
    timeout: Option<Duration>,
}

impl Job {
    fn read(&self, source: Source, options: Options) -> Result<Frames> {
        let (name, mut watch) = (source.name(), Watch::default());
        watch.allow(self.timeout.unwrap_or(Duration::MAX));
        let open = |control: &_| Video::open_under(source, options.clone(), control);
        let opened = watch
            .run(&options, open)
            .map_err(|error| error.about(&name))?;
        let video = Video { watch, ..opened };
        let mut frames = video.read(&self.selection, &self.output)?;
        frames.info.stats = video.stats();
        Ok(frames)
    }
}

struct Pool {
    results: VecDeque<Receiver<Result<Frames>>>,
    abandoned: Arc<Abandoned>,
    workers: Workers,
    threads: usize,
    /// More than one when there are fewer videos than threads.
    threads_per_video: usize,
}

#[derive(Default)]
struct Abandoned(AtomicBool);

impl Observer for Abandoned {
    fn interrupted(&self) -> bool {
        self.0.load(Relaxed)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.abandoned.0.store(true, Relaxed);
    }
}

impl Pool {
    fn submit(&mut self, job: &Arc<Job>, source: Source) {
        let (sender, result) = channel();
        self.results.push_back(result);
        let (job, abandoned) = (job.clone(), self.abandoned.clone());
        let options = Options {
            threads: Some(self.threads_per_video),
            observer: Some(abandoned.clone()),
            ..job.options.clone()
        };
        self.workers.submit(move || {
            if !abandoned.interrupted() {
                let _ = sender.send(job.read(source, options));
            }
        });
    }
}

impl SampleMany {
    /// Lets each video that is not yet in hand take this long, for opening and reading together.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        Arc::make_mut(&mut self.job).timeout = Some(timeout);
        self
    }

    /// As [`Video::with_observer`]. After a cancellation it goes on with the same video.
    #[must_use]
    pub fn with_observer(mut self, observer: Arc<dyn Observer>) -> Self {
        self.watch.observe(observer);
        self
    }

    /// Answers the oldest source in hand, after taking as many more as there is room for.
    fn advance(&mut self) -> Result<Option<Frames>> {
        if self.pool.slot().is_none() {
            if self.in_hand > 0 {
                self.in_hand -= 1;
                return Err(Error::new(
                    ErrorKind::Io,
                    "this video was being read by the process that this one was forked from",
                ));
            }
            let Some(first) = self.sources.next() else {
                return Ok(None);
            };
            let threads = ThreadCap::new(self.job.options.threads)?.most;
            let first: Vec<_> = std::iter::once(first)
                .chain(self.sources.by_ref().take(threads - 1))
                .collect();
            let (workers, threads_per_video) = (Workers::new(first.len())?, threads / first.len());
            let pool = self.pool.slot().insert(Pool {
                results: VecDeque::new(),
                abandoned: Arc::default(),
                workers,
                threads,
                threads_per_video,
            });
            first
                .into_iter()
                .for_each(|source| pool.submit(&self.job, source));
        }
        let Some(pool) = self.pool.slot() else {
            return Ok(None);
        };
        for source in self
            .sources
            .by_ref()
            .take(pool.threads * VIDEOS_PER_THREAD - pool.results.len())
        {
            pool.submit(&self.job, source);
        }
        self.in_hand = pool.results.len();
        let Some(oldest) = pool.results.front() else {
            *self.pool.slot() = None;
            return Ok(None);
        };
        // The time limit is each video's own, and not the wait's.
        let waiting = Options {
            observer: self.job.options.observer.clone(),
            ..Options::default()
        };
        let result = self
            .watch
            .run(&waiting, |control| receive(oldest, control))?;
        pool.results.pop_front();
        self.in_hand -= 1;
        result
            .unwrap_or_else(|| {
                Err(Error::new(
                    ErrorKind::Io,
                    "a decoding thread ended unexpectedly",
                ))
            })
            .map(Some)
    }
}

impl Iterator for SampleMany {
    type Item = Result<Frames>;

    fn next(&mut self) -> Option<Result<Frames>> {
        self.advance().transpose()
    }
}
