//! Indexes the sound of an MP4 from its tables, and reads one packet of each kind for its length.

use std::collections::HashMap;

use framepick_ffmpeg::{Stream, TableEntry};

use super::builder::Builder;
use super::codecs::Family;
use super::index::{Record, SoundIndex};
use super::lengths::Length;
use crate::container::{Demux, Media};
use crate::control::Control;
use crate::error::Result;

/// QuickTime's tags for sound that lies inside the frames of DV.
const DV_TAGS: [[u8; 4]; 2] = [*b"dvca", *b"vdva"];

/// Whether the tables tell all that the index needs.
pub(super) fn suffice(media: &Media, demux: &Demux, stream: &Stream) -> bool {
    let mut tracks = media.mp4.iter().flat_map(|movie| movie.tracks());
    let track = tracks.find(|track| track.id() == Some(stream.id as u32));
    let is_plain = track.is_some_and(|track| track.has_one_description())
        && !DV_TAGS.contains(&stream.codec_tag());
    is_plain
        && match Family::of(stream.codec, stream.extradata()) {
            // Unless the file lists its entry points, only the packets show them.
            Family::Usac | Family::TrueHd => {
                (demux.demuxer.table(stream.number)).any(|entry| !entry.claims_key)
            }
            Family::Vorbis | Family::Latm | Family::DvdPcm | Family::Other => false,
            _ => true,
        }
}

pub(super) fn build(
    media: &Media,
    demux: &Demux,
    stream: &Stream,
    tick: f64,
    control: &Control,
) -> Result<SoundIndex> {
    let mut builder = Builder::new(stream.clone())?;
    let (family, file_len) = (builder.measurer.family, media.bytes.len());
    let table = demux.demuxer.table(stream.number);
    builder.records.reserve(table.len());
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
