//! The work of many calls, summed without a lock.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arc_swap::ArcSwap;

use crate::control::{Stats, add_reason};
use crate::fallback::Fallback;

#[derive(Default)]
pub(super) struct Totals {
    pictures_decoded: AtomicU64,
    bytes_read: AtomicU64,
    frames_from_cache: AtomicU64,
    fallbacks: ArcSwap<Vec<Fallback>>,
}

impl Totals {
    pub(super) fn add(&self, stats: &Stats) {
        self.pictures_decoded
            .fetch_add(stats.pictures_decoded, Relaxed);
        self.bytes_read.fetch_add(stats.bytes_read, Relaxed);
        self.frames_from_cache
            .fetch_add(stats.frames_from_cache, Relaxed);
        if !stats.fallbacks.is_empty() {
            self.fallbacks.rcu(|known| {
                let mut all = known.to_vec();
                for &reason in &stats.fallbacks {
                    add_reason(&mut all, reason);
                }
                all
            });
        }
    }

    pub(super) fn get(&self) -> Stats {
        Stats {
            pictures_decoded: self.pictures_decoded.load(Relaxed),
            bytes_read: self.bytes_read.load(Relaxed),
            frames_from_cache: self.frames_from_cache.load(Relaxed),
            fallbacks: self.fallbacks.load().to_vec(),
        }
    }
}
