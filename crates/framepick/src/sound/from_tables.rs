//! Indexes the sound of an MP4 from its tables, and reads one packet of each kind for its length.

use std::collections::HashMap;

use framepick_ffmpeg::TableEntry;

use super::builder::Builder;
use super::codecs::Family;
use super::demuxers::Demuxers;
use super::index::{Record, SoundIndex};
use super::lengths::Length;
use crate::control::Control;
use crate::error::Result;

/// QuickTime's tags for sound that lies inside the frames of DV.
const DV_TAGS: [[u8; 4]; 2] = [*b"dvca", *b"vdva"];

/// `None` unless it is an MP4 whose tables tell all that the index needs.
pub(super) fn from_tables(demuxers: &Demuxers, control: &Control) -> Result<Option<SoundIndex>> {
    let (stream, Some(movie)) = (&demuxers.stream, &demuxers.media.mp4) else {
        return Ok(None);
    };
    let family = Family::of(stream.codec, stream.extradata());
    let is_listed = !DV_TAGS.contains(&stream.codec_tag())
        && !matches!(
            family,
            Family::Vorbis | Family::Latm | Family::DvdPcm | Family::Other
        );
    let track = movie
        .tracks()
        .find(|track| track.id() == Some(stream.id as u32));
    let Some(track) = track.filter(|track| is_listed && track.has_one_description()) else {
        return Ok(None);
    };
    let needs_keys = matches!(family, Family::Usac | Family::TrueHd);
    // FFmpeg joins the samples of PCM into packets, and adds those of fragments.
    let is_plain = !(needs_keys || family.is_sized() || movie.is_fragmented());
    if let Some(samples) = track.plain_samples().filter(|_| is_plain) {
        let table = samples.map(|(position, size, time)| TableEntry {
            position: position as i64,
            time,
            size,
            claims_key: true,
            is_hidden: false,
        });
        return build(demuxers, table, control).map(Some);
    }
    let demux = demuxers.at_start(control)?;
    let table = || demux.demuxer.table(stream.number);
    // Unless the file lists its entry points, only the packets show them.
    if needs_keys && table().all(|entry| entry.claims_key) {
        return Ok(None);
    }
    build(demuxers, table(), control).map(Some)
}

fn build(
    demuxers: &Demuxers,
    table: impl Iterator<Item = TableEntry>,
    control: &Control,
) -> Result<SoundIndex> {
    let (media, tick) = (&demuxers.media, demuxers.tick);
    let mut builder = Builder::new(demuxers.stream.clone())?;
    let (family, file_len) = (builder.measurer.family, media.bytes.len());
    builder.records.reserve(table.size_hint().1.unwrap_or(0));
    let mut table = table
        .filter(|entry| !entry.is_hidden && entry.size > 0)
        .peekable();
    let (mut known, mut last) = (HashMap::new(), None::<(i64, Length)>);
    let (mut packet, mut promised_end) = (Vec::new(), None);
    while let Some(entry) = table.next() {
        let (position, time) = (entry.position as u64, entry.time as f64 * tick);
        let size = file_len.saturating_sub(position).min(entry.size.into()) as u32;
        if size == 0 || (size < entry.size && !family.is_sized()) {
            promised_end = Some(time);
            continue;
        }
        // Where others follow, the table is damaged, and the file is not cut short.
        let follows_loss = promised_end.take().is_some();
        let key = length_key(family, size, &entry, table.peek());
        let length = match last.filter(|&(last, _)| last == key) {
            Some((_, length)) => Some(length),
            None if known.contains_key(&key) => known.get(&key).copied(),
            None => {
                control.check()?;
                packet.resize(size as usize, 0);
                media.bytes.read_at(position, &mut packet, control)?;
                let length = builder.measurer.measure(&packet)?;
                let length = length.filter(|length| length.count > 0);
                known.extend(length.map(|length| (key, length)));
                length
            }
        };
        last = length.map(|length| (key, length));
        let record = Record {
            position,
            time,
            size,
            is_direct: true,
            is_entry: match family {
                Family::Usac | Family::TrueHd => entry.claims_key,
                _ => family != Family::Running,
            },
            follows_loss,
            ..Record::default()
        };
        builder.push(record, length, (0, 0));
    }
    Ok(SoundIndex {
        promised_end,
        ..builder.finish()?
    })
}

/// Packets with one key are of one length. The durations in the table are no lengths themselves,
/// since they take up gaps and a recorder's wobble.
fn length_key(family: Family, size: u32, entry: &TableEntry, next: Option<&TableEntry>) -> i64 {
    match family {
        Family::Aac | Family::Usac | Family::TrueHd => 0,
        _ if family.is_sized() => size.into(),
        _ => next.map_or(i64::MIN, |next| next.time.wrapping_sub(entry.time)),
    }
}
