//! Reading an epoch's batches ahead of the loop that takes them.

use std::collections::VecDeque;
use std::io;
use std::ops::DerefMut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Condvar, Mutex, OnceLock};

use super::draw::{self, Extent};
use super::options::LoaderOptions;
use crate::control::{Control, lock};
use crate::error::{Error, ErrorKind, Result};
use crate::fork::ForkGuard;
use crate::frames::{ArrayType, FrameInfo};
use crate::pixels::{Pixels, Recycler};
use crate::request::{Clips, Crop, Output, Short, Size};
use crate::source::Source;
use crate::threads::{ThreadCap, Workers, receive, run_lanes};
use crate::video::{Opener, Video};

/// After so many bad videos in a row, the fault is unlikely to be theirs.
const MOST_REPLACEMENTS: usize = 100;

/// Gives batches of clips from many videos, decoded ahead on threads straight into each batch.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/clip.mp4");
/// use framepick::{ClipLoader, Clips, LoaderOptions, Opener, Output, Size, Source};
///
/// let paths = [path; 6];
/// let options = LoaderOptions::new(4, Clips::new([], 3).stride(2)).flip(0.5);
/// let output = Output::new().size(Size::Exact { height: 8, width: 8 });
/// let loader = ClipLoader::new(&Opener::default(), paths.len(), options, output)?;
/// let mut batches = loader.epoch(0, move |item| Ok(Source::path(paths[item])));
/// assert_eq!(batches.next().unwrap()?.array.shape, [4, 3, 8, 8, 3]);
/// assert_eq!(batches.next().unwrap()?.items.len(), 2);
/// # Ok::<(), framepick::Error>(())
/// ```
#[derive(Clone)]
pub struct ClipLoader(Arc<Settings>);

struct Settings {
    opener: Opener,
    sources: usize,
    options: LoaderOptions,
    output: Output,
    threads: usize,
    /// The type of one video's clips, which the first readable source decides.
    array: OnceLock<ArrayType>,
    memory: Arc<Recycler>,
}

/// Clips from several videos. Every list has an item for each clip.
#[derive(Debug)]
#[non_exhaustive]
pub struct ClipBatch<M = Pixels> {
    /// The bytes of the values.
    pub data: M,
    /// How the values are arranged.
    pub array: ArrayType,
    /// Which source each clip is from.
    pub items: Vec<usize>,
    /// The part of the frame that each shows.
    pub crops: Vec<Crop>,
    /// Whether each is mirrored.
    pub flips: Vec<bool>,
    /// The frames of all clips, one clip after another, and the work done for them.
    pub info: FrameInfo,
}

impl ClipLoader {
    /// A loader for so many sources. The opener's cap on threads is for all of them together.
    pub fn new(
        opener: &Opener,
        sources: usize,
        options: LoaderOptions,
        output: Output,
    ) -> Result<Self> {
        options.check()?;
        output.check()?;
        if options.crop.is_some() && !matches!(output.size, Some(Size::Exact { .. })) {
            return Err(Error::invalid(
                "a random crop needs a size of (height, width)",
            ));
        }
        if sources < options.world_size {
            let ranks = options.world_size;
            return Err(Error::invalid(format!(
                "{sources} sources are too few for {ranks} ranks"
            )));
        }
        let cores = ThreadCap::new(opener.options.threads)?.most;
        let sharing = opener.options.threads.map_or(options.processes, |_| 1);
        Ok(Self(Arc::new(Settings {
            opener: opener.clone(),
            sources,
            options,
            output,
            threads: (cores / sharing.max(1)).max(1),
            array: OnceLock::new(),
            memory: Arc::new(Recycler::new()),
        })))
    }

