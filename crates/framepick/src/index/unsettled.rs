//! The last packets of a file that may be growing, whose frames could change with what comes next.
//!
//! A refresh leaves them out. Opening cannot tell a growing file from a truncated one, so it keeps
//! their frames and flags them.

use std::sync::Arc;

use framepick_bitstream::{Codec, Gaps, Shows};
use framepick_ffmpeg::Plane;

use super::survey::Survey;
use crate::codec::{DecoderMode, Feeder};
use crate::container::{Access, Container, Ending, Fetcher, PacketNo, is_raw_stream};
use crate::control::Control;
use crate::error::Result;
use crate::fallback::Fallback;

/// Holds no start code and no marker.
const FILLER: [u8; 64] = [0x5a; 64];
const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;
/// A writer that does not write whole packets writes whole blocks, of this size or a multiple.
const BLOCK_BYTES: u64 = 4096;
/// No frame waits for more packets than this. Where one seems to, its headers mean nothing.
const LONGEST_WAIT: usize = 34;

/// Notes the first unsettled packet of a scanned file. It decodes only if the end looks torn.
pub(super) fn find_at_opening(
    container: &Arc<Container>,
    survey: &mut Survey,
    control: &Control,
) -> Result<()> {
    let last = PacketNo::new(survey.seen.len() - 1);
    let is_torn = match (container.codec, container.format) {
        (Codec::Unproved, _) => false,
        _ if survey.seen[last.at()].shows == Shows::Unknown => true,
        (_, "mjpeg" | "jpeg_pipe") => {
            let mut fetcher = Fetcher::new(container, &survey.packets);
            let mut markers = fetcher.get(last, last, control)?.windows(2).rev();
            markers.find(|pair| matches!(pair, [0xff, END_OF_IMAGE | START_OF_SCAN]))
                != Some(&[0xff, END_OF_IMAGE])
        }
        (_, "mpegts") => ends_torn(container, survey, control)?,
        (_, format) => {
            is_raw_stream(format)
                && container.bytes.len().is_multiple_of(BLOCK_BYTES)
                && ends_torn(container, survey, control)?
        }
    };
    note_first_unsettled(survey, is_torn);
    Ok(())
}

/// The same for a fragmented MP4, whose headers are read only if its last times leave a gap.
pub(super) fn find_in_last_group(
    container: &Arc<Container>,
    survey: &mut Survey,
    control: &Control,
) -> Result<()> {
    let latest = survey.seen.iter().rev().take(LONGEST_WAIT);
    let mut times: Vec<_> = latest.map(|seen| seen.order).collect();
    times.sort_unstable_by(|a, b| b.cmp(a));
    let steps = times.windows(2).map(|pair| pair[0].abs_diff(pair[1]));
    let steps = steps.take(LONGEST_WAIT / 2);
    let least = steps.clone().min().unwrap_or(0);
    if !container.codec.traits().reorders
        || times.len() > 3 && steps.into_iter().all(|step| step - least <= least / 2)
    {
        return Ok(());
    }
    // The last keyframe may itself be waiting for its leading pictures.
    let (group, end) = (survey.starts.len().saturating_sub(2), survey.packets.end());
    let mut inspector = survey.start(group).inspector(container);
    let mut fetcher = Fetcher::new(container, &survey.packets);
    for packet in survey.start_of(group).until(end) {
        let facts = inspector.inspect(fetcher.get(packet, end, control)?);
        survey.seen[packet.at()].awaits_more = facts.awaits_earlier_frames;
    }
    note_first_unsettled(survey, false);
    Ok(())
}

fn note_first_unsettled(survey: &mut Survey, is_torn: bool) {
    let whole = survey.seen.len() - usize::from(is_torn);
    let latest = survey.seen[..whole].iter().rev();
    let waiting = latest.take_while(|seen| seen.awaits_more).count();
    let settled = whole - if waiting > LONGEST_WAIT { 0 } else { waiting };
    survey.first_unsettled = (settled < survey.seen.len()).then(|| PacketNo::new(settled));
}

