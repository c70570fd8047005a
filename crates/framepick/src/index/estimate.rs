//! An index guessed from the header's duration and rate, for `Seek::Approximate`.

use std::sync::Arc;

use super::description::Description;
use super::table::{Layout, Table};
use super::timeline::Timeline;
use crate::codec::{DecoderMode, Feeder, Start};
use crate::container::{Container, DecoderInput, Demux, PacketNo, seek_to_boundary};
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
pub(super) fn estimate(container: &Arc<Container>, control: &Control) -> Result<Option<Table>> {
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
    // The file could not hold that many.
    if count > container.bytes.len() {
        return Ok(None);
    }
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
    Ok(Some(Table {
        stream: container.stream.number,
        description: head.description,
        timeline: Timeline {
            time_base,
            start: head.start,
            ticks: (0..count).map(tick_of).collect(),
            end: tick_of(count),
            is_guessed: false,
        },
        layout: Layout::Estimated {
            keyframes,
            preamble: head.preamble,
        },
        is_truncated: false,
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
fn read_head(
    container: &Arc<Container>,
    demux: &mut Demux,
    control: &Control,
) -> Result<Option<Head>> {
    let mut feeder = Feeder::new(container, Start::default(), DecoderMode::Tolerant)?;
    let (mut times, mut first) = (Vec::new(), None);
    let first_timed = |feeder: &mut Feeder, times: &[Option<i64>]| -> Result<_> {
        while let Some((packet, picture)) = feeder.receive()? {
            if let Some(time) = times[packet.at()] {
                return Ok(Some((picture, time)));
            }
        }
        Ok(None)
    };
    while times.len() < first.as_ref().map_or(MOST_PACKETS, |_| HEAD_PACKETS)
        && let Some((packet, _)) = demux.next()?
    {
        let number = PacketNo::new(times.len());
        let time = packet.presentation_time().or(packet.decode_time());
        times.push(time.filter(|_| !packet.is_hidden()));
        if first.is_none() {
            // Without times there is no estimate, so there is no point in decoding on.
            if number.at() >= HEAD_PACKETS && time.is_none() {
                break;
            }
            feeder.send(&DecoderInput::copy(packet, number), None, control)?;
            first = first_timed(&mut feeder, &times)?;
        }
    }
    if first.is_none() {
        feeder.drain()?;
        first = first_timed(&mut feeder, &times)?;
    }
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
        description: Description::from_picture(&picture, &feeder.decoder),
        preamble: feeder.inspector().preamble(),
        start,
        step,
    }))
}
