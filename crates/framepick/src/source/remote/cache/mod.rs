//! Decides which ranges to fetch and which to keep. It does no I/O of its own.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MIB: u64 = 1 << 20;
/// The least that an unannounced read fetches, and the least that a piece counts against a budget.
/// It holds the header of an MP4 fragment, and those of an hour stay cached.
const MIN_FETCH: u64 = 8 << 10;
/// Reading that skips less than this, as over the packets of other streams, is still sequential.
const MAX_SKIP: u64 = 64 << 10;
/// Longer ranges are split, to be fetched side by side and dropped one by one.
const MAX_FETCH: u64 = 4 * MIB;
/// Sequential reading must have gone this far before anything is fetched ahead of it.
const STREAK_FOR_READ_AHEAD: u64 = MIB;
const MAX_READ_AHEAD: u64 = 16 * MIB;
/// How far fetching may run ahead of the readers of announced ranges.
const PLAN_WINDOW: u64 = 48 * MIB;
/// A read in this last fraction of an object is after its tables, and takes all that follows.
const TAIL_FRACTION: u64 = 200;

/// A range that is being fetched, or has been.
pub(super) trait Piece: Clone {
    fn range(&self) -> Range<u64>;
    fn is_complete(&self) -> bool;
    fn has_failed(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Urgency {
    /// A reader is waiting.
    Now,
    Soon,
}

pub(super) type Fetch<P> = dyn FnMut(Range<u64>, Urgency) -> P;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct PlanId(u64);

impl PlanId {
    pub(super) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

/// Why a piece is kept. Each reason has its own budget, so that none crowds out another.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Planned(PlanId),
    ReadAhead,
    Recent,
}

impl Role {
    fn is_planned(self) -> bool {
        matches!(self, Self::Planned(_))
    }
}

struct Entry<P> {
    piece: P,
    range: Range<u64>,
    role: Role,
    read_to_end: bool,
    /// Where the sequential reading that led here began.
    streak_start: u64,
}

impl<P> Entry<P> {
    fn cost(&self) -> u64 {
        (self.range.end - self.range.start).max(MIN_FETCH)
    }
}

pub(super) struct Cache<P> {
    /// They never overlap. The least recently used comes first.
    entries: Vec<Entry<P>>,
    /// Announced, and waiting for room.
    queue: VecDeque<(PlanId, Range<u64>)>,
}

impl<P> Default for Cache<P> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            queue: VecDeque::new(),
        }
    }
}

impl<P: Piece> Cache<P> {
    pub(super) fn insert_head(&mut self, piece: P) {
        self.insert(piece, Role::Recent, 0);
    }

    /// The piece that holds the first byte of `wanted`, in an object of `len` bytes.
    pub(super) fn find(&mut self, wanted: Range<u64>, len: u64, fetch: &mut Fetch<P>) -> P {
        let at = wanted.start;
        // A failure is for those who were waiting; a later read deserves its own attempt.
        self.entries
            .retain(|entry| !(entry.range.contains(&at) && entry.piece.has_failed()));
        let position = self.position(at).unwrap_or_else(|| {
            self.fetch_missing(&wanted, len, fetch);
            self.entries.len() - 1
        });
        let mut entry = self.entries.remove(position);
        entry.read_to_end |= wanted.end >= entry.range.end;
        if entry.role == Role::ReadAhead {
            entry.role = Role::Recent;
        }
        let (piece, role, streak_start) = (entry.piece.clone(), entry.role, entry.streak_start);
        self.entries.push(entry);
        if role == Role::Recent {
            self.read_ahead(streak_start..at, len, fetch);
        }
        self.advance_queue(fetch);
        self.trim();
        piece
    }

    pub(super) fn announce(
        &mut self,
        plan: PlanId,
        ranges: Vec<Range<u64>>,
        len: u64,
        fetch: &mut Fetch<P>,
    ) {
        let ranges = ranges
            .into_iter()
            .map(|range| range.start..range.end.min(len));
        self.queue.extend(
            ranges
                .filter(|range| !range.is_empty())
                .map(|range| (plan, range)),
        );
        self.advance_queue(fetch);
        self.trim();
    }

    /// Stops what is still to come of a plan, and keeps the rest while there is room.
    pub(super) fn withdraw(&mut self, plan: PlanId) {
        self.queue.retain(|(owner, _)| *owner != plan);
        self.entries.retain_mut(|entry| {
            let is_withdrawn = entry.role == Role::Planned(plan);
            if is_withdrawn {
                entry.role = Role::Recent;
                // Stepping through a finished plan's bytes is no sequential scan.
                entry.streak_start = entry.range.end;
            }
            !is_withdrawn || entry.piece.is_complete()
        });
        self.trim();
    }

    fn position(&self, offset: u64) -> Option<usize> {
        self.entries
            .iter()
            .rposition(|entry| entry.range.contains(&offset))
    }

