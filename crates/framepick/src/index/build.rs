//! Chooses the cheapest index that can be trusted.

use std::sync::Arc;

use framepick_bitstream::Entry;

use super::description::Description;
use super::estimate::estimate;
use super::resolve::{Distrust, resolve};
use super::scan::scan;
use super::table::Table;
use super::tables::{Refusal, from_tables};
use crate::container::{Container, Demux, Opening};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::options::Seek;
use crate::threads::ThreadCap;

pub(crate) fn build(
    container: &Arc<Container>,
    opening: Opening,
    seek: Seek,
    threads: ThreadCap,
    control: &Control,
) -> Result<Table> {
    let Opening { mut demux, mp4 } = opening;
    if let Some(movie) = mp4 {
        if container.format == "mov" && seek != Seek::Verified {
            match from_tables(container, &movie, &mut demux, control) {
                Ok(table) => return Ok(table),
                Err(Refusal::Failed(error)) => return Err(error),
                Err(Refusal::Cause(cause)) => {
                    control.note_fallback(format!("the sample tables were not used: {cause}"))
                }
            }
        }
        demux = container.demux(control)?;
    }
    if seek == Seek::Approximate {
        match estimate(container, control)?.map(Table::new) {
            Some(Ok(table)) => return Ok(table),
            _ => control
                .note_fallback("scanned: the file has no times or no length to estimate from"),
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
            control.note_fallback("decoded to index: the first packet gives no picture");
            distrust = Distrust::Everything;
        }
    }
    let (kind, showings) = resolve(container, &mut survey, distrust, threads, control)?;
    let (contents, repairs) = survey.into_contents(container, kind, &showings)?;
    repairs
        .into_iter()
        .for_each(|reason| control.note_fallback(reason));
    Table::new(contents)
        .map_err(|what| Error::format(format!("the stream cannot be indexed: bad {what}")))
}
