//! The last packets of a file that may be growing, whose frames could change with what comes next.
//!
//! A refresh leaves them out. Opening cannot tell a growing file from a truncated one, so it keeps
//! their frames and flags them.

use std::sync::Arc;

use framepick_bitstream::{Codec, Shows};

use super::survey::Survey;
use crate::codec::LastPacket;
use crate::container::{Access, Container, Ending, Fetcher, PacketNo};
use crate::control::Control;
use crate::error::Result;
use crate::fallback::Fallback;

const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;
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
        _ => false,
    };
    note_first_unsettled(container.codec, survey, is_torn);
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
    note_first_unsettled(container.codec, survey, false);
    Ok(())
}

fn note_first_unsettled(codec: Codec, survey: &mut Survey, is_torn: bool) {
    let whole = survey.seen.len() - usize::from(is_torn);
    let latest = survey.seen[..whole].iter().rev();
    let waiting = latest.take_while(|seen| seen.awaits_more);
    let waiting = match codec {
        // Every packet awaits more, but only the last reference can still move.
        Codec::Vc1 | Codec::Wmv3 => (waiting.take(LONGEST_WAIT).zip(1..))
            .max_by_key(|(seen, _)| seen.order)
            .map_or(0, |(_, count)| count),
        _ => waiting.count(),
    };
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
        note_first_unsettled(container.codec, survey, is_torn);
    }
    survey.ends_whole = true;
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
    // Elsewhere a packet ends where the next begins, so only its decoder can tell.
    control.note_fallback(Fallback::DecodedToIndex("the last packet may be torn"));
    let mut group = survey.starts.len() - 1;
    let leads = survey.leads(PacketNo::new(at), survey.start_of(group));
    group -= usize::from(group > survey.known_groups && leads);
    let start = survey.start(group);
    let last = LastPacket {
        container,
        list,
        start,
    };
    match last.picture(control)? {
        Some(picture) if container.codec.traits().overreads => last.is_overread(&picture, control),
        picture => Ok(picture.is_none()),
    }
}
