//! The files that are open. Nothing here blocks, because a fork can copy a lock that is held.

use std::io;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwapOption;

use crate::control::Control;
use crate::error::Result;
use crate::index::Index;
use crate::options::{IndexSource, Options};
use crate::source::Source;
use crate::threads::{ThreadCap, run_lanes};
use crate::video::totals::Totals;
use crate::video::{Video, Watch};

/// Opening a file again with its index costs about as much as decoding one picture.
const MOST_OPEN: usize = 16;
/// Enough for stepping to and fro across a join.
const MOST_WITH_PICTURES: usize = 2;

type SourceOf = Box<dyn Fn(usize) -> io::Result<Source> + Send + Sync>;

pub(super) struct Parts {
    pub options: Options,
    source_of: SourceOf,
    /// Slot 0 keeps the last file, whose index would be stale once more is written to it.
    slots: [Slot; MOST_OPEN],
    last: usize,
    clock: AtomicU64,
}

#[derive(Default)]
struct Slot {
    video: ArcSwapOption<(usize, Video)>,
    last_used: AtomicU64,
}

impl Parts {
    pub(super) fn new(source_of: SourceOf, count: usize, options: Options) -> Self {
        Self {
            options,
            source_of,
            slots: Default::default(),
            last: count - 1,
            clock: AtomicU64::new(1),
        }
    }

    /// A file whose calls are part of the one that `control` and `tally` belong to.
    pub(super) fn get(
        &self,
        number: usize,
        index: &Index,
        threads: ThreadCap,
        control: &Control,
        tally: &Arc<Totals>,
    ) -> Result<Video> {
        for slot in &self.slots {
            if let Some(kept) = slot.video.load_full().filter(|kept| kept.0 == number) {
                self.touch(slot);
                return Ok(lent(&kept.1, threads, control, tally));
            }
        }
        self.open(number, Some(index.clone()), threads, control, tally)
    }

    /// The file that is always open. This does not count as a use of it.
    pub(super) fn last(&self, control: &Control, tally: &Arc<Totals>) -> Video {
        let kept = self.slots[0].video.load();
        let (_, video) = &**kept.as_ref().expect("every file was opened at the start");
        lent(video, ThreadCap::exactly(1), control, tally)
    }

    /// Opens a file in place of the one that was used longest ago.
    pub(super) fn open(
        &self,
        number: usize,
        index: Option<Index>,
        threads: ThreadCap,
        control: &Control,
        tally: &Arc<Totals>,
    ) -> Result<Video> {
        control.check()?;
        let options = Options {
            index: index.map(IndexSource::Loaded),
            threads: Some(threads.most),
            cache_bytes: self.options.cache_bytes / MOST_WITH_PICTURES,
            ..self.options.clone()
        };
        let video = Video::open_under((self.source_of)(number)?, options, control)?;
        tally.add(&video.stats());
        let others = self.slots[1..].iter().filter(|_| number != self.last);
        let slot = others.min_by_key(|slot| slot.last_used.load(Relaxed));
        let slot = slot.unwrap_or(&self.slots[0]);
        self.touch(slot);
        slot.video.store(Some(Arc::new((number, video.clone()))));
        Ok(lent(&video, threads, control, tally))
    }

    /// Marks a slot as used. The file that this pushes out of the latest few drops its pictures.
    fn touch(&self, slot: &Slot) {
        slot.last_used
            .store(self.clock.fetch_add(1, Relaxed), Relaxed);
        let mut by_age = self.slots.each_ref();
        by_age.sort_by_cached_key(|slot| slot.last_used.load(Relaxed));
        if let Some(kept) = &*by_age[MOST_OPEN - 1 - MOST_WITH_PICTURES].video.load() {
            kept.1.forget_steps();
        }
    }
}

fn lent(video: &Video, threads: ThreadCap, control: &Control, tally: &Arc<Totals>) -> Video {
    Video {
        shared: video.shared.clone(),
        threads,
        watch: Watch::within(control),
        totals: tally.clone(),
    }
}

/// Does `work` for each number below `count`, side by side, each with its share of the threads.
pub(super) fn across<T: Send + Sync>(
    count: usize,
    threads: ThreadCap,
    control: &Control,
    work: impl Fn(usize, ThreadCap) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    if count == 1 {
        return Ok(vec![work(0, threads)?]);
    }
    let available = threads.lease().threads;
    let lanes = available.min(count).clamp(1, MOST_OPEN);
    let results: Vec<_> = (0..count).map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    run_lanes(
        lanes,
        control,
        || (),
        |_| -> Result<()> {
            loop {
                let number = next.fetch_add(1, Relaxed);
                let Some(result) = results.get(number) else {
                    return Ok(());
                };
                let value = work(number, ThreadCap::exactly(available / lanes));
                let _ = result.set(value.inspect_err(|_| next.store(count, Relaxed))?);
            }
        },
    )?;
    Ok(results
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect())
}
