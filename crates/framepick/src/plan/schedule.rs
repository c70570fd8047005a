//! Shares threads out among runs, by simulating a few arrangements and taking the quickest.
//!
//! Separate decoders scale perfectly and a codec's own threads do not, so a run gets those only
//! where cores would otherwise stand idle.

/// What each further thread of a codec loses to waiting for references.
const WAITING: f64 = 0.12;
/// Past this a codec's threads gain next to nothing, and each holds pictures.
const MOST_CODEC_THREADS: usize = 16;
/// The cost of starting a thread with a decoder of its own, in nanoseconds.
const THREAD_COST: f64 = 150_000.0;
/// Lanes trade runs only to gain this many nanoseconds, since it can take another decoder.
pub(crate) const LEAST_TRADED: f64 = 4e6;

/// The estimated work in a run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Load {
    pub cost: f64,
    pub packets: usize,
}

/// Lanes work side by side: lane `i` starts with `runs[i]`, and then each takes the next run left.
/// Phases follow one another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Phase {
    /// The codec's threads in each lane, most first.
    pub lanes: Vec<usize>,
    /// Numbers of loads, costliest first.
    pub runs: Vec<usize>,
}

/// Frame threads need a few pictures each to fill their pipeline.
pub(crate) fn most_useful_threads(packets: usize) -> usize {
    (packets / 4).clamp(1, MOST_CODEC_THREADS)
}

impl Load {
    fn time(self, threads: usize) -> f64 {
        match threads.min(most_useful_threads(self.packets)) {
            1 => self.cost,
            threads => {
                let threads = threads as f64;
                // Filling and draining the pipeline takes about a picture's time for each thread.
                let share = (1.0 + WAITING * (threads - 1.0)) / threads + 1.0 / self.packets as f64;
                self.cost * share + threads * THREAD_COST
            }
        }
    }
}

impl Phase {
    /// A codec's threads come on top of the one that feeds it, unless that is the caller's.
    fn threads(&self) -> usize {
        self.lanes
            .iter()
            .enumerate()
            .map(|(lane, &threads)| threads + usize::from(lane > 0 && threads > 1))
            .sum()
    }

    /// Whether its lanes may trade unfinished runs, so as to end together.
    pub(crate) fn has_waiting_runs(&self) -> bool {
        self.lanes.len() > 1 && self.lanes.iter().all(|&threads| threads == 1)
    }

    fn time(&self, loads: &[Load]) -> f64 {
        let mut ends: Vec<_> = (0..self.lanes.len())
            .map(|lane| if lane > 0 { THREAD_COST } else { 0.0 })
            .collect();
        for (at, &run) in self.runs.iter().enumerate() {
            let soonest = || {
                (0..ends.len())
                    .min_by(|&a, &b| ends[a].total_cmp(&ends[b]))
                    .unwrap_or(0)
            };
            let lane = if at < ends.len() { at } else { soonest() };
            ends[lane] += loads[run].time(self.lanes[lane]);
        }
        let even = ends.iter().sum::<f64>() / ends.len() as f64;
        let last = ends.into_iter().fold(0.0, f64::max);
        if !self.has_waiting_runs() {
            return last;
        }
        let costs = self.runs.iter().map(|&run| loads[run].cost);
        last.min(costs.fold(even, f64::max) + LEAST_TRADED)
    }
}

pub(crate) fn schedule(loads: &[Load], threads: usize) -> Vec<Phase> {
    let mut runs: Vec<_> = (0..loads.len()).collect();
    runs.sort_by(|&a, &b| loads[b].cost.total_cmp(&loads[a].cost));
    let fair_share = loads.iter().map(|load| load.cost).sum::<f64>() / threads as f64;
    let long = runs.partition_point(|&run| loads[run].cost > fair_share);
    let whole = best_phase(loads, &runs, threads);
    if whole.time(loads) <= fair_share * 1.05 {
        return vec![whole];
    }
    // Either the long runs go first, or the runs that would leave a ragged end go last.
    let cuts = [long, runs.len() - runs.len() % threads]
        .into_iter()
        .filter(|&cut| 0 < cut && cut < runs.len());
    let in_two = cuts.map(|cut| {
        vec![
            best_phase(loads, &runs[..cut], threads),
            best_phase(loads, &runs[cut..], threads),
        ]
    });
    let time = |phases: &Vec<Phase>| phases.iter().map(|phase| phase.time(loads)).sum::<f64>();
    std::iter::once(vec![whole])
        .chain(in_two)
        .min_by(|a, b| time(a).total_cmp(&time(b)))
        .unwrap_or_default()
}