/// Leaves the unsettled packets out. Returns whether any of those that were scanned are left.
pub(super) fn hold_back(
    container: &Arc<Container>,
    survey: &mut Survey,
    ending: Ending,
    control: &Control,
) -> Result<bool> {
    if ending != Ending::Finished {
        let is_torn = ends_torn(container, survey, control)?;
        note_first_unsettled(survey, is_torn);
    }
    let first = survey.start_of(survey.known_groups).at();
    let end = survey
        .first_unsettled
        .take()
        .map_or(survey.seen.len(), PacketNo::at);
    if end < survey.seen.len() {
        let packets = Arc::make_mut(&mut survey.packets);
        packets.records.truncate(end);
        packets.side_data.retain(|(packet, _)| packet.at() < end);
        survey.starts.retain(|(packet, _)| packet.at() < end);
        survey.seen.truncate(end);
        survey.last_duration = None;
    }
    Ok(end > first)
}

/// Whether only part of the last packet has been written.
fn ends_torn(container: &Arc<Container>, survey: &Survey, control: &Control) -> Result<bool> {
    let (at, list) = (survey.seen.len() - 1, &survey.packets);
    let (record, shows) = (list.records[at], survey.seen[at].shows);
    if list.access == Access::Direct
        && record.position + u64::from(record.size) < container.bytes.len()
    {
        return Ok(false);
    }
    // These give each packet's length, and the scan marks one that falls short.
    let has_lengths = matches!(
        container.format,
        "mov" | "matroska" | "avi" | "ivf" | "yuv4mpegpipe"
    );
    if container.codec != Codec::Unproved && (has_lengths || shows != Shows::Frame) {
        return Ok(shows == Shows::Unknown);
    }
    if let ("mpegts", Some(position)) = (container.format, record.known_position())
        && container.ends_padded(position, control)?
    {
        return Ok(false);
    }
    // Elsewhere a packet ends where the next begins, so only its decoder can tell. Some read past
    // the end without a word, but their picture then depends on what they find there.
    control.note_fallback(Fallback::DecodedToIndex("the last packet may be torn"));
    let picture = last_picture(container, survey, &[], control)?;
    let is_silent =
        container.codec.traits().gaps != Gaps::Reported || container.codec == Codec::H264;
    Ok(picture.is_none()
        || is_silent && picture != last_picture(container, survey, &FILLER, control)?)
}

/// The picture of the last packet, with `filler` after it. `None` if that is damaged as it stands.
fn last_picture(
    container: &Arc<Container>,
    survey: &Survey,
    filler: &[u8],
    control: &Control,
) -> Result<Option<Vec<Plane>>> {
    let (end, mut group) = (survey.packets.end(), survey.starts.len() - 1);
    let last = PacketNo(end.0 - 1);
    group -= usize::from(group > survey.known_groups && survey.leads(last, survey.start_of(group)));
    let mut fetcher = Fetcher::new(container, &survey.packets);
    let mut feeder = Feeder::new(container, survey.start(group), DecoderMode::Tolerant)?;
    for packet in survey.start_of(group).until(last) {
        feeder.send(&fetcher.input(packet, end, control)?, None, control)?;
        while feeder.receive()?.is_some() {}
    }
    let mut input = fetcher.input(last, end, control)?;
    input.data.to_mut().extend_from_slice(filler);
    let is_faulty = feeder.send(&input, None, control)?.is_faulty | feeder.drain()?;
    let own = PacketNo(last.0 - u32::from(survey.packets.records[last.at()].second_field));
    while let Some((packet, picture)) = feeder.receive()? {
        if packet == own && !(is_faulty && filler.is_empty()) {
            return Ok(Some(picture.copy_planes()?));
        }
    }
    Ok(None)
}
