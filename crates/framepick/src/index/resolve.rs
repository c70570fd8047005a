//! Settles what a scanned stream shows: by its headers where they can be trusted, and by decoding,
//! in parallel, where they cannot.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use framepick_bitstream::Entry;

use super::description::Description;
use super::kind::IndexKind;
use super::lost::insert_lost;
use super::order::arrange;
use super::replay::{Replay, replay};
use super::survey::{Showing, Survey};
use crate::container::{Container, PacketNo};
use crate::control::{Control, Stage, lock};
use crate::error::Result;
use crate::fallback::Fallback;
use crate::request::{Limits, Seek};
use crate::threads::{ThreadCap, run_lanes};

/// A stretch decodes a few pictures of the next one too, so it should not be short.
const STRETCH_PACKETS: u32 = 48;
/// After this many rounds of finding false entry points, the stream is decoded in one piece.
const MOST_ROUNDS: usize = 4;

enum Part {
    Arranged(Range<usize>),
    Doubted(Range<usize>),
}

/// [`Seek::Verified`] decodes every group, and any other way only those whose headers give cause.
pub(super) fn resolve(
    container: &Arc<Container>,
    survey: &mut Survey,
    seek: Seek,
    threads: ThreadCap,
    control: &Control,
) -> Result<(IndexKind, Vec<Showing>)> {
    // Keyed by the packets at both ends, which outlast changes to the list of groups.
    let mut replays = BTreeMap::new();
    for round in 1.. {
        let (arranged, parts) = divide(survey, seek == Seek::Verified);
        let key =
            |groups: &Range<usize>| (survey.start_of(groups.start), survey.start_of(groups.end));
        let doubted = parts.iter().filter_map(|part| match part {
            Part::Doubted(groups) if !replays.contains_key(&key(groups)) => Some(groups.clone()),
            _ => None,
        });
        let doubted: Vec<_> = doubted.collect();
        if seek != Seek::Verified {
            let (stream, spans) = (&container.stream, doubted.iter().map(key));
            let packets = spans.map(|(start, end)| u64::from(end.0 - start.0)).sum();
            let pixels = (survey.description.as_ref())
                .map_or(stream.width * stream.height, Description::pixels);
            Limits::check_decoding_to_index(packets, pixels as u64, container.bytes.len())?;
        }
        let fresh = replay_all(container, survey, &doubted, threads, control)?;
        let false_entries: HashSet<_> = fresh
            .iter()
            .flat_map(|(_, replay)| replay.false_entries.clone())
            .collect();
        let proved = fresh
            .into_iter()
            .filter(|(_, replay)| replay.false_entries.is_empty());
        replays.extend(proved.map(|(groups, replay)| (key(&groups), replay)));
        if false_entries.is_empty() {
            return Ok(join(container, survey, &arranged, &parts, replays));
        }
        control.note_fallback(Fallback::FalseEntry);
        survey.starts.retain(|&(packet, _)| {
            let is_kept =
                packet.0 == 0 || (round < MOST_ROUNDS && !false_entries.contains(&packet));
            if !is_kept {
                let seen = &mut survey.seen[packet.at()];
                (seen.entry, seen.irregular) = (Entry::No, true);
            }
            is_kept
        });
    }
    unreachable!("a stream in one piece has no entry point to prove false")
}

/// The frames of the trusted groups, and the whole stream as ranges of those or of groups.
fn divide(survey: &Survey, trust_nothing: bool) -> (Vec<Showing>, Vec<Part>) {
    let (mut arranged, mut parts) = (Vec::new(), Vec::new());
    for group in survey.known_groups..survey.starts.len() {
        let before = arranged.len();
        // A stream that starts in the middle of a group is described by its first whole one.
        let is_first_whole =
            group == 1 && survey.known_groups == 0 && survey.seen[0].entry == Entry::No;
        let is_trusted = !trust_nothing && !is_first_whole && arrange(survey, group, &mut arranged);
        let is_short = |groups: &Range<usize>| {
            survey.start_of(group).0 - survey.start_of(groups.start).0 < STRETCH_PACKETS
        };
        match (parts.last_mut(), is_trusted) {
            (Some(Part::Arranged(frames)), true) => frames.end = arranged.len(),
            (Some(Part::Doubted(groups)), false) if is_short(groups) => groups.end += 1,
            (_, true) => parts.push(Part::Arranged(before..arranged.len())),
            (_, false) => parts.push(Part::Doubted(group..group + 1)),
        }
    }
    (arranged, parts)
}

fn replay_all(
    container: &Arc<Container>,
    survey: &Survey,
    stretches: &[Range<usize>],
    threads: ThreadCap,
    control: &Control,
) -> Result<Vec<(Range<usize>, Replay)>> {
    if stretches.is_empty() {
        return Ok(Vec::new());
    }
    let packets = |groups: &Range<usize>| {
        u64::from(survey.start_of(groups.end).0 - survey.start_of(groups.start).0)
    };
    let total: u64 = stretches.iter().map(packets).sum();
    let (next, done, replays) = (
        AtomicUsize::new(0),
        AtomicU64::new(0),
        Mutex::new(Vec::new()),
    );
    let report = || control.progress(Stage::Verifying, done.load(Relaxed).min(total - 1), total);
    let lease = threads.lease();
    run_lanes(
        lease.threads.min(stretches.len()),
        control,
        report,
        |_| -> Result<()> {
            while let Some(groups) = stretches.get(next.fetch_add(1, Relaxed)) {
                let advanced = || {
                    done.fetch_add(1, Relaxed);
                    report();
                };
                let replay = replay(container, survey, groups.clone(), control, advanced);
                let replay = replay.inspect_err(|_| next.store(stretches.len(), Relaxed))?;
                lock(&replays).push((groups.clone(), replay));
            }
            Ok(())
        },
    )?;
    control.progress(Stage::Verifying, total, total);
    Ok(std::mem::take(&mut lock(&replays)))
}

fn join(
    container: &Container,
    survey: &mut Survey,
    arranged: &[Showing],
    parts: &[Part],
    mut replays: BTreeMap<(PacketNo, PacketNo), Replay>,
) -> (IndexKind, Vec<Showing>) {
    let (mut showings, mut faulty) = (Vec::with_capacity(survey.seen.len()), HashSet::new());
    let mut kind = IndexKind::Decoded;
    for part in parts {
        match part {
            Part::Arranged(frames) => {
                kind = IndexKind::Scanned;
                showings.extend_from_slice(&arranged[frames.clone()]);
            }
            Part::Doubted(groups) => {
                let key = (survey.start_of(groups.start), survey.start_of(groups.end));
                let replay = replays.remove(&key).unwrap_or_default();
                if survey.description.is_none() {
                    survey.description = replay.description;
                }
                showings.extend(replay.shown.into_iter().map(|packet| Showing {
                    packet,
                    lost: false,
                }));
                faulty.extend(replay.faulty);
            }
        }
    }
    if parts.iter().any(|part| matches!(part, Part::Doubted(_))) {
        insert_lost(survey, &faulty, container.format == "mov", &mut showings);
    }
    (kind, showings)
}