/// Tries ever earlier deadlines, giving each run the fewest threads that meet them.
fn best_phase(loads: &[Load], runs: &[usize], threads: usize) -> Phase {
    let total: f64 = runs.iter().map(|&run| loads[run].cost).sum();
    let worthwhile = ((total / THREAD_COST) as usize).clamp(1, threads);
    let narrow = Phase {
        lanes: vec![1; runs.len().min(worthwhile)],
        runs: runs.to_vec(),
    };
    let mut best = (narrow.time(loads), narrow);
    let mut deadline = runs.first().map_or(0.0, |&run| loads[run].cost);
    while deadline > total / threads as f64 {
        deadline *= 0.93;
        let needed = |&run: &usize| {
            let most = most_useful_threads(loads[run].packets).min(threads);
            (1..most)
                .find(|&threads| loads[run].time(threads) <= deadline)
                .unwrap_or(most)
        };
        let mut phase = Phase {
            lanes: runs
                .iter()
                .map(needed)
                .take_while(|&threads| threads > 1)
                .collect(),
            runs: runs.to_vec(),
        };
        let Some(spare) = threads.checked_sub(phase.threads()) else {
            break;
        };
        phase.lanes.extend(std::iter::repeat_n(
            1,
            spare.min(runs.len() - phase.lanes.len()),
        ));
        let time = phase.time(loads);
        if time < best.0 {
            best = (time, phase);
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use super::*;

    const PICTURE: f64 = 1e6;

    fn loads(lengths: impl IntoIterator<Item = usize>) -> Vec<Load> {
        lengths
            .into_iter()
            .map(|packets| Load {
                cost: packets as f64 * PICTURE,
                packets,
            })
            .collect()
    }

    /// The simulated time over the least that any schedule could take.
    fn slowdown(loads: &[Load], threads: usize) -> f64 {
        let phases = schedule(loads, threads);
        let mut scheduled: Vec<_> = phases.iter().flat_map(|phase| phase.runs.clone()).collect();
        scheduled.sort_unstable();
        assert!(scheduled.into_iter().eq(0..loads.len()));
        assert!(
            phases
                .iter()
                .all(|phase| phase.threads() <= threads && phase.lanes.len() <= phase.runs.len())
        );
        let all_busy = loads.iter().map(|load| load.cost).sum::<f64>() / threads as f64;
        let quickest = |load: &Load| {
            (1..=threads)
                .map(|threads| load.time(threads))
                .fold(f64::MAX, f64::min)
        };
        let bound = loads.iter().map(quickest).fold(all_busy, f64::max);
        phases.iter().map(|phase| phase.time(loads)).sum::<f64>() / bound
    }

    #[test]
    fn one_long_group_gets_all_the_threads_that_a_codec_can_use() {
        assert_eq!(schedule(&loads([3000]), 64)[0].lanes, [MOST_CODEC_THREADS]);
        assert_eq!(schedule(&loads([3000]), 2)[0].lanes, [2]);
    }

    #[test]
    fn many_tiny_groups_keep_64_cores_busy() {
        let tiny = loads((0..768).map(|at| 1 + at % 2));
        assert_eq!(schedule(&tiny, 64)[0].lanes, [1; 64]);
        assert!(slowdown(&tiny, 64) < 1.05);
    }

    #[test]
    fn a_long_group_among_tiny_ones_sets_the_time_alone() {
        assert!(slowdown(&loads([2000].into_iter().chain([3; 500])), 64) < 1.05);
    }

    #[test]
    fn a_few_long_groups_share_64_cores() {
        let phases = schedule(&loads([250; 8]), 64);
        assert!(phases[0].threads() >= 55, "{phases:?}");
    }

    #[test]
    fn a_ragged_end_is_evened_out_without_the_codecs_threads() {
        assert!(schedule(&loads([200; 3]), 2)[0].has_waiting_runs());
        assert!(slowdown(&loads([200; 3]), 2) < 1.02);
    }

    #[test]
    fn random_requests_stay_near_the_bound() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let (count, group) = (random.usize(1..200), [2, 12, 90, 250][random.usize(..4)]);
            let loads = loads((0..count).map(|_| random.usize(1..=group)));
            let threads = [1, 2, 3, 8, 16, 64][random.usize(..6)];
            let slowdown = slowdown(&loads, threads);
            assert!(
                slowdown < 2.0,
                "{slowdown} for {count} runs up to {group} on {threads}"
            );
        }
    }
}
