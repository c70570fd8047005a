//! Finds the true entry points and preambles of a map that was made from a container's tables.
//! The frames stay as they are.

use std::sync::Arc;

use framepick_bitstream::{Entry, Shows};

use super::map::{EntryPoint, Map};
use super::preambles::Preambles;
use crate::codec::Start;
use crate::container::{Container, Fetcher, PacketNo};
use crate::control::{Control, Stage};
use crate::error::Result;

/// Reads every packet once, and decodes none.
pub(crate) fn read_headers(
    container: &Arc<Container>,
    map: &Map,
    control: &Control,
) -> Result<Map> {
    let (list, total) = (&map.packets, container.bytes.len());
    let inspector_at =
        |packet, preamble: &[u8]| Start::at(list, packet, preamble).inspector(container);
    let _fetching = container
        .bytes
        .prefetch(list.byte_ranges(PacketNo(0)..list.end()), control);
    let (mut fetcher, mut flagged) = (Fetcher::new(container, list), map.entries.iter().peekable());
    let (mut entries, mut preambles) = (Vec::new(), Preambles::default());
    let (mut inspector, mut preamble) = (inspector_at(PacketNo(0), &[]), Vec::new());
    for packet in PacketNo(0).until(list.end()) {
        control.check()?;
        let data = fetcher.get(packet, list.end(), control)?;
        let facts = inspector.inspect(data);
        let entry = flagged.next_if(|entry| entry.packet == packet);
        if facts.carries_config && facts.shows == Shows::Unknown && facts.is_broken() {
            // What damage makes look like a parameter set must not reach later groups.
            inspector = inspector_at(packet, &preamble);
        } else if facts.carries_config || entry.is_some() {
            preamble = inspector.preamble();
        }
        // A fresh inspector judges, as in a read: at a join, a true keyframe does not fit the
        // pictures before it. A garbled one still ends its group.
        let is_true = || inspector_at(packet, &preamble).inspect(data).entry != Entry::No;
        if let Some(&entry) = entry
            && (packet.0 == 0 || facts.is_broken() || is_true())
            && let Some(preamble) = preambles.number(preamble.clone())
        {
            entries.push(EntryPoint { preamble, ..entry });
        }
        control.progress(
            Stage::Scanning,
            list.records[packet.at()].position.min(total - 1),
            total,
        );
    }
    control.progress(Stage::Scanning, total, total);
    Ok(Map {
        entries,
        preambles: preambles.into_list(),
        has_read_headers: true,
        ..map.clone()
    })
}
