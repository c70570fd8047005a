use std::cell::RefCell;
use std::rc::Rc;

use super::*;

const LEN: u64 = 1000 * MIB;

impl Piece for Range<u64> {
    fn range(&self) -> Range<u64> {
        self.clone()
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn has_failed(&self) -> bool {
        false
    }
}

type Fetches = Vec<(Range<u64>, Urgency)>;

/// A cache, and a record of what it fetched and the most that it held.
#[derive(Default)]
struct Trial {
    cache: Cache<Range<u64>>,
    fetches: Rc<RefCell<Fetches>>,
    peak: u64,
}

impl Trial {
    fn fetcher(&self) -> Box<Fetch<Range<u64>>> {
        let fetches = Rc::clone(&self.fetches);
        Box::new(move |range, urgency| {
            assert!(!range.is_empty() && range.end <= LEN);
            fetches.borrow_mut().push((range.clone(), urgency));
            range
        })
    }

    fn announce(&mut self, ranges: impl IntoIterator<Item = Range<u64>>) -> PlanId {
        let (plan, mut fetch) = (PlanId::fresh(), self.fetcher());
        let ranges = ranges.into_iter().collect();
        self.cache.announce(plan, ranges, LEN, &mut fetch);
        plan
    }

    fn read(&mut self, mut wanted: Range<u64>) {
        let mut fetch = self.fetcher();
        while !wanted.is_empty() {
            let piece = self.cache.find(wanted.clone(), LEN, &mut fetch);
            assert!(piece.contains(&wanted.start));
            wanted.start = piece.end;
            self.peak = self.peak.max(self.cache.cost_of(|_| true));
        }
    }

    fn read_in_steps(&mut self, range: Range<u64>, step: u64) {
        for start in range.clone().step_by(step as usize) {
            self.read(start..range.end.min(start + step));
        }
    }

    fn requests(&self) -> usize {
        self.fetches.borrow().len()
    }

    fn waits(&self) -> usize {
        let fetches = self.fetches.borrow();
        let waits = fetches.iter().filter(|fetch| fetch.1 == Urgency::Now);
        waits.count()
    }

    fn bytes(&self) -> u64 {
        let fetches = self.fetches.borrow();
        fetches.iter().map(|(r, _)| r.end - r.start).sum()
    }
}

#[test]
fn announced_ranges_are_fetched_exactly_once_and_ahead_of_their_readers() {
    let runs = || (0..300).map(|run| run * 3 * MIB..run * 3 * MIB + 700_000);
    let mut trial = Trial::default();
    trial.announce(runs());
    runs().for_each(|run| trial.read_in_steps(run, 9000));
    assert_eq!((trial.requests(), trial.waits()), (300, 0));
    assert_eq!(trial.bytes(), 300 * 700_000);
    assert!(trial.peak <= 70 * MIB);
}

#[test]
fn a_reader_that_overtakes_the_queue_wastes_nothing() {
    let mut trial = Trial::default();
    trial.announce([0..LEN / 2, LEN / 2..LEN]);
    for start in (0..LEN / 2).step_by(MIB as usize) {
        trial.read(start..start + MIB);
        trial.read(LEN / 2 + start..LEN / 2 + start + MIB);
    }
    assert_eq!(trial.bytes(), LEN);
    assert!(trial.peak <= 80 * MIB);
}

#[test]
fn a_scan_soon_stops_waiting() {
    let mut trial = Trial::default();
    trial.read_in_steps(0..LEN, 256 << 10);
    assert_eq!(trial.bytes(), LEN);
    assert!(trial.requests() <= 260 && trial.waits() <= 5);
    assert!(trial.peak <= 40 * MIB);
}

#[test]
fn scattered_reads_fetch_little() {
    let mut trial = Trial::default();
    (0..900).for_each(|i| trial.read(i * MIB..i * MIB + 16));
    assert_eq!(trial.bytes(), 900 * MIN_FETCH);
    assert!(trial.peak <= 16 * MIB);
}

#[test]
fn tables_at_the_end_take_one_request_however_often_they_are_read() {
    let tables = LEN - 3 * MIB..LEN;
    let mut trial = Trial::default();
    trial.read(tables.start..tables.start + 8);
    let plan = trial.announce([tables.clone()]);
    trial.read_in_steps(tables.clone(), 32 << 10);
    trial.cache.withdraw(plan);
    trial.read_in_steps(tables, 32 << 10);
    assert_eq!((trial.requests(), trial.bytes()), (1, 3 * MIB));
}

#[test]
fn a_withdrawn_plan_fetches_no_more_and_frees_its_memory() {
    let mut trial = Trial::default();
    let plan = trial.announce([0..LEN / 2, LEN / 2..2 * LEN]);
    trial.cache.withdraw(plan);
    assert!(trial.cache.cost_of(|_| true) <= 16 * MIB);
    trial.read(LEN / 2..LEN / 2 + 1);
    assert_eq!(trial.bytes(), PLAN_WINDOW + MIN_FETCH);
}

#[test]
fn any_mix_of_calls_keeps_pieces_apart_and_memory_bounded() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut trial = Trial::default();
    let mut plans = Vec::new();
    for step in 0..3000 {
        let start = random.u64(0..LEN);
        let range = start..LEN.min(start + (random.u64(0..20 * MIB) >> random.u32(0..16)));
        match step % 8 {
            0 | 1 => plans.push(trial.announce([range])),
            2 => trial
                .cache
                .withdraw(plans.swap_remove(random.usize(..plans.len()))),
            _ => trial.read(range),
        }
        let mut held: Vec<_> = trial.cache.entries.iter().map(|e| &e.range).collect();
        held.sort_by_key(|range| range.start);
        assert!(held.windows(2).all(|pair| pair[0].end <= pair[1].start));
    }
    assert!(trial.peak <= 256 * MIB);
}
