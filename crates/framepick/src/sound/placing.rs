//! Decides when each block of sound plays. Pure.
//!
//! Stamps are rounded, and some recorders' stamps wander, so following each one would click. Blocks
//! are laid end to end instead, and jump only where the stamps that follow all say so.

use std::collections::VecDeque;

/// Stamps that are rounded to 1 ms stay within this many seconds.
const TOLERANCE: f64 = 0.0012;
/// A jump needs the word of this many stamps, or of all those within this many seconds.
const WITNESSES: usize = 16;
const LONGEST_WAIT: f64 = 2.0;

/// The times at which blocks begin, if all are as long as each other and none is missing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    pub origin: f64,
    pub step: f64,
    /// How far rounding can move a stamp from it.
    pub reach: f64,
}

pub(super) struct Block<T> {
    pub stamp: Option<f64>,
    /// Samples in each channel, and in a second.
    pub count: usize,
    pub rate: u32,
    pub content: T,
}

impl<T> Block<T> {
    pub(super) fn seconds(&self) -> f64 {
        self.count as f64 / f64::from(self.rate)
    }
}

pub(super) struct Placer<T> {
    grid: Option<Grid>,
    /// Where the last block ended; at first, the time of the first packet.
    next: f64,
    has_begun: bool,
    waiting: VecDeque<Block<T>>,
}

impl<T> Placer<T> {
    pub(super) fn new(grid: Option<Grid>, first_time: f64) -> Self {
        Self {
            grid,
            next: first_time,
            has_begun: false,
            waiting: VecDeque::new(),
        }
    }

    pub(super) fn push(&mut self, block: Block<T>) {
        self.waiting.push_back(block);
    }

    /// The next block with its time, once that is known. With `is_last`, no more will be pushed.
    pub(super) fn pop(&mut self, is_last: bool) -> Option<(f64, Block<T>)> {
        let jump = match self.has_begun {
            true => self.jump(is_last)?,
            false => self.waiting.front()?.stamp.map(|stamp| stamp - self.next),
        };
        let block = self.waiting.pop_front()?;
        let time = match jump {
            // By its end, since padding is cut from the start of a decoder's first block.
            Some(jump) => self.unrounded(self.next + jump + block.seconds()) - block.seconds(),
            None => self.next,
        };
        let rate = f64::from(block.rate);
        let time = (time * rate).round() / rate;
        (self.next, self.has_begun) = (time + block.seconds(), true);
        Some((time, block))
    }

    /// How far the first waiting block lies from the last one's end, if at all. `None` while that
    /// is still in doubt.
    fn jump(&self, is_last: bool) -> Option<Option<f64>> {
        let Some(own) = self.waiting.front()?.stamp.map(|stamp| stamp - self.next) else {
            return Some(None);
        };
        let (mut least, mut time, mut witnesses) = (f64::INFINITY, self.next, 0);
        let mut is_seconded = false;
        for block in &self.waiting {
            if let Some(stamp) = block.stamp {
                least = least.min((stamp - time) * own.signum());
                is_seconded |= witnesses == 1 && (stamp - time - own).abs() <= TOLERANCE;
                witnesses += 1;
            }
            if least <= TOLERANCE {
                return Some(None);
            }
            time += block.seconds();
        }
        let is_sure = is_last || witnesses >= WITNESSES || time - self.next >= LONGEST_WAIT;
        is_sure.then_some(Some(match is_seconded || own.abs() - least <= TOLERANCE {
            true => own,
            false => least.copysign(own),
        }))
    }

    fn unrounded(&self, time: f64) -> f64 {
        let Some(grid) = self.grid else {
            return time;
        };
        let nearest = grid.origin + ((time - grid.origin) / grid.step).round() * grid.step;
        if (nearest - time).abs() <= grid.reach {
            nearest
        } else {
            time
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where blocks of 1024 samples at 48 kHz begin, given their stamps in samples.
    fn placed(stamps: impl Iterator<Item = i64>, grid: Option<Grid>) -> Vec<i64> {
        let (mut placer, mut times) = (Placer::new(grid, 0.0), Vec::new());
        for stamp in stamps {
            placer.push(Block {
                stamp: Some(stamp as f64 / 48e3),
                count: 1024,
                rate: 48_000,
                content: (),
            });
            times.extend(std::iter::from_fn(|| placer.pop(false)));
        }
        times.extend(std::iter::from_fn(|| placer.pop(true)));
        let in_samples = |(time, _): &(f64, _)| (time * 48e3).round() as i64;
        times.iter().map(in_samples).collect()
    }

    #[test]
    fn wandering_stamps_and_an_outlier_move_nothing() {
        let error = |at: i64| [0, 300, -200, 90_000, 250, -400][at as usize % 6];
        // It ends on a true stamp, since nothing can contradict the last one.
        let times = placed((0..103).map(|at| at * 1024 + error(at)), None);
        assert_eq!(times, (0..103).map(|at| at * 1024).collect::<Vec<_>>());
    }

    #[test]
    fn gaps_and_overlaps_are_followed_from_their_first_block() {
        let offset = |at: i64| [0, 100, 5000, 5000, 5000, 4000][at as usize / 10] + at / 59 * 70;
        let stamps: Vec<_> = (0..60).map(|at| at * 1024 + offset(at)).collect();
        assert_eq!(placed(stamps.iter().copied(), None), stamps);
    }

    #[test]
    fn the_grid_undoes_rounding_to_milliseconds() {
        let grid = Grid {
            origin: 0.0,
            step: 1024.0 / 48e3,
            reach: 0.001,
        };
        let exact = (1001..1100).map(|at| at * 1024);
        let rounded = exact.clone().map(|time| (time + 24) / 48 * 48);
        assert_eq!(placed(rounded, Some(grid)), exact.collect::<Vec<_>>());
    }
}