    /// Shortens `range`, whose start is not held, to one fetch of bytes that are not held.
    fn first_gap(&self, range: Range<u64>) -> Range<u64> {
        let starts = self.entries.iter().map(|entry| entry.range.start);
        let end = range.end.min(range.start.saturating_add(MAX_FETCH));
        range.start
            ..starts
                .filter(|&start| start > range.start)
                .fold(end, u64::min)
    }

    fn insert(&mut self, piece: P, role: Role, streak_start: u64) {
        self.entries.push(Entry {
            range: piece.range(),
            piece,
            role,
            read_to_end: false,
            streak_start,
        });
    }

    /// Adds, as the last entry, a piece that starts where `wanted` does.
    fn fetch_missing(&mut self, wanted: &Range<u64>, len: u64, fetch: &mut Fetch<P>) {
        let at = wanted.start;
        if let Some(position) = self.queue.iter().position(|(_, range)| range.contains(&at)) {
            let (plan, announced) = self.queue[position].clone();
            let gap = self.first_gap(at..announced.end);
            // Its reader has overtaken the queue, so what lies before `at` is not wanted.
            self.queue[position].1.start = gap.end;
            return self.insert(fetch(gap, Urgency::Now), Role::Planned(plan), at);
        }
        let behind = self.entries.iter().filter(|entry| {
            entry.role == Role::Recent && entry.range.end <= at && at - entry.range.end < MAX_SKIP
        });
        let streak_start = behind.map(|entry| entry.streak_start).fold(at, u64::min);
        let end = if len - at <= len / TAIL_FRACTION {
            len
        } else {
            let guess = at.saturating_add((at - streak_start).max(MIN_FETCH));
            guess.clamp(wanted.end, len)
        };
        let piece = fetch(self.first_gap(at..end), Urgency::Now);
        self.insert(piece, Role::Recent, streak_start);
    }

    /// Keeps as much on its way as has been read in sequence, up to a limit.
    fn read_ahead(&mut self, streak: Range<u64>, len: u64, fetch: &mut Fetch<P>) {
        let streak_len = streak.end.saturating_sub(streak.start);
        if streak_len < STREAK_FOR_READ_AHEAD {
            return;
        }
        let goal = len.min(streak.end.saturating_add(streak_len.min(MAX_READ_AHEAD)));
        let mut frontier = streak.end;
        while frontier < goal {
            if let Some(position) = self.position(frontier) {
                let entry = &mut self.entries[position];
                entry.streak_start = entry.streak_start.min(streak.start);
                frontier = entry.range.end;
            } else {
                let gap = self.first_gap(frontier..len.min(frontier.saturating_add(streak_len)));
                frontier = gap.end;
                self.insert(fetch(gap, Urgency::Soon), Role::ReadAhead, streak.start);
            }
        }
    }

    /// Fetches announced ranges in order, making room by dropping those that have been read.
    fn advance_queue(&mut self, fetch: &mut Fetch<P>) {
        while let Some((plan, range)) = self.queue.front().cloned() {
            if range.is_empty() {
                self.queue.pop_front();
                continue;
            }
            while self.cost_of(Role::is_planned) >= PLAN_WINDOW {
                let is_spent = |entry: &Entry<P>| entry.role.is_planned() && entry.read_to_end;
                let Some(spent) = self.entries.iter().position(is_spent) else {
                    return;
                };
                self.entries[spent].role = Role::Recent;
                self.entries[spent].streak_start = self.entries[spent].range.end;
            }
            self.queue[0].1.start = if let Some(position) = self.position(range.start) {
                let entry = &mut self.entries[position];
                (entry.role, entry.read_to_end) =
                    (Role::Planned(plan), range.end < entry.range.end);
                entry.range.end
            } else {
                let gap = self.first_gap(range.clone());
                self.insert(
                    fetch(gap.clone(), Urgency::Soon),
                    Role::Planned(plan),
                    gap.start,
                );
                gap.end
            };
        }
    }

    fn cost_of(&self, counts: impl Fn(Role) -> bool) -> u64 {
        let counted = self.entries.iter().filter(|entry| counts(entry.role));
        counted.map(Entry::cost).sum()
    }

    fn trim(&mut self) {
        // Readers that overtake the queue go beyond the window, by a piece each.
        self.trim_to(4 * PLAN_WINDOW, Role::is_planned);
        self.trim_to(3 * MAX_READ_AHEAD, |role| role == Role::ReadAhead);
        self.trim_to(4 * MAX_FETCH, |role| role == Role::Recent);
    }

    fn trim_to(&mut self, budget: u64, counts: impl Fn(Role) -> bool) {
        let mut excess = self.cost_of(&counts).saturating_sub(budget);
        self.entries.retain(|entry| {
            let is_dropped = excess > 0 && counts(entry.role);
            if is_dropped {
                excess = excess.saturating_sub(entry.cost());
            }
            !is_dropped
        });
    }
}
