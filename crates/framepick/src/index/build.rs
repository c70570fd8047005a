//! Chooses the cheapest index that can be trusted.

use std::sync::Arc;

use framepick_bitstream::Entry;

use super::description::Description;
use super::estimate::estimate;
use super::from_avi::from_avi;
use super::from_tables::{Refusal, from_tables};
use super::resolve::{Distrust, resolve};
use super::scan::scan;
use super::table::Table;
use crate::container::{Container, Demux, Opening};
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
    let Opening { mut demux, mp4 } = opening;
    if mp4.is_some() || container.follows_index {
        if seek != Seek::Verified {
            let listed = match &mp4 {
                Some(movie) => from_tables(container, movie, &mut demux, control),
                None => from_avi(container, &mut demux, control),
            };
            match listed {
                Ok(table) => return Ok(table),
                Err(Refusal::Failed(error)) => return Err(error),
                Err(Refusal::Cause(cause)) => control.note_fallback(Fallback::TablesUnused(cause)),
            }
        }
        demux = container.demux(control)?;
    }
    if seek == Seek::Approximate {
        match estimate(container, control)?.map(Table::checked) {
            Some(Ok(table)) => return Ok(table),
            _ => control.note_fallback(Fallback::NoEstimate),
        }
    }
    let distrust = if seek == Seek::Verified {
        Distrust::Everything
    } else {
        Distrust::GroupsOf(&[])
    };
    by_scanning(container, demux, distrust, threads, control)
}

pub(crate) fn by_scanning(
    container: &Arc<Container>,
    mut demux: Demux,
    mut distrust: Distrust,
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
            distrust = Distrust::Everything;
        }
    }
    let (kind, showings) = resolve(container, &mut survey, distrust, threads, control)?;
    let (table, repairs) = survey.into_table(container, kind, &showings)?;
    if let Some(how) = repairs {
        control.note_fallback(Fallback::TimesRepaired(how));
    }
    Ok(table)
}
