//! The saved form of an index. `docs/index-format.md` specifies it; released versions never change.

use std::sync::Arc;

use framepick_ffmpeg::{ColorTags, SideData, SideDataKind};
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use xxhash_rust::xxh3::xxh3_64;

use super::description::Description;
use super::fingerprint::Fingerprint;
use super::kind::IndexKind;
use super::map::{EntryPoint, Map};
use super::table::{Layout, Table};
use super::timeline::Timeline;
use super::wire::{Reader, Writer};
use crate::container::{Access, PacketList, PacketNo, PacketRecord};
use crate::error::{Error, ErrorKind, Result};
use crate::request::Limits;

pub(super) const MAGIC: &[u8; 8] = b"\x89FPIDX\r\n";
const VERSION: u16 = 1;
const LARGEST_BODY: u64 = 1 << 30;
/// More than a body takes for each frame, and for its preambles and palettes.
const BODY_BYTES_A_FRAME: u64 = 256;
const BODY_BYTES_BESIDES: u64 = 8 << 20;
const KINDS: [IndexKind; 4] = [
    IndexKind::Tables,
    IndexKind::Scanned,
    IndexKind::Decoded,
    IndexKind::Estimated,
];
const SIDE_DATA_KINDS: [SideDataKind; 2] = [SideDataKind::Extradata, SideDataKind::Palette];

pub(super) fn encode(table: &Table, fingerprint: Fingerprint) -> Vec<u8> {
    let mut body = Writer::default();
    body.unsigned(fingerprint.size);
    body.unsigned(fingerprint.hash);
    write_contents(&mut body, table);
    seal(&body.0)
}

/// Wraps any bytes as a saved index. A fuzzer gets past the checksum with it.
pub(crate) fn seal(body: &[u8]) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
    bytes.extend(miniz_oxide::deflate::compress_to_vec(body, 4));
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

pub(super) fn decode(bytes: &[u8]) -> Result<(Table, Fingerprint)> {
    decode_within(bytes, Limits::default())
}

pub(super) fn decode_within(bytes: &[u8], limits: Limits) -> Result<(Table, Fingerprint)> {
    let damaged = |what: &str| {
        Error::format(format!(
            "the index is damaged ({what}); delete it and index the video again"
        ))
    };
    if !bytes.starts_with(MAGIC) {
        return Err(Error::format("not a framepick index"));
    }
    let (covered, checksum) = bytes
        .split_last_chunk()
        .ok_or_else(|| damaged("too short"))?;
    let (version, packed) = covered
        .get(MAGIC.len()..)
        .and_then(<[u8]>::split_first_chunk)
        .ok_or_else(|| damaged("too short"))?;
    if xxh3_64(covered) != u64::from_le_bytes(*checksum) {
        return Err(damaged("wrong checksum"));
    }
    let version = u16::from_le_bytes(*version);
    if version != VERSION {
        return Err(Error::format(format!(
            "the index has format version {version}; this framepick reads version {VERSION}"
        )));
    }
    let most_frames = limits.max_frames;
    let room =
        (most_frames.min(LARGEST_BODY) * BODY_BYTES_A_FRAME + BODY_BYTES_BESIDES).min(LARGEST_BODY);
    let body = decompress_to_vec_with_limit(packed, room as usize).map_err(|error| {
        if error.status != TINFLStatus::HasMoreOutput || room == LARGEST_BODY {
            return damaged("bad compression");
        }
        let message = format!("the index is larger than max_frames ({most_frames}) allows");
        Error::new(ErrorKind::Limit, message)
    })?;
    let mut reader = Reader {
        rest: &body,
        limits,
        refusal: None,
    };
    let mut read = || {
        Some((
            Fingerprint {
                size: reader.unsigned()?,
                hash: reader.unsigned()?,
            },
            read_contents(&mut reader)?,
        ))
    };
    let (fingerprint, (stream, description, timeline, mut map, is_truncated)) = read()
        .filter(|_| reader.rest.is_empty())
        .ok_or_else(|| reader.refusal.unwrap_or_else(|| damaged("bad layout")))?;
    let fits = |record: &PacketRecord| match map.packets.access {
        Access::Direct => record
            .position
            .checked_add(record.size.into())
            .is_some_and(|end| end <= fingerprint.size),
        Access::Demuxed => record
            .known_position()
            .is_none_or(|position| position <= fingerprint.size),
    };
    if fingerprint.size > i64::MAX as u64 || !map.packets.records.iter().all(fits) {
        return Err(damaged("bad packet positions"));
    }
    let layout = match map.kind {
        IndexKind::Estimated => Ok(Layout::Estimated {
            keyframes: map.entries.iter().map(|entry| entry.frame).collect(),
            preamble: map.preambles.pop().unwrap_or_default(),
        }),
        _ => map.checked().map(Layout::Mapped),
    };
    let table = layout.and_then(|layout| {
        Table {
            stream,
            description,
            timeline,
            layout,
            is_truncated,
        }
        .checked()
    });
    Ok((
        table.map_err(|what| damaged(&format!("bad {what}")))?,
        fingerprint,
    ))
}

