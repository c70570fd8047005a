//! Extends an index over what was appended to its file.
//!
//! The scan starts again at one of the last entry points, since the old end may have cut a group
//! short. All that is shown before that entry point is kept as it is.

use std::sync::Arc;

use super::kind::IndexKind;
use super::map::{EntryPoint, Map};
use super::resolve::resolve;
use super::scan::{scan, scan_from};
use super::survey::Survey;
use super::table::{Layout, Table};
use super::timeline::Timeline;
use super::unsettled::hold_back;
use crate::container::{Container, Ending};
use crate::control::Control;
use crate::error::Result;
use crate::fallback::Fallback;
use crate::request::Seek;
use crate::threads::ThreadCap;

/// The index of `container`, which is the file of `old` with more at its end. `None` while it has
/// no frame that is settled.
pub(crate) fn extend(
    container: &Arc<Container>,
    (old, map): (&Table, &Map),
    seek: Seek,
    threads: ThreadCap,
    control: &Control,
) -> Result<Option<Table>> {
    let index = |(mut survey, ending): (Survey, Ending)| {
        survey.description = Some(old.description.clone());
        if !hold_back(container, &mut survey, ending, control)? {
            return Ok(None);
        }
        let (kind, showings) = resolve(container, &mut survey, seek, threads, control)?;
        if showings.is_empty() {
            return Ok(None);
        }
        let (mut table, _) = survey.into_table(container, kind, &showings)?;
        table.is_truncated = ending == Ending::Truncated;
        if old.lacks_rate(container) {
            table.timeline = Timeline::evenly(table.len(), old.timeline.time_base);
        }
        Result::Ok(Some(table))
    };
    // With two frames after it, an entry point is whole, and so are its leading pictures.
    let is_whole =
        |entry: &EntryPoint| entry.frame as usize + 2 + (map.unsettled as usize) < old.len();
    let entry = map.entries.iter().rposition(is_whole).unwrap_or(0);
    if entry > 0 {
        let tail = scan_tail(container, map, entry, control)?;
        let tail = tail.map(index).transpose()?.flatten();
        if let Some(table) = tail.and_then(|tail| splice(old, map, entry, &tail)) {
            container.limits.check_frames(table.len() as u64)?;
            return Ok(Some(table));
        }
        control.note_fallback(Fallback::HeadersRead(
            "reading cannot resume near the old end",
        ));
    }
    let mut demux = container.demux(control)?;
    index((
        scan(container, &mut demux, control)?,
        container.ending(&demux, control)?,
    ))
}

/// `None` unless the scan meets the packets that the old index has from `entry` on.
fn scan_tail(
    container: &Container,
    map: &Map,
    entry: usize,
    control: &Control,
) -> Result<Option<(Survey, Ending)>> {
    let (old, start) = (&map.packets, map.entries[entry].packet);
    let Some(mut demux) = container.demux_from(old, start, control)? else {
        return Ok(None);
    };
    let survey = scan_from(container, &mut demux, map, entry, control)?;
    // The last one may have been cut short.
    let mut known = start.at()..old.records.len() - 1;
    let is_same = |at: usize| {
        let (then, now) = (old.records[at], survey.packets.records.get(at));
        now.is_some_and(|now| (now.position, now.size) == (then.position, then.size))
    };
    let resumes = survey.packets.access == old.access && survey.start_of(1) == start;
    let ending = container.ending(&demux, control)?;
    Ok((resumes && known.all(is_same)).then_some((survey, ending)))
}

/// `tail` has all packets, but only the frames from `entry` on. `None` if it does not start there.
fn splice(old: &Table, map: &Map, entry: usize, tail: &Table) -> Option<Table> {
    let new = tail.map()?;
    let joint = map.entries[entry];
    let kept = joint.frame as usize;
    let resumed = new.entries.get(1).map(|first| (first.packet, first.frame));
    if resumed != Some((joint.packet, 0)) || tail.timeline.time_base != old.timeline.time_base {
        return None;
    }
    let (mut entries, mut preambles) = (map.entries[..entry].to_vec(), map.preambles.clone());
    let mut number_of = |preamble: &Vec<u8>| {
        preambles
            .iter()
            .position(|known| known == preamble)
            .unwrap_or_else(|| {
                preambles.push(preamble.clone());
                preambles.len() - 1
            })
    };
    let numbers: Vec<_> = new.preambles.iter().map(&mut number_of).collect();
    entries.extend(new.entries[1..].iter().map(|added| EntryPoint {
        packet: added.packet,
        frame: joint.frame + added.frame,
        preamble: numbers[added.preamble as usize] as u32,
    }));
    let lost_before = map
        .lost
        .iter()
        .copied()
        .filter(|&frame| frame < joint.frame);
    // The whole is only as sure as its weaker part.
    let kind = match map.kind {
        IndexKind::Decoded => new.kind,
        kind => kind,
    };
    let joined = Map {
        frames: [&map.frames[..kept], &new.frames].concat(),
        lost: lost_before
            .chain(new.lost.iter().map(|frame| joint.frame + frame))
            .collect(),
        entries,
        preambles,
        starts_cleanly: map.starts_cleanly,
        config_in_band: map.config_in_band,
        is_listed: map.is_listed,
        has_read_headers: map.has_read_headers,
        ends_whole: new.ends_whole,
        ..Map::new(kind, new.packets.clone())
    };
    // Times in storage order leave a gap after the tail's first frame, for its leading pictures.
    let common = usize::from(tail.len() > 1);
    let (ticks, later) = old.timeline.ticks.split_at(kept + common);
    let shift = later[0] - tail.timeline.ticks[common];
    let added = (tail.timeline.ticks[common..].iter()).map(|tick| shift + tick);
    let table = Table {
        stream: old.stream,
        description: old.description.clone(),
        timeline: Timeline {
            ticks: ticks.iter().copied().chain(added).collect(),
            end: shift + tail.timeline.end,
            ..old.timeline
        },
        layout: Layout::Mapped(joined.checked().ok()?),
        is_truncated: tail.is_truncated,
    };
    table.checked().ok()
}
