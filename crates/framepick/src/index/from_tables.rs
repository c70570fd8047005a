//! An index from an MP4's sample tables, without reading its media.

use std::collections::HashMap;
use std::sync::Arc;

use framepick_bitstream::{Codec, Entry, Shows};
use framepick_ffmpeg::SideData;

use super::audit::Audit;
use super::description::Description;
use super::kind::IndexKind;
use super::order::arrange;
use super::survey::{Seen, Survey};
use super::table::Table;
use super::timeline::Time;
use super::unsettled::find_in_last_group;
use crate::codec::Start;
use crate::container::mp4::{Movie, Sample};
use crate::container::{
    Access, BLANK_BYTES, Container, Demux, Ending, Fetcher, PacketList, PacketNo, PacketRecord,
};
use crate::control::Control;
use crate::error::{Error, Result};

/// How much of the first group is checked at opening.
const CHECKED_PACKETS: usize = 64;
const CHECKED_BYTES: u64 = 192 << 10;

/// Why the tables cannot serve.
pub(super) enum Refusal {
    Cause(&'static str),
    Failed(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<&'static str> for Refusal {
    fn from(cause: &'static str) -> Self {
        Self::Cause(cause)
    }
}

#[derive(Default)]
pub(super) struct Rows {
    records: Vec<PacketRecord>,
    seen: Vec<Seen>,
    pub side_data: Vec<(PacketNo, SideData)>,
    pub last_duration: Option<i64>,
    may_grow: bool,
}

impl Rows {
    pub(super) fn push(
        &mut self,
        position: u64,
        size: u32,
        time: i64,
        claims_key: bool,
        hidden: bool,
    ) {
        self.records.push(PacketRecord {
            position,
            size,
            claims_key,
            hidden,
            second_field: false,
        });
        self.seen.push(Seen {
            order: time,
            time: Time::new(Some(time), None),
            shows: Shows::Frame,
            entry: if claims_key { Entry::Open } else { Entry::No },
            irregular: false,
            awaits_more: false,
        });
    }
}

pub(super) fn from_tables(
    container: &Arc<Container>,
    movie: &Movie,
    demux: &mut Demux,
    control: &Control,
) -> Result<Table, Refusal> {
    if container.codec == Codec::Unproved {
        return Err("the codec's entry points are not proved".into());
    }
    let track = movie
        .track(container.stream.id)
        .ok_or("the track's tables are missing")?;
    if !track.has_one_description() {
        return Err("the track has several configurations".into());
    }
    if (1..=8).contains(&(container.stream.coded_bits % 32)) {
        return Err("the track may have a palette".into());
    }
    let rows = if movie.is_fragmented() {
        Rows {
            may_grow: container.ending(demux, control)? != Ending::Finished,
            ..list_without_media(container, demux)?
        }
    } else {
        let samples = track
            .samples(container.bytes.len() as usize)
            .ok_or("the sample tables disagree")?;
        Rows {
            last_duration: container.last_duration,
            ..join_delays(container, demux, &samples)?
        }
    };
    from_rows(container, rows, control)
}

/// Checks the rows against the first samples.
pub(super) fn from_rows(
    container: &Arc<Container>,
    rows: Rows,
    control: &Control,
) -> Result<Table, Refusal> {
    let is_whole = |record: &PacketRecord| {
        record.size > 0
            && record.position.saturating_add(record.size.into()) <= container.bytes.len()
    };
    if rows.records.is_empty() || !rows.records.iter().all(is_whole) {
        return Err("samples are empty or lie past the end of the file".into());
    }
    // Only their bytes would show that such samples give no frame.
    let silent_up_to = container.codec.traits().silent_up_to;
    if rows
        .records
        .iter()
        .any(|record| record.size <= silent_up_to)
    {
        return Err("samples may be placeholders or invisible".into());
    }
    let keys = rows
        .seen
        .iter()
        .enumerate()
        .filter(|(at, seen)| *at == 0 || seen.entry != Entry::No);
    let mut survey = Survey {
        starts: keys.map(|(at, _)| (PacketNo::new(at), 0)).collect(),
        packets: Arc::new(PacketList {
            side_data: rows.side_data,
            ..PacketList::new(Access::Direct, rows.records)
        }),
        seen: rows.seen,
        preambles: Vec::new(),
        description: None,
        last_duration: rows.last_duration,
        config_in_band: false,
        known_groups: 0,
        first_unsettled: None,
        ends_whole: false,
    };
    let mut showings = Vec::with_capacity(survey.seen.len());
    if !(0..survey.starts.len()).all(|group| arrange(&survey, group, &mut showings)) {
        return Err("the tables' times do not give a clear order".into());
    }

    let checked = [
        PacketNo(0)..first_checked_end(&survey),
        survey.start_of(1)..survey.start_of(1).next().min(survey.packets.end()),
    ];
    let ranges = checked
        .iter()
        .flat_map(|packets| survey.packets.byte_ranges(packets.clone()));
    let last = survey.packets.records[survey.seen.len() - 1];
    let last_start = last.position..last.position + u64::from(last.size.min(BLANK_BYTES));
    let _fetching = container
        .bytes
        .prefetch(ranges.chain([last_start]).collect(), control);
    check_last_sample(container, last, control)?;
    let mut fetcher = Fetcher::new(container, &survey.packets);
    fetcher.restart(true);
    read_first_packet(
        container,
        &mut survey,
        fetcher.get(PacketNo(0), checked[0].end, control)?,
        control,
    )?;
    if rows.may_grow {
        find_in_last_group(container, &mut survey, control)?;
    }
    let positions_repeat = !survey
        .packets
        .records
        .is_sorted_by(|a, b| a.position < b.position);
    let (table, repairs) = survey.into_table(container, IndexKind::Tables, &showings)?;
    let (Some(map), None) = (table.map(), repairs) else {
        return Err(repairs.unwrap_or_default().into());
    };
    for (entry, packets) in checked.into_iter().enumerate().take(map.entries.len()) {
        let (mut audit, mut inspector) = (Audit::new(entry), map.start(entry).inspector(container));
        for packet in packets.start.until(packets.end) {
            let facts = inspector.inspect(fetcher.get(packet, packets.end, control)?);
            let checked = audit.check(map, packet, &facts, &inspector);
            checked.map_err(|objection| objection.cause)?;
            if positions_repeat && facts.entry == Entry::Open {
                return Err("edits jump between open groups".into());
            }
        }
    }
    Ok(table)
}

/// A tail that holds no picture gets no numbers, so the tables' count would be wrong.
fn check_last_sample(
    container: &Container,
    last: PacketRecord,
    control: &Control,
) -> Result<(), Refusal> {
    if container.is_blank(last.position, last.size, control)? {
        return Err("the last samples are blank, as in an unfinished download".into());
    }
    // Some recorders end with a tiny sample that only says so.
    if last.size <= BLANK_BYTES {
        let data = container.read_up_to(last.position, last.size.into(), control)?;
        if Start::default().inspector(container).inspect(&data).shows == Shows::Nothing {
            return Err("the last sample holds no picture".into());
        }
    }
    Ok(())
}

fn first_checked_end(survey: &Survey) -> PacketNo {
    let mut bytes = 0;
    let group = survey.packets.records[..survey.start_of(1).at()]
        .iter()
        .take(CHECKED_PACKETS)
        .enumerate();
    let within = group.take_while(|(at, record)| {
        bytes += u64::from(record.size);
        *at < 4 || bytes <= CHECKED_BYTES
    });
    PacketNo::new(within.count())
}

/// Takes the preamble and the description from the first packet.
fn read_first_packet(
    container: &Arc<Container>,
    survey: &mut Survey,
    data: &[u8],
    control: &Control,
) -> Result<(), Refusal> {
    let mut inspector = Start::default().inspector(container);
    survey.config_in_band = inspector.inspect(data).carries_config;
    survey.preambles = vec![inspector.preamble()];
    // A run reads no further than its last frame, so it would never see the order go wrong.
    let is_all_keys = survey.starts.len() == survey.seen.len();
    if inspector.may_reorder() && !is_all_keys && survey.seen.is_sorted_by_key(|seen| seen.order) {
        return Err("the stream may reorder frames, and the tables show none of it".into());
    }
    let description = match inspector
        .format()
        .and_then(|format| Description::from_headers(format, &container.stream))
    {
        Some(description) => description,
        None => Description::probe(container, &survey.packets, control)?
            .ok_or("the first sample gives no picture")?,
    };
    survey.description = Some(description);
    Ok(())
}

/// FFmpeg's table has every sample that the edit list needs, but only decode times. Each is found
/// in the file's own tables by position, to add its delay.
fn join_delays(
    container: &Container,
    demux: &mut Demux,
    samples: &[Sample],
) -> Result<Rows, Refusal> {
    // FFmpeg shifts all times when delays are negative; the first packet shows by how much.
    let first_time = demux
        .next()?
        .and_then(|(packet, _)| packet.presentation_time());
    let first_time = first_time.ok_or("the first sample cannot be read")?;
    let table = demux.demuxer.table(container.stream.number);
    container.limits.check_packets(table.len() as u64)?;
    let mut rows = Rows::default();
    rows.records.reserve_exact(table.len());
    rows.seen.reserve_exact(table.len());
    let (mut next, mut shift, mut by_position) = (0, None, None);
    for entry in table {
        let position = entry.position as u64;
        if samples
            .get(next)
            .is_none_or(|sample| sample.position != position)
        {
            let by_position = by_position.get_or_insert_with(|| {
                samples
                    .iter()
                    .enumerate()
                    .map(|(at, sample)| (sample.position, at))
                    .collect::<HashMap<_, _>>()
            });
            next = *by_position
                .get(&position)
                .ok_or("the sample tables disagree")?;
        }
        let time = entry.time.saturating_add(samples[next].delay.into());
        let shift = *shift.get_or_insert(first_time.saturating_sub(time));
        rows.push(
            position,
            entry.size,
            time.saturating_add(shift),
            entry.claims_key,
            entry.is_hidden,
        );
        next += 1;
    }
    Ok(rows)
}

/// Lets FFmpeg walk the fragments, with zeros in place of the media.
fn list_without_media(container: &Container, demux: &mut Demux) -> Result<Rows, Refusal> {
    let (mut rows, mut latest) = (Rows::default(), i64::MIN);
    while let Some((packet, _)) = demux.next()? {
        container.limits.check_packets(rows.seen.len() as u64)?;
        let (Some(position), Some(time), false) = (
            packet.position(),
            packet.presentation_time(),
            packet.is_corrupt(),
        ) else {
            return Err("a fragment is incomplete".into());
        };
        if time >= latest {
            (latest, rows.last_duration) = (time, packet.duration());
        }
        rows.push(
            position,
            packet.data().len() as u32,
            time,
            packet.claims_key(),
            packet.is_hidden(),
        );
    }
    Ok(rows)
}
