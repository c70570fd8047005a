//! Holds an index made from tables against the headers of each packet that is really read.

use std::collections::VecDeque;

use framepick_bitstream::{Entry, Facts, Inspector, Shows};

use super::map::Map;
use super::table::IndexKind;
use crate::container::PacketNo;

/// More than any frame is stored away from its neighbours in display.
const REMEMBERED: usize = 24;

pub(crate) struct Audit {
    next_entry: usize,
    /// The order by the headers and the number by the tables, of the latest frames.
    recent: VecDeque<(i64, usize)>,
}

impl Audit {
    /// For consecutive packets from an entry point on.
    pub(crate) fn new(entry: usize) -> Self {
        Self {
            next_entry: entry,
            recent: VecDeque::new(),
        }
    }

    /// `inspector` has just given `facts`. The error is the cause for a scan.
    pub(crate) fn check(
        &mut self,
        map: &Map,
        packet: PacketNo,
        facts: &Facts,
        inspector: &Inspector,
    ) -> Result<(), &'static str> {
        if map.kind != IndexKind::Tables {
            return Ok(());
        }
        if let Some(cause) = facts.irregular {
            return Err(cause);
        }
        if facts.shows != Shows::Frame {
            return Err("a sample is not one frame");
        }
        if map
            .entries
            .get(self.next_entry)
            .is_some_and(|entry| entry.packet == packet)
        {
            if facts.entry == Entry::No {
                return Err("a keyframe flag is false");
            }
            if map.config_in_band && !facts.self_contained && packet.0 > 0 {
                return Err("parameter sets come in band, but not with every keyframe");
            }
            self.next_entry += 1;
        }
        if facts.carries_config && inspector.preamble() != map.preamble(0) {
            return Err("parameter sets change in band");
        }
        if let Some(frame) = map.frames_of(packet).next() {
            if self
                .recent
                .iter()
                .any(|&(order, other)| order.cmp(&facts.order) != other.cmp(&frame))
            {
                return Err("the tables' times disagree with the order of display");
            }
            self.recent.truncate(REMEMBERED);
            self.recent.push_front((facts.order, frame));
        }
        Ok(())
    }
}
