//! Which videos make each of a rank's batches. Pure.

use super::draw::{Purpose, Random};
use super::options::LoaderOptions;

impl LoaderOptions {
    pub(super) fn videos_per_batch(&self) -> usize {
        self.batch_size / self.clips_per_video
    }

    /// The same for every rank.
    pub(super) fn batches(&self, sources: usize) -> usize {
        let (least, per_batch) = (sources / self.world_size, self.videos_per_batch());
        match self.drop_last {
            true => least / per_batch,
            false => least.div_ceil(per_batch),
        }
    }

    /// This rank's items, in order. Where the sources do not divide evenly, the few left over go to
    /// the first ranks, unless that would give those a batch more than the others.
    pub(super) fn items(&self, sources: usize, epoch: u64) -> Vec<usize> {
        let mut order = Vec::from_iter(0..sources);
        if self.shuffle {
            let mut random = Random::new(self.seed, epoch, 0, Purpose::Order);
            (1..sources)
                .rev()
                .for_each(|at| order.swap(at, random.below(at + 1)));
        }
        let own = order.into_iter().skip(self.rank).step_by(self.world_size);
        own.take(self.batches(sources) * self.videos_per_batch())
            .collect()
    }

    /// The items to try in place of a bad one. They are this rank's, so that ranks stay disjoint.
    pub(super) fn replacements(
        &self,
        items: &[usize],
        epoch: u64,
        bad: usize,
    ) -> impl Iterator<Item = usize> {
        let first = Random::new(self.seed, epoch, bad, Purpose::Replacement).below(items.len());
        let others = items[first..].iter().chain(&items[..first]).copied();
        others.filter(move |&item| item != bad)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::request::Clips;

    #[test]
    fn ranks_get_disjoint_items_and_as_many_batches() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (sources, size, world) =
                (random.usize(0..60), random.usize(1..9), random.usize(1..6));
            let options = LoaderOptions::new(size, Clips::new([], 1))
                .world_size(world)
                .drop_last(random.bool());
            let shares =
                Vec::from_iter((0..world).map(|rank| options.clone().rank(rank).items(sources, 3)));
            let all = BTreeSet::from_iter(shares.iter().flatten());
            assert_eq!(all.len(), shares.iter().map(Vec::len).sum::<usize>());
            assert!(
                shares
                    .iter()
                    .all(|share| share.len().div_ceil(size) == options.batches(sources))
            );
            assert!(options.drop_last || sources - all.len() < world);
        }
    }
}