fn write_contents(out: &mut Writer, table: &Table) {
    let map = match &table.layout {
        Layout::Mapped(map) => map,
        // It is stored as a map without packets.
        Layout::Estimated {
            keyframes,
            preamble,
        } => &Map {
            entries: (0..)
                .zip(keyframes)
                .map(|(at, &frame)| EntryPoint {
                    packet: PacketNo(at),
                    frame,
                    preamble: 0,
                })
                .collect(),
            preambles: vec![preamble.clone()],
            ..Map::new(
                IndexKind::Estimated,
                Arc::new(PacketList::new(Access::Demuxed, Vec::new())),
            )
        },
    };
    out.count(
        KINDS
            .iter()
            .position(|&kind| kind == map.kind)
            .unwrap_or_default(),
    );
    out.count(table.stream);
    out.unsigned(
        u64::from(map.starts_cleanly)
            | u64::from(map.config_in_band) << 1
            | u64::from(map.is_listed && map.kind != IndexKind::Tables) << 2
            | u64::from(table.is_truncated) << 3
            | u64::from(map.unsettled) << 4,
    );
    write_description(out, &table.description);
    let timeline = &table.timeline;
    out.fraction(Some(timeline.time_base));
    out.signed(timeline.start);
    out.steps(timeline.ticks.iter().copied());
    out.signed(timeline.end);
    write_packets(out, &map.packets);
    out.steps(map.frames.iter().map(|packet| packet.0.into()));
    out.steps(map.lost.iter().map(|&frame| frame.into()));
    out.steps(map.entries.iter().map(|entry| entry.packet.0.into()));
    out.steps(map.entries.iter().map(|entry| entry.frame.into()));
    out.steps(map.entries.iter().map(|entry| entry.preamble.into()));
    out.count(map.preambles.len());
    map.preambles
        .iter()
        .for_each(|preamble| out.bytes(preamble));
}

fn read_contents(input: &mut Reader) -> Option<(usize, Description, Timeline, Map, bool)> {
    let kind = *KINDS.get(input.unsigned::<usize>()?)?;
    let (stream, flags): (usize, u32) = (input.unsigned()?, input.unsigned()?);
    let description = read_description(input)?;
    let timeline = Timeline {
        time_base: input.fraction()??,
        start: input.signed()?,
        ticks: input.steps()?,
        end: input.signed()?,
        is_guessed: false,
    };
    let packets = Arc::new(read_packets(input)?);
    let frames = input.steps()?.into_iter().map(PacketNo).collect();
    let lost = input.steps()?;
    let columns: [Vec<u32>; 3] = [input.steps()?, input.steps()?, input.steps()?];
    let entry = |at: usize| {
        Some(EntryPoint {
            packet: PacketNo(columns[0][at]),
            frame: *columns[1].get(at)?,
            preamble: *columns[2].get(at)?,
        })
    };
    let map = Map {
        frames,
        lost,
        entries: (0..columns[0].len()).map(entry).collect::<Option<_>>()?,
        preambles: input.list(|input| Some(input.bytes()?.to_vec()))?,
        starts_cleanly: flags & 1 != 0,
        config_in_band: flags & 2 != 0,
        is_listed: flags & 4 != 0 || kind == IndexKind::Tables,
        unsettled: flags >> 4,
        ..Map::new(kind, packets)
    };
    Some((stream, description, timeline, map, flags & 8 != 0))
}

