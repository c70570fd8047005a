//! Keeps a number for each packet inside the stream that is too damaged to give a picture, so
//! that damage does not renumber the frames after it. Pure.

use std::collections::HashSet;

use framepick_bitstream::{Entry, Shows};

use super::survey::{Seen, Showing, Survey};
use crate::container::PacketNo;

/// How far from its neighbour in storage a frame can be shown.
const REACH: usize = 32;

/// Where the packets are an MP4's listed samples, one that the decoder silently drops keeps its
/// number too, as it does in an index made from the tables.
pub(super) fn insert_lost(
    survey: &Survey,
    faulty: &HashSet<PacketNo>,
    is_listed: bool,
    showings: &mut Vec<Showing>,
) {
    let mut place_of = vec![None; survey.seen.len()];
    for (place, showing) in showings.iter().enumerate() {
        place_of[showing.packet.at()] = Some(place);
    }
    let shown = showings.iter().map(|showing| showing.packet);
    let (Some(first), Some(last)) = (shown.clone().min(), shown.max()) else {
        return;
    };
    // Intact headers at either end are no start in mid-group and no truncation, but damage inside.
    let first = if survey.seen[0].entry == Entry::No {
        first
    } else {
        PacketNo(0)
    };
    let last_intact = survey
        .seen
        .iter()
        .rposition(|seen| seen.shows == Shows::Frame);
    let last = last_intact.map_or(last, |at| last.max(PacketNo::new(at)));
    // An edit that jumps between open groups makes the decoder refuse intact packets.
    let is_hidden = |packet: &PacketNo| survey.packets.records[packet.at()].hidden;
    let mut inner = first
        .until(last)
        .skip_while(is_hidden)
        .skip_while(|packet| !is_hidden(packet));
    let has_cuts = inner
        .any(|packet| !is_hidden(&packet) && survey.seen[packet.at()].entry != Entry::No)
        || survey
            .packets
            .records
            .windows(2)
            .any(|pair| pair[1].hidden && pair[1].position < pair[0].position);
    let (mut lost, mut by_storage, mut after_damage) = (Vec::new(), 0, false);
    for packet in first.until(last.next()) {
        let seen = &survey.seen[packet.at()];
        let is_broken = faulty.contains(&packet);
        // A packet that fails can take along the earlier picture that was due to come out with it.
        let before_damage = || (1..=REACH as u32).any(|n| faulty.contains(&PacketNo(packet.0 + n)));
        if let Some(place) = place_of[packet.at()] {
            let is_entry = survey
                .starts
                .binary_search_by_key(&packet, |&(start, _)| start)
                .is_ok();
            after_damage = is_broken || (after_damage && !is_entry);
            by_storage = place + 1;
        } else if (seen.shows == Shows::Unknown || (seen.shows == Shows::Frame && !has_cuts))
            && (is_broken
                || (after_damage || is_listed || before_damage()) && seen.shows == Shows::Frame)
            && !(packet.at() < first.at() + 2 * REACH && survey.leads(packet, first))
        {
            after_damage = true;
            lost.push((
                place_for(survey, showings, packet, by_storage),
                seen.time.presentation(),
                packet,
            ));
        }
    }
    lost.sort_unstable();
    let mut lost = lost.into_iter().peekable();
    let mut merged = Vec::with_capacity(showings.len() + lost.len());
    for place in 0..=showings.len() {
        while let Some((.., packet)) = lost.next_if(|&(before, ..)| before == place) {
            merged.push(Showing { packet, lost: true });
        }
        merged.extend(showings.get(place));
    }
    *showings = merged;
}

/// The showing that a lost frame goes before: by its time or its headers' order, if that fits
/// nearby, and else by storage.
fn place_for(survey: &Survey, showings: &[Showing], packet: PacketNo, by_storage: usize) -> usize {
    let own = &survey.seen[packet.at()];
    let goes_by_order = own.time.presentation().is_none() && own.shows == Shows::Frame;
    let time_of = |seen: &Seen| match goes_by_order {
        true => Some(seen.order),
        false => seen.time.presentation(),
    };
    let time_at = |place: usize| time_of(&survey.seen[showings[place].packet.at()]);
    let by_time = time_of(own).and_then(|time| {
        let fits = |&place: &usize| {
            time_at(place - 1).is_some_and(|before| before <= time)
                && (place == showings.len() || time_at(place).is_some_and(|after| time < after))
        };
        let nearby =
            by_storage.saturating_sub(REACH).max(1)..=(by_storage + REACH).min(showings.len());
        nearby
            .filter(fits)
            .min_by_key(|place| place.abs_diff(by_storage))
    });
    by_time.unwrap_or(by_storage)
}