    /// The batches in an epoch, which is the same for every rank.
    #[expect(
        clippy::len_without_is_empty,
        reason = "it counts batches, and holds none"
    )]
    pub fn len(&self) -> usize {
        self.0.options.batches(self.0.sources)
    }

    /// The most threads that it decodes on.
    pub fn threads(&self) -> usize {
        self.0.threads
    }

    /// Memory for a batch. It is used again once it has been dropped.
    pub fn allocate(&self, bytes: usize) -> Result<Pixels> {
        Pixels::recycled(bytes, &self.0.memory)
    }

    /// One epoch's batches. `source_of` gives an item's source, on the thread that iterates.
    pub fn epoch(
        &self,
        epoch: u64,
        source_of: impl FnMut(usize) -> io::Result<Source> + Send + 'static,
    ) -> Batches {
        let loader = self.clone();
        self.epoch_into(epoch, source_of, move |bytes| loader.allocate(bytes))
    }

    /// Like [`epoch`](Self::epoch), in memory from `allocate`, such as pinned memory.
    pub fn epoch_into<M>(
        &self,
        epoch: u64,
        source_of: impl FnMut(usize) -> io::Result<Source> + Send + 'static,
        allocate: impl FnMut(usize) -> Result<M> + Send + 'static,
    ) -> Batches<M> {
        Batches {
            settings: self.0.clone(),
            epoch,
            items: self.0.options.items(self.0.sources, epoch),
            next: 0,
            source_of: Box::new(source_of),
            allocate: Box::new(allocate),
            on_error: None,
            ahead: ForkGuard::empty(),
        }
    }
}

type Handler = Box<dyn FnMut(usize, Error) -> Result<()> + Send>;

/// The iterator of [`ClipLoader::epoch`]. It ends after an error.
pub struct Batches<M = Pixels> {
    settings: Arc<Settings>,
    epoch: u64,
    items: Vec<usize>,
    /// The number of the next batch to give.
    next: usize,
    source_of: Box<dyn FnMut(usize) -> io::Result<Source> + Send>,
    allocate: Box<dyn FnMut(usize) -> Result<M> + Send>,
    on_error: Option<Handler>,
    ahead: ForkGuard<Ahead<M>>,
}

/// The batches from the next one on, as far as they have been begun.
struct Ahead<M> {
    results: VecDeque<Receiver<(M, Vec<Result<Row>>)>>,
    turns: Arc<Turns>,
    /// The videos handed to the workers so far.
    begun: usize,
    workers: Workers,
}

impl<M> Drop for Ahead<M> {
    fn drop(&mut self) {
        self.turns.abandoned.store(true, Relaxed);
    }
}

/// Lets videos begin in order, and only so many at a time, whichever batch they are for.
#[derive(Default)]
struct Turns {
    ended: Mutex<usize>,
    changed: Condvar,
    abandoned: Arc<AtomicBool>,
}

struct Turn<'a>(&'a Turns);

impl Turns {
    fn wait(&self, number: usize, at_once: usize) -> Turn<'_> {
        drop(
            self.changed
                .wait_while(lock(&self.ended), |ended| number >= *ended + at_once),
        );
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *lock(&self.0.ended) += 1;
        self.0.changed.notify_all();
    }
}

/// One video's part of a batch.
struct Row {
    item: usize,
    crops: Vec<Crop>,
    flips: Vec<bool>,
    info: FrameInfo,
}

impl Settings {
    /// The videos that are read at a time, each on its share of the threads.
    fn at_once(&self) -> usize {
        self.threads.min(
            self.options
                .videos_per_batch()
                .saturating_mul(self.options.prefetch),
        )
    }

    fn open(
        &self,
        opener: Opener,
        source: io::Result<Source>,
        epoch: u64,
        item: usize,
    ) -> Result<(Video, Clips)> {
        let options = opener.options.threads(self.threads / self.at_once());
        let video = opener.options(options).open(source?)?;
        let whole = video.array_type([], &Output::new())?;
        let extent = Extent {
            starts: self.options.clip.fitting_starts(&*video.joined()),
            height: whole.shape[1],
            width: whole.shape[2],
            pixel_aspect: f64::from(whole.pixel_aspect.0) / f64::from(whole.pixel_aspect.1),
        };
        Ok((video, draw::clips(&self.options, epoch, item, extent)))
    }

