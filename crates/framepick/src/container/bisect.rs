//! Seeks by time in a file that has no cues, for `Seek::Approximate`.

use super::{Container, Demux};
use crate::control::Control;
use crate::error::Result;

/// Bisection stops here, since reading on is then as cheap as another probe.
const NEAR_BYTES: u64 = 128 << 10;
const SEARCH_STEP: u64 = 32 << 10;
/// Matroska clusters are rarely longer than 5 MB.
const MOST_SEARCHED: u64 = 16 << 20;
const FLV_TAG_HEADER: usize = 11;
pub(super) const CLUSTER_ID: [u8; 4] = [0x1f, 0x43, 0xb6, 0x75];

/// Lands at or before `ticks`. Returns false if that is too near the start to be worth a seek.
pub(crate) fn seek_by_bisection(
    container: &Container,
    demux: &mut Demux,
    ticks: i64,
    control: &Control,
) -> Result<bool> {
    let (mut early, mut late) = (0, container.bytes.len());
    while late - early > NEAR_BYTES {
        control.check()?;
        let middle = early.midpoint(late);
        let packet = if seek_to_boundary(container, demux, middle)? {
            demux.next()?
        } else {
            None
        };
        match packet.and_then(|(packet, _)| packet.presentation_time().or(packet.decode_time())) {
            Some(time) if time <= ticks => early = middle,
            _ => late = middle,
        }
    }
    Ok(early > 0 && seek_to_boundary(container, demux, early)?)
}

/// Goes on reading from the first place at or after `offset` where the demuxer can begin.
pub(crate) fn seek_to_boundary(
    container: &Container,
    demux: &mut Demux,
    offset: u64,
) -> Result<bool> {
    if !matches!(container.format, "flv" | "matroska") {
        return demux.seek_to_byte(offset);
    }
    let (bytes, control) = (&container.bytes, demux.demuxer.input().control.clone());
    let mut window = Vec::new();
    for start in (offset..bytes.len().min(offset + MOST_SEARCHED)).step_by(SEARCH_STEP as usize) {
        control.check()?;
        window.resize(
            (bytes.len() - start).min(SEARCH_STEP + FLV_TAG_HEADER as u64) as usize,
            0,
        );
        bytes.read_at(start, &mut window, &control)?;
        for (position, head) in (start..).zip(window.windows(FLV_TAG_HEADER)) {
            let is_boundary = match container.format {
                "flv" => is_flv_tag(container, position, head, &control)?,
                _ => head.starts_with(&CLUSTER_ID),
            };
            if is_boundary {
                return demux.seek_to_byte(position);
            }
        }
    }
    Ok(false)
}

/// An audio or video tag of stream 0, followed by its own length.
fn is_flv_tag(
    container: &Container,
    position: u64,
    head: &[u8],
    control: &Control,
) -> Result<bool> {
    let &[8 | 9, high, middle, low, _, _, _, _, 0, 0, 0] = head else {
        return Ok(false);
    };
    let len = u32::from_be_bytes([0, high, middle, low]) + FLV_TAG_HEADER as u32;
    let (end, mut trailer) = (position + u64::from(len), [0; 4]);
    if end + 4 > container.bytes.len() {
        return Ok(false);
    }
    container.bytes.read_at(end, &mut trailer, control)?;
    Ok(u32::from_be_bytes(trailer) == len)
}
