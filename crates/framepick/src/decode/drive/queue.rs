//! The runs that wait for a lane. Pure.
//!
//! Three runs would leave one of two lanes idle at the end. So once few are waiting, a lane sets
//! its run aside whenever another has more left, and they all end together.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::control::lock;
use crate::plan::LEAST_TRADED;

/// The lead at which a waiting run takes over. A ratio keeps the trades few.
const LEAD: f64 = 1.25;

/// Each waits with the estimated cost that it has left.
pub(super) struct RunQueue<T> {
    waiting: Mutex<VecDeque<(f64, T)>>,
    /// Trading begins when no more than this many wait, since one set aside keeps its decoder.
    most_set_aside: usize,
}

impl<T> RunQueue<T> {
    pub(super) fn new(runs: impl Iterator<Item = (f64, T)>, most_set_aside: usize) -> Self {
        Self {
            waiting: Mutex::new(runs.collect()),
            most_set_aside,
        }
    }

    pub(super) fn take(&self) -> Option<T> {
        let mut waiting = lock(&self.waiting);
        let at = self.costliest(&waiting).unwrap_or(0);
        waiting.remove(at).map(|(_, run)| run)
    }

    /// Puts another run in the place of `own` if that one has more left. Says whether it did.
    pub(super) fn trade(&self, left: f64, own: &mut T) -> bool {
        if left < LEAST_TRADED {
            return false;
        }
        let mut waiting = lock(&self.waiting);
        let Some((other_left, other)) = self.costliest(&waiting).map(|at| &mut waiting[at]) else {
            return false;
        };
        let is_behind = *other_left > left * LEAD + LEAST_TRADED;
        if is_behind {
            *other_left = left;
            std::mem::swap(other, own);
        }
        is_behind
    }

    pub(super) fn abandon(&self) {
        lock(&self.waiting).clear();
    }

    fn costliest(&self, waiting: &VecDeque<(f64, T)>) -> Option<usize> {
        if waiting.len() > self.most_set_aside {
            return None;
        }
        (0..waiting.len()).max_by(|&a, &b| waiting[a].0.total_cmp(&waiting[b].0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PICTURE: f64 = 1e6;

    /// The ticks and the trades that lanes need, at a picture a tick.
    fn simulate(lengths: &[usize], lanes: usize, most_set_aside: usize) -> (usize, usize) {
        let costed = lengths.iter().map(|&left| (left as f64 * PICTURE, left));
        let queue = RunQueue::new(costed, most_set_aside);
        let (mut held, mut ticks, mut trades) = (vec![None; lanes], 0, 0);
        loop {
            for own in &mut held {
                *own = own.filter(|&left| left > 0).or_else(|| queue.take());
                if let Some(left) = own {
                    trades += usize::from(queue.trade(*left as f64 * PICTURE, left));
                    *left -= 1;
                }
            }
            if held.iter().all(Option::is_none) {
                return (ticks, trades);
            }
            ticks += 1;
        }
    }

    #[test]
    fn three_runs_end_together_on_two_lanes_after_few_trades() {
        assert_eq!(simulate(&[250; 3], 2, 0), (500, 0));
        let (ticks, trades) = simulate(&[250; 3], 2, 2);
        assert!(
            (375..=382).contains(&ticks) && trades < 40,
            "{ticks} {trades}"
        );
    }

    #[test]
    fn short_runs_are_never_set_aside() {
        assert_eq!(simulate(&[2; 33], 4, 4), (18, 0));
    }

    #[test]
    fn random_runs_end_near_the_bound() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let lanes = random.usize(2..17);
            let mut lengths: Vec<_> = (0..random.usize(1..60))
                .map(|_| random.usize(50..250))
                .collect();
            lengths.sort_unstable_by(|a, b| b.cmp(a));
            let bound = lengths[0].max(lengths.iter().sum::<usize>() / lanes);
            let (ticks, _) = simulate(&lengths, lanes, lanes);
            assert!(ticks as f64 <= bound as f64 * 1.1, "{lengths:?} on {lanes}");
        }
    }
}