    fn read(
        &self,
        opener: Opener,
        source: io::Result<Source>,
        epoch: u64,
        item: usize,
        into: &mut [u8],
    ) -> Result<Row> {
        let (video, clips) = self.open(opener, source, epoch, item)?;
        let own = video.array_type(clips.clone(), &self.output)?;
        if let Some(others) = self
            .array
            .get()
            .filter(|others| (&others.shape, others.dtype) != (&own.shape, own.dtype))
        {
            let (own, others) = (&own.shape[1..], &others.shape[1..]);
            let message = format!(
                "its clips are shaped {own:?}, and the others' {others:?}; give a size of (height, width) and a dtype"
            );
            return Err(Error::invalid(message).about(video.name()));
        }
        let info = video.read_into(clips.clone(), &self.output, into)?;
        let facts = video.metadata();
        let whole = Crop {
            top: 0,
            left: 0,
            height: facts.height,
            width: facts.width,
        };
        Ok(Row {
            item,
            crops: clips
                .crops
                .unwrap_or(vec![self.output.crop.unwrap_or(whole); clips.starts.len()]),
            flips: clips.flips.unwrap_or_default(),
            info: FrameInfo {
                stats: video.stats(),
                ..info
            },
        })
    }
}

impl<M: DerefMut<Target = [u8]> + Send + 'static> Batches<M> {
    /// Goes on from this batch of the epoch. Those before it are not read.
    #[must_use]
    pub fn from_batch(mut self, batch: usize) -> Self {
        (self.next, *self.ahead.slot()) = (batch, None);
        self
    }

    /// Tells `report` of each bad video, by its item, and puts another in its place. Without this,
    /// or if `report` fails, a bad video ends the epoch.
    #[must_use]
    pub fn on_error(
        mut self,
        report: impl FnMut(usize, Error) -> Result<()> + Send + 'static,
    ) -> Self {
        self.on_error = Some(Box::new(report));
        self
    }

    fn items_of(&self, batch: usize) -> Option<Vec<usize>> {
        let mut batches = self.items.chunks(self.settings.options.videos_per_batch());
        batches.nth(batch).map(Vec::from)
    }

    /// The type of one video's clips. Every rank asks the same sources, so all agree.
    fn array(&mut self) -> Result<ArrayType> {
        let (settings, mut first_error) = (self.settings.clone(), None);
        for item in (0..settings.sources).take(MOST_REPLACEMENTS) {
            if let Some(array) = settings.array.get() {
                return Ok(array.clone());
            }
            let opened = settings.open(settings.opener.clone(), (self.source_of)(item), 0, item);
            // A video that is too short for a clip still tells the type.
            match opened.and_then(|(video, clips)| {
                video.array_type(clips.short(Short::Repeat), &settings.output)
            }) {
                Ok(array) => return Ok(settings.array.get_or_init(|| array).clone()),
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                // It is reported when its turn comes.
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| Error::invalid("there are no sources")))
    }

    /// Begins batches, until so many are under way.
    fn read_ahead(&mut self, ahead: &mut Ahead<M>, row_bytes: usize) -> Result<()> {
        while ahead.results.len() < self.settings.options.prefetch
            && let Some(items) = self.items_of(self.next + ahead.results.len())
        {
            let bytes = self
                .settings
                .opener
                .options
                .limits
                .check_output(items.len(), row_bytes)?;
            let mut memory = (self.allocate)(bytes)?;
            if memory.len() != bytes {
                return Err(Error::invalid(format!(
                    "a batch needs {bytes} bytes, not {}",
                    memory.len()
                )));
            }
            let sources = Vec::from_iter(items.iter().map(|&item| (item, (self.source_of)(item))));
            let (settings, turns, epoch, first) = (
                self.settings.clone(),
                ahead.turns.clone(),
                self.epoch,
                ahead.begun,
            );
            let (sender, result) = channel();
            ahead.begun += items.len();
            ahead.results.push_back(result);
            ahead.workers.submit(move || {
                let rows = Mutex::new(Vec::new());
                let jobs = Mutex::new(
                    sources
                        .into_iter()
                        .zip(memory.chunks_mut(row_bytes))
                        .enumerate(),
                );
                let next_job = || lock(&jobs).next();
                let _ = run_lanes::<Error>(
                    settings.at_once().min(items.len()),
                    &Control::new(None, None),
                    || (),
                    |_| {
                        while let Some((at, ((item, source), into))) = next_job() {
                            let _turn = turns.wait(first + at, settings.at_once());
                            if !turns.abandoned.load(Relaxed) {
                                let opener =
                                    settings.opener.clone().observer(turns.abandoned.clone());
                                let row = settings.read(opener, source, epoch, item, into);
                                lock(&rows).push((at, row));
                            }
                        }
                        Ok(())
                    },
                );
                drop(jobs);
                let mut rows = std::mem::take(&mut *lock(&rows));
                rows.sort_by_key(|&(at, _)| at);
                let _ = sender.send((memory, rows.into_iter().map(|(_, row)| row).collect()));
            });
        }
        Ok(())
    }

    /// Reports a bad video, and reads another into its place.
    fn replace(&mut self, bad: usize, mut error: Error, into: &mut [u8]) -> Result<Row> {
        let Some(report) = &mut self.on_error else {
            return Err(error);
        };
        let (settings, mut failed) = (&self.settings, bad);
        for item in settings
            .options
            .replacements(&self.items, self.epoch, bad)
            .take(MOST_REPLACEMENTS)
        {
            if error.kind() == ErrorKind::Cancelled {
                break;
            }
            report(failed, error)?;
            match settings.read(
                settings.opener.clone(),
                (self.source_of)(item),
                self.epoch,
                item,
                into,
            ) {
                Ok(row) => return Ok(row),
                Err(next) => (failed, error) = (item, next),
            }
        }
        Err(error)
    }

    fn advance(&mut self, items: &[usize]) -> Result<ClipBatch<M>> {
        let mut array = self.array()?;
        let row_bytes = array.bytes();
        // Taken out, so that a failure leaves none behind. A forked child finds none, and begins anew.
        let mut ahead = match self.ahead.slot().take() {
            Some(ahead) => ahead,
            None => Ahead {
                results: VecDeque::new(),
                turns: Arc::default(),
                begun: 0,
                workers: Workers::new(self.settings.options.prefetch)?,
            },
        };
        self.read_ahead(&mut ahead, row_bytes)?;
        let waiting = Control::new(self.settings.opener.observer.clone(), None);
        let result = ahead
            .results
            .pop_front()
            .map(|result| receive(&result, &waiting));
        let lost = || Error::new(ErrorKind::Io, "a decoding thread ended unexpectedly");
        let (mut data, rows) = result.transpose()?.flatten().ok_or_else(lost)?;
        self.next += 1;
        self.read_ahead(&mut ahead, row_bytes)?;
        let (mut clip_items, mut crops, mut flips, mut info) =
            (Vec::new(), Vec::new(), Vec::new(), FrameInfo::default());
        for ((row, into), &item) in rows.into_iter().zip(data.chunks_mut(row_bytes)).zip(items) {
            let row = row.or_else(|error| self.replace(item, error, into))?;
            clip_items.extend(row.flips.iter().map(|_| row.item));
            crops.extend(row.crops);
            flips.extend(row.flips);
            info.indices.extend(row.info.indices);
            info.timestamps.extend(row.info.timestamps);
            info.durations.extend(row.info.durations);
            info.damaged.extend(row.info.damaged);
            info.truncated |= row.info.truncated;
            waiting.add(row.info.stats);
        }
        (array.shape[0], info.stats) = (clip_items.len(), waiting.take_stats());
        *self.ahead.slot() = Some(ahead).filter(|ahead| !ahead.results.is_empty());
        Ok(ClipBatch {
            data,
            array,
            items: clip_items,
            crops,
            flips,
            info,
        })
    }
}

impl<M: DerefMut<Target = [u8]> + Send + 'static> Iterator for Batches<M> {
    type Item = Result<ClipBatch<M>>;

    fn next(&mut self) -> Option<Self::Item> {
        let items = self.items_of(self.next)?;
        Some(self.advance(&items).inspect_err(|_| self.items.clear()))
    }
}