fn write_description(out: &mut Writer, description: &Description) {
    out.bytes(description.codec.as_bytes());
    out.unsigned(description.width.into());
    out.unsigned(description.height.into());
    out.bytes(description.pixel_format.as_bytes());
    let ColorTags {
        full_range,
        matrix,
        primaries,
        transfer,
    } = description.color;
    [full_range.map(u8::from), matrix, primaries, transfer]
        .into_iter()
        .for_each(|tag| out.optional(tag));
    out.fraction(description.pixel_aspect);
    out.fraction(description.frame_rate);
    let matrix = description
        .display_matrix
        .as_ref()
        .map_or(&[][..], |matrix| matrix);
    out.steps(matrix.iter().map(|&value| value.into()));
}

fn read_description(input: &mut Reader) -> Option<Description> {
    Some(Description {
        codec: input.text()?,
        width: input.unsigned()?,
        height: input.unsigned()?,
        pixel_format: input.text()?,
        color: ColorTags {
            full_range: input.optional()?.map(|full| full != 0),
            matrix: input.optional()?,
            primaries: input.optional()?,
            transfer: input.optional()?,
        },
        pixel_aspect: input.fraction()?,
        frame_rate: input.fraction()?,
        display_matrix: input.steps()?.try_into().ok(),
    })
}

/// Each field is a column of its own, which compresses far better than rows.
fn write_packets(out: &mut Writer, list: &PacketList) {
    out.unsigned(u64::from(list.access == Access::Demuxed));
    out.count(list.records.len());
    list.records
        .iter()
        .for_each(|record| out.unsigned(record.size.into()));
    for record in &list.records {
        let nowhere = record.known_position().is_none();
        out.unsigned(
            u64::from(record.hidden)
                | u64::from(record.second_field) << 1
                | u64::from(nowhere) << 2
                | u64::from(record.claims_key) << 3,
        );
    }
    let mut previous_end = 0_u64;
    for record in list
        .records
        .iter()
        .filter(|record| record.known_position().is_some())
    {
        out.signed(record.position.wrapping_sub(previous_end) as i64);
        previous_end = record.position.wrapping_add(record.size.into());
    }
    out.count(list.side_data.len());
    for (packet, side_data) in &list.side_data {
        out.count(packet.at());
        out.count(
            SIDE_DATA_KINDS
                .iter()
                .position(|&kind| kind == side_data.kind)
                .unwrap_or_default(),
        );
        out.bytes(&side_data.bytes);
    }
}

fn read_packets(input: &mut Reader) -> Option<PacketList> {
    let access = if input.unsigned::<u8>()? == 0 {
        Access::Direct
    } else {
        Access::Demuxed
    };
    let mut records = input.list(|input| {
        Some(PacketRecord {
            position: 0,
            size: input.unsigned()?,
            claims_key: false,
            hidden: false,
            second_field: false,
        })
    })?;
    for record in &mut records {
        let flags: u8 = input.unsigned()?;
        (record.hidden, record.second_field, record.claims_key) =
            (flags & 1 != 0, flags & 2 != 0, flags & 8 != 0);
        record.position = if flags & 4 != 0 {
            PacketRecord::NOWHERE
        } else {
            0
        };
    }
    let mut previous_end = 0_u64;
    for record in records
        .iter_mut()
        .filter(|record| record.known_position().is_some())
    {
        record.position = previous_end.wrapping_add(input.signed()? as u64);
        previous_end = record.position.wrapping_add(record.size.into());
    }
    let side_data = input.list(|input| {
        let packet = PacketNo(input.unsigned()?);
        let kind = *SIDE_DATA_KINDS.get(input.unsigned::<usize>()?)?;
        Some((
            packet,
            SideData {
                kind,
                bytes: input.bytes()?.to_vec(),
            },
        ))
    })?;
    Some(PacketList {
        access,
        records,
        side_data,
    })
}
