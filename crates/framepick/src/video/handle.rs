//! An opened video, and what it knows without reading.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;

use super::joined::Joined;
use super::parts::Parts;
use super::totals::Totals;
use super::watch::Watch;
use crate::control::{Observer, Stats};
use crate::error::{Error, Result};
use crate::file::{Call, Metadata};
use crate::index::Index;
use crate::request::{Limits, Selection};
use crate::select::{Footage, frame_number};
use crate::threads::ThreadCap;

/// An opened video: one file, or [several end to end](crate::Opener::concat).
///
/// Clones are cheap and share it; it closes when the last one is dropped. It works from many
/// threads at once, and in a forked child. Its frames keep their numbers, and only
/// [`refresh`](Self::refresh) adds more.
#[derive(Clone)]
pub struct Video {
    pub(super) shared: Arc<Shared>,
    pub(super) threads: ThreadCap,
    pub(super) watch: Watch,
}

pub(super) struct Shared {
    pub name: String,
    pub parts: Parts,
    pub joined: ArcSwap<Joined>,
    pub totals: Totals,
}

impl Video {
    /// How errors name it. A URL's credentials and query are left out.
    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// The number of frames.
    #[expect(
        clippy::len_without_is_empty,
        reason = "a video has at least one frame"
    )]
    pub fn len(&self) -> usize {
        self.joined().len()
    }

    /// Each frame's time, in seconds from frame 0. They never decrease.
    pub fn timestamps(&self) -> Vec<f64> {
        self.joined().timestamps()
    }

    /// Each frame's seconds on screen.
    pub fn durations(&self) -> Vec<f64> {
        self.joined().durations()
    }

    /// The frames at which decoding can start.
    pub fn keyframes(&self) -> Vec<usize> {
        self.joined().keyframes()
    }

    /// The size, the rate, the codec and so on. Of several files, it has the count, the rate and
    /// the duration of the whole, and otherwise the first file's facts.
    pub fn metadata(&self) -> Metadata {
        self.joined().metadata.clone()
    }

    /// All the work done since opening began.
    pub fn stats(&self) -> Stats {
        self.shared.totals.get()
    }

    /// The frame that a number means where, as in Python, negative ones count from the end.
    pub fn frame_number(&self, number: i64) -> Result<usize> {
        frame_number(number, self.len()).map_err(|error| error.about(self.name()))
    }

    /// The frame numbers that a selection means, without decoding.
    pub fn select(&self, selection: impl Into<Selection>) -> Result<Vec<usize>> {
        let frames = selection.into().resolve(&*self.joined(), self.limits());
        frames.map_err(|error| error.about(self.name()))
    }

    /// The number of the file that holds a frame, and the frame's number in that file.
    pub fn locate(&self, frame: usize) -> Result<(usize, usize)> {
        self.select([frame])?;
        Ok(self.joined().locate(frame))
    }

    /// The index of a video that is one file. The first call reads a few pieces of the file, to
    /// tie the index to them.
    pub fn index(&self) -> Result<Index> {
        let only = <[_; 1]>::try_from(self.indexes()?).map(|[index]| index);
        only.map_err(|_| Error::invalid("each of its files has an index").about(self.name()))
    }

    /// Each file's index, to open it again without a scan.
    pub fn indexes(&self) -> Result<Vec<Index>> {
        Ok(self.call(|call| self.shared.parts.indexes(call.control))?.0)
    }

    /// Takes in what was appended to the file, or to the last of several, and returns the number
    /// of new frames.
    ///
    /// For a transport stream, Matroska, fragmented MP4, AVI or raw stream it reads only the
    /// header, the last group and what is new. All clones of the video see the new frames; an
    /// iterator that has begun does not. A frame that is not written in full, or that frames still
    /// to come are shown before, waits for a later call.
    ///
    /// The source must be a local file; bytes and streams never have new frames.
    pub fn refresh(&self) -> Result<usize> {
        Ok(self.call(|call| self.shared.parts.last.refresh(call))?.0)
    }

    /// The most threads that a call uses.
    pub fn threads(&self) -> usize {
        self.threads.most
    }

    /// The same video under another cap on threads. A cap of 0 counts as 1.
    #[must_use]
    pub fn with_threads(&self, threads: usize) -> Self {
        let threads = ThreadCap::exactly(threads);
        Self {
            threads,
            ..self.clone()
        }
    }

    /// The same video for one request, whose calls and iterators may together take this long, and
    /// then fail with [`ErrorKind::Timeout`](crate::ErrorKind::Timeout). The time between calls
    /// does not count, and [`Limits::timeout`] still holds for each.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        let watch = self.watch.clone().allowing(timeout);
        Self {
            watch,
            ..self.clone()
        }
    }

    /// The same video under another observer, which is also asked as each call starts. An
    /// `AtomicBool` is one: setting it ends calls with
    /// [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    ///
    /// ```
    /// # use std::sync::{Arc, atomic::AtomicBool};
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/clip.mp4");
    /// use framepick::{ErrorKind, Output, Video};
    ///
    /// let hung_up = Arc::new(AtomicBool::new(true));
    /// let request = Video::open(path)?.with_observer(hung_up);
    /// assert_eq!(request.read(.., &Output::new()).unwrap_err().kind(), ErrorKind::Cancelled);
    /// # Ok::<(), framepick::Error>(())
    /// ```
    #[must_use]
    pub fn with_observer(&self, observer: Arc<dyn Observer>) -> Self {
        let watch = self.watch.clone().observed_by(observer);
        Self {
            watch,
            ..self.clone()
        }
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.shared.parts.options.limits
    }

    /// The frames as of now. Only the last file's can have changed, by a refresh.
    pub(crate) fn joined(&self) -> Arc<Joined> {
        let (known, last) = (self.shared.joined.load_full(), &self.shared.parts.last);
        let Some(newer) = known.following(last) else {
            return known;
        };
        let newer = Arc::new(newer);
        self.shared.joined.store(newer.clone());
        newer
    }

    /// Runs one public call, and gives the work that it took too.
    pub(super) fn call<T>(&self, work: impl FnOnce(Call) -> Result<T>) -> Result<(T, Stats)> {
        let threads = self.threads;
        let outcome = self.watch.run(|control| {
            let outcome = work(Call { threads, control });
            let stats = control.take_stats();
            self.shared.totals.add(&stats);
            Ok((outcome?, stats))
        });
        outcome.map_err(|error| error.about(self.name()))
    }
}

impl std::fmt::Debug for Video {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Video")
            .field("name", &self.name())
            .field("len", &self.len())
            .finish()
    }
}
