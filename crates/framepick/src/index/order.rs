//! The order of display, by the headers alone. Pure.
//!
//! The stream is cut at its entry points. A group's frames are those shown from its entry point
//! up to the next one, so they include the next entry point's leading pictures:
//!
//! ```text
//! stored   I0 P3 B1 B2 | I6 B4 B5 P7
//! shown    I0 B1 B2 P3 B4 B5 | I6 P7
//! ```

use framepick_bitstream::{Entry, Shows};

use super::survey::{Showing, Survey};
use crate::container::PacketNo;

/// No codec lets more pictures than this be stored before a frame and shown after it.
const DEEPEST_REORDER: usize = 16;

/// Appends a group's frames in the order of display. Returns false, and appends nothing, if only
/// decoding can tell them.
pub(super) fn arrange(survey: &Survey, group: usize, showings: &mut Vec<Showing>) -> bool {
    let [start, next, after] = [0, 1, 2].map(|ahead| survey.start_of(group + ahead));
    let seen = |packet: PacketNo| &survey.seen[packet.at()];
    // An open entry point's leading pictures are here, and an irregular one can drop frames here.
    let reach = match survey.seen.get(next.at()) {
        Some(entry) if entry.entry == Entry::Open => after,
        Some(_) => next.next(),
        None => next,
    };
    if seen(start).entry == Entry::No || start.until(reach).any(|packet| seen(packet).irregular) {
        return false;
    }
    // Whether pictures that lead the very first entry point are shown is up to the decoder.
    let may_lead = |packet: PacketNo| match group {
        0 => survey.packets.records[packet.at()].hidden,
        _ => seen(start).entry == Entry::Open,
    };
    if start
        .until(next)
        .any(|packet| survey.leads(packet, start) && !may_lead(packet))
    {
        return false;
    }
    // So is whether it shows those that lead a closed one.
    if reach < after && next.until(after).any(|packet| survey.leads(packet, next)) {
        return false;
    }
    let own = start
        .until(next)
        .filter(|&packet| seen(packet).shows == Shows::Frame && !survey.leads(packet, start));
    let leading = next
        .until(reach)
        .filter(|&packet| survey.leads(packet, next));
    let before = showings.len();
    let is_clear = append_sorted(survey, own, showings) && append_sorted(survey, leading, showings);
    if !is_clear {
        showings.truncate(before);
    }
    is_clear
}

/// An insertion sort, since nothing may move far.
fn append_sorted(
    survey: &Survey,
    packets: impl Iterator<Item = PacketNo>,
    showings: &mut Vec<Showing>,
) -> bool {
    let order = |packet: PacketNo| survey.seen[packet.at()].order;
    let first = showings.len();
    for packet in packets {
        let earlier = showings[first..]
            .iter()
            .rposition(|showing| order(showing.packet) <= order(packet));
        let at = earlier.map_or(first, |at| first + at + 1);
        let is_tie = earlier.is_some() && order(showings[at - 1].packet) == order(packet);
        if is_tie || showings.len() - at > DEEPEST_REORDER {
            return false;
        }
        showings.insert(
            at,
            Showing {
                packet,
                lost: false,
            },
        );
    }
    true
}
