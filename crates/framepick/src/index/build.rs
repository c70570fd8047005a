//! Chooses the cheapest index that can be trusted.

use std::sync::Arc;

use framepick_bitstream::Entry;

use super::description::Description;
use super::estimate::estimate;
use super::from_avi::from_avi;
use super::from_tables::{Refusal, from_tables};
use super::kind::IndexKind;
use super::map::Map;
use super::resolve::resolve;
use super::scan::scan;
use super::table::{Layout, Table};
use super::unsettled::find_at_opening;
use crate::container::{Container, Demux, Ending, Opening};
use crate::control::Control;
use crate::error::Result;
use crate::fallback::Fallback;
use crate::request::Seek;
use crate::threads::ThreadCap;

pub(crate) fn build(
    container: &Arc<Container>,
    opening: Opening,
    seek: Seek,
    threads: ThreadCap,
    control: &Control,
) -> Result<Table> {
    let (Opening { mut demux, mp4 }, mut listed) = (opening, None);
    if mp4.is_some() || container.follows_index {
        let outcome = match &mp4 {
            Some(movie) => from_tables(container, movie, &mut demux, control),
            None => from_avi(container, &mut demux, control),
        };
        match (outcome, seek) {
            (Err(Refusal::Failed(error)), _) => return Err(error),
            (outcome, Seek::Verified) => listed = outcome.ok(),
            (Ok(table), _) => return Ok(table),
            (Err(Refusal::Cause(cause)), _) => control.note_fallback(Fallback::TablesUnused(cause)),
        }
        demux = container.demux(control)?;
    }
    let ending = container.ending(&demux, control)?;
    if seek == Seek::Approximate {
        // A truncated file's header would promise frames that it lacks.
        let estimated = (ending != Ending::Truncated).then(|| estimate(container, control));
        match estimated.transpose()?.flatten().map(Table::checked) {
            Some(Ok(table)) => return Ok(table),
            _ => control.note_fallback(Fallback::NoEstimate),
        }
    }
    let table = by_scanning(container, demux, ending, seek, threads, control)?;
    Ok(match listed {
        Some(listed) => with_listed_numbers(table, listed),
        None => table,
    })
}

/// Wherever the tables can number the frames, they do so for every kind of index.
fn with_listed_numbers(decoded: Table, listed: Table) -> Table {
    match (decoded.map(), listed.map()) {
        (Some(found), Some(map)) if found.frames != map.frames => Table {
            layout: Layout::Mapped(Arc::new(Map {
                kind: IndexKind::Decoded,
                ..Map::clone(map)
            })),
            ..listed
        },
        _ => decoded,
    }
}

fn by_scanning(
    container: &Arc<Container>,
    mut demux: Demux,
    ending: Ending,
    seek: Seek,
    threads: ThreadCap,
    control: &Control,
) -> Result<Table> {
    let mut survey = scan(container, &mut demux, control)?;
    survey.last_duration = container.last_duration.or(survey.last_duration);
    if survey.description.is_none()
        && !survey.seen[0].irregular
        && survey.seen[0].entry != Entry::No
    {
        survey.description = Description::probe(container, &survey.packets, control)?;
        if survey.description.is_none() {
            control.note_fallback(Fallback::DecodedToIndex(
                "the first packet gives no picture",
            ));
            (survey.seen.iter_mut()).for_each(|seen| seen.irregular = true);
        }
    }
    if ending != Ending::Finished {
        find_at_opening(container, &mut survey, control)?;
    }
    let (kind, showings) = resolve(container, &mut survey, seek, threads, control)?;
    let (mut table, repairs) = survey.into_table(container, kind, &showings)?;
    table.is_truncated = ending == Ending::Truncated;
    if let Some(how) = repairs {
        control.note_fallback(Fallback::TimesRepaired(how));
    }
    Ok(table)
}
