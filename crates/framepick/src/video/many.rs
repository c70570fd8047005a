//! Samples many videos on one pool of threads.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::opener::Opener;
use super::watch::Watch;
use crate::control::Observer;
use crate::error::{Error, ErrorKind, Result};
use crate::fork::ForkGuard;
use crate::frames::Frames;
use crate::request::{Output, Selection};
use crate::source::Source;
use crate::threads::{ThreadCap, Workers, receive};

/// Videos in hand for each thread. More than one, so that a slow video does not idle the others.
const VIDEOS_PER_THREAD: usize = 2;

impl Opener {
    /// Reads the same selection from each source, and gives the frames or that video's error, in
    /// order.
    ///
    /// [`Options::threads`](crate::Options::threads) caps the threads of all videos together, and
    /// the limits apply to each. Sources are taken as they are needed, on the thread that iterates.
    ///
    /// ```
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/clip.mp4");
    /// use framepick::{Opener, Output, Sample};
    ///
    /// let results = Opener::default().sample_many([path, "missing.mp4"], Sample::count(4), Output::new());
    /// assert_eq!(Vec::from_iter(results.map(|frames| frames.is_ok())), [true, false]);
    /// ```
    pub fn sample_many<I>(
        &self,
        sources: I,
        selection: impl Into<Selection>,
        output: Output,
    ) -> SampleMany
    where
        I: IntoIterator<Item: Into<Source> + 'static, IntoIter: Send + 'static>,
    {
        let job = Arc::new(Job {
            selection: selection.into(),
            output,
            opener: self.clone(),
            timeout: Duration::MAX,
        });
        SampleMany {
            sources: Box::new(sources.into_iter().map(Into::into).fuse()),
            job,
            pool: ForkGuard::empty(),
            in_hand: 0,
            // The time limit is each video's own, and not the wait's.
            watch: Watch::new(self.observer.clone(), None),
        }
    }
}

/// The iterator of [`Opener::sample_many`]. It ends after a cancellation.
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
    opener: Opener,
    timeout: Duration,
}

impl Job {
    fn read(&self, source: Source, threads: usize, abandoned: Arc<AtomicBool>) -> Result<Frames> {
        let options = self.opener.options.threads(threads);
        let opener = self.opener.clone().options(options).observer(abandoned);
        let video = opener.open_one(source, None, opener.watch().allowing(self.timeout))?;
        let mut frames = video.read(&self.selection, &self.output)?;
        frames.info.stats = video.stats();
        Ok(frames)
    }
}

struct Pool {
    results: VecDeque<Receiver<Result<Frames>>>,
    abandoned: Arc<AtomicBool>,
    workers: Workers,
    threads: usize,
    /// More than one when there are fewer videos than threads.
    threads_per_video: usize,
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.abandoned.store(true, Relaxed);
    }
}

impl Pool {
    fn submit(&mut self, job: &Arc<Job>, source: Source) {
        let (sender, result) = channel();
        self.results.push_back(result);
        let (job, abandoned) = (job.clone(), self.abandoned.clone());
        let threads = self.threads_per_video;
        self.workers.submit(move || {
            if !abandoned.interrupted() {
                let _ = sender.send(job.read(source, threads, abandoned));
            }
        });
    }
}

impl SampleMany {
    /// Lets each video that is not yet in hand take this long, for opening and reading together.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        Arc::make_mut(&mut self.job).timeout = timeout;
        self
    }

    /// As [`Video::with_observer`](crate::Video::with_observer).
    #[must_use]
    pub fn with_observer(mut self, observer: Arc<dyn Observer>) -> Self {
        self.watch = self.watch.observed_by(observer);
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
            let threads = ThreadCap::new(self.job.opener.options.threads)?.most;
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
        let result = self.watch.run(|control| receive(oldest, control));
        if result.is_err() {
            (self.sources, self.in_hand) = (Box::new(std::iter::empty()), 0);
            *self.pool.slot() = None;
            return result.map(|_| None);
        }
        pool.results.pop_front();
        self.in_hand -= 1;
        result?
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
