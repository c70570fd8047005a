//! Leaves out the last packets of a growing file while what comes next could change their frames.

use std::sync::Arc;

use framepick_bitstream::{Codec, Entry, Gaps, Shows};
use framepick_ffmpeg::Plane;

use super::survey::{Seen, Survey};
use crate::codec::{Feeder, Manner};
use crate::container::{Access, Container, Fetcher, PacketNo, avi};
use crate::control::Control;
use crate::error::Result;

/// Holds no start code and no marker.
const FILLER: [u8; 64] = [0x5a; 64];

/// Returns whether any of the packets that were scanned are left.
pub(super) fn hold_back(
    container: &Arc<Container>,
    survey: &mut Survey,
    may_reorder: bool,
    control: &Control,
) -> Result<bool> {
    let first = survey.start_of(survey.known_groups).at();
    let mut end = survey.seen.len() - usize::from(ends_torn(container, survey, control)?);
    if let [.., before, last] = survey.packets.records[first..end] {
        // Among pairs of fields, this is a first one.
        end -= usize::from(before.second_field && !last.second_field);
    }
    if may_reorder {
        // An AVI has no times that would show a gap.
        let is_unfinished =
            container.format == "avi" && !avi::is_finished(&*container.bytes, control)?;
        let scanned = &survey.seen[first..end];
        if let Some(last) = last_shown(scanned)
            && (is_unfinished || awaits_earlier_frames(container.codec, scanned, last))
        {
            end = first + last;
        }
    }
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
    // Elsewhere a packet ends where the next begins, so only its decoder can tell. Some read past
    // the end without a word, but their picture then depends on what they find there.
    let picture = last_picture(container, survey, &[], control)?;
    let is_silent = container.codec.traits().gaps != Gaps::Reported;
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
    let mut feeder = Feeder::new(container, survey.start(group), Manner::Tolerant)?;
    for packet in survey.start_of(group).until(last) {
        feeder.send(&fetcher.parcel(packet, end, control)?, None, control)?;
        while feeder.receive()?.is_some() {}
    }
    let mut parcel = fetcher.parcel(last, end, control)?;
    parcel.data.to_mut().extend_from_slice(filler);
    let is_faulty = feeder.send(&parcel, None, control)?.is_faulty | feeder.drain()?;
    let own = PacketNo(last.0 - u32::from(survey.packets.records[last.at()].second_field));
    while let Some((packet, picture)) = feeder.receive()? {
        if packet == own && !(is_faulty && filler.is_empty()) {
            return Ok(Some(picture.copy_planes()?));
        }
    }
    Ok(None)
}

fn last_shown(scanned: &[Seen]) -> Option<usize> {
    let frames = (0..scanned.len()).filter(|&at| scanned[at].shows == Shows::Frame);
    frames.max_by_key(|&at| scanned[at].order)
}

/// Whether there is room for another frame just before `last`, or among those stored after it.
fn awaits_earlier_frames(codec: Codec, scanned: &[Seen], last: usize) -> bool {
    // Only these number their pictures. Others' order has no gaps, but their times do.
    let has_counts = matches!(codec, Codec::H264 | Codec::Hevc);
    if has_counts && scanned[last].entry == Entry::Closed {
        return false;
    }
    let place = |seen: &Seen| {
        if has_counts {
            Some(seen.order)
        } else {
            seen.time.presentation()
        }
    };
    let places = |part: &[Seen]| -> Vec<i64> {
        part.iter()
            .filter(|seen| seen.shows == Shows::Frame)
            .filter_map(place)
            .collect()
    };
    let mut all = places(scanned);
    all.sort_unstable();
    let steps: Vec<_> = all
        .windows(2)
        .map(|pair| pair[1].abs_diff(pair[0]))
        .collect();
    let least = steps
        .iter()
        .copied()
        .filter(|&step| step > 0)
        .min()
        .unwrap_or(0);
    let mut latest = steps.iter().rev().take(places(&scanned[last..]).len());
    latest.any(|&step| step - least.min(step) > least / 2)
}
