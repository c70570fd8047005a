//! An index guessed from the header's duration and rate, for `Seek::Approximate`.

use std::collections::VecDeque;
use std::sync::Arc;

use super::description::Description;
use super::table::{Contents, EntryPoint, IndexKind};
use super::timeline::Timeline;
use crate::container::{
    Access, Container, Demux, PacketList, PacketNo, is_damage, seek_to_boundary,
};
use crate::control::Control;
use crate::error::Result;

/// How many packets from the start tell the first time and the rate.
const HEAD_PACKETS: usize = 48;
/// How far to look for a first picture.
const MOST_PACKETS: usize = 4096;
/// How much of the file's end to read for its last time, at each attempt.
const TAIL_BYTES: [u64; 3] = [256 << 10, 2 << 20, 16 << 20];

struct Head {
    description: Description,
    preamble: Vec<u8>,
    start: i64,
    /// Ticks from one frame to the next.
    step: Option<f64>,
}

/// `None` if the file has no times or no length to estimate from.
pub(super) fn estimate(container: &Container, control: &Control) -> Result<Option<Contents>> {
    let mut demux = container.demux(control)?;
    let (Some(head), Some(time_base)) = (
        read_head(container, &mut demux, control)?,
        container.stream.time_base,
    ) else {
        return Ok(None);
    };
    let tick = f64::from(time_base.0) / f64::from(time_base.1);
    let header_step = container
        .stream
        .frame_rate
        .map(|rate| f64::from(rate.1) / f64::from(rate.0) / tick);
    // The header's rate is more precise, unless it counts fields or is plain wrong.
    let agreed = header_step.filter(|step| {
        head.step
            .is_none_or(|seen| (step / seen - 1.0).abs() < 0.05)
    });
    let Some(step) = agreed.or(head.step) else {
        return Ok(None);
    };
    let Some(length) = length_in_ticks(container, &mut demux, head.start, tick, step)? else {
        return Ok(None);
    };
    let count = ((length / step).round() as u64).max(1);
    container.limits.check_frames(count)?;
    let tick_of = |frame: u64| (frame as f64 * step).round() as i64;
    // Seeking makes the demuxer load the cues.
    demux.seek_to_time(head.start)?;
    let cues = demux
        .demuxer
        .table(container.stream.number)
        .filter(|cue| cue.claims_key);
    let mut keyframes: Vec<_> = cues
        .map(|cue| (cue.time.saturating_sub(head.start) as f64 / step).round() as u32)
        .collect();
    keyframes.retain(|&frame| u64::from(frame) < count && !container.scatters_packets());
    keyframes.push(0);
    keyframes.sort_unstable();
    keyframes.dedup();
    let entry = |(at, frame)| EntryPoint {
        packet: PacketNo::new(at),
        frame,
        preamble: 0,
    };
    Ok(Some(Contents {
        kind: IndexKind::Estimated,
        stream: container.stream.number,
        description: head.description,
        timeline: Timeline {
            time_base,
            start: head.start,
            ticks: (0..count).map(tick_of).collect(),
            end: tick_of(count),
        },
        packets: Arc::new(PacketList::new(Access::Demuxed, Vec::new())),
        frames: Vec::new(),
        lost: Vec::new(),
        entries: keyframes.into_iter().enumerate().map(entry).collect(),
        preambles: vec![head.preamble],
        starts_cleanly: false,
        config_in_band: false,
    }))
}

/// By the header, or else by the last packets.
fn length_in_ticks(
    container: &Container,
    demux: &mut Demux,
    start: i64,
    tick: f64,
    step: f64,
) -> Result<Option<f64>> {
    // These formats give the time at which the file ends, not its length.
    let offset = if matches!(container.format, "matroska" | "flv" | "nut") {
        start as f64
    } else {
        0.0
    };
    let whole_file = container.duration.map(|seconds| seconds / tick - offset);
    let by_header = container
        .stream
        .duration
        .map(|ticks| ticks as f64)
        .or(whole_file);
    if let Some(ticks) = by_header.filter(|&ticks| ticks > 0.0) {
        return Ok(Some(ticks));
    }
    for tail in TAIL_BYTES {
        let mut latest = None;
        let offset = container.bytes.len().saturating_sub(tail);
        if offset == 0 {
            *demux = container.demux(&demux.demuxer.input().control)?;
        } else if !seek_to_boundary(container, demux, offset)? {
            break;
        }
        while let Some((packet, _)) = demux.next()? {
            latest = latest.max(packet.presentation_time().or(packet.decode_time()));
        }
        if let Some(latest) = latest.filter(|&latest| latest >= start) {
            return Ok(Some(latest.saturating_sub(start) as f64 + step));
        }
    }
    Ok(None)
}

/// Decodes up to the first picture, and reads a little further for the rate.
fn read_head(container: &Container, demux: &mut Demux, control: &Control) -> Result<Option<Head>> {
    let (mut decoder, mut inspector) = (container.tolerant_decoder(false)?, container.inspector());
    let (mut times, mut pictures, mut preamble) = (Vec::new(), VecDeque::new(), Vec::new());
    while times.len()
        < if pictures.is_empty() {
            MOST_PACKETS
        } else {
            HEAD_PACKETS
        }
    {
        let Some((packet, _)) = demux.next()? else {
            break;
        };
        if pictures.is_empty() {
            if let Some(inspector) = &mut inspector {
                inspector.inspect(packet.data());
                preamble = inspector.preamble();
            }
            let side_data = packet.side_data();
            let side_data: Vec<_> = side_data.iter().collect();
            is_damage(decoder.decode(
                packet.data(),
                times.len() as u64,
                packet.claims_key(),
                &side_data,
                &mut pictures,
            ))?;
            pictures.retain(|picture| {
                picture
                    .tag()
                    .and_then(|tag| times.get(tag as usize))
                    .map_or(!packet.is_hidden(), Option::is_some)
            });
            control.count_pictures(1);
        }
        times.push(
            packet
                .presentation_time()
                .or(packet.decode_time())
                .filter(|_| !packet.is_hidden()),
        );
    }
    if pictures.is_empty() {
        is_damage(decoder.drain(&mut pictures))?;
    }
    let first = pictures
        .front()
        .and_then(|picture| Some((picture, (*times.get(picture.tag()? as usize)?)?)));
    let Some((picture, start)) = first else {
        return Ok(None);
    };
    let mut known: Vec<_> = times.iter().flatten().copied().collect();
    known.sort_unstable();
    let mut steps: Vec<_> = known
        .windows(2)
        .map(|pair| pair[1].saturating_sub(pair[0]))
        .filter(|&step| step > 0)
        .collect();
    steps.sort_unstable();
    let step = steps.get(steps.len() / 2).map(|&step| step as f64);
    Ok(Some(Head {
        description: Description::from_picture(picture, &decoder),
        preamble,
        start,
        step,
    }))
}
