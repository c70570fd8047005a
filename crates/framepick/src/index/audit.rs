//! Holds an index made from tables against the headers of each packet that is really read.

use std::collections::VecDeque;

use framepick_bitstream::{Entry, Facts, Inspector, Shows};

use super::map::Map;
use crate::container::PacketNo;

/// More than any frame is stored away from its neighbours in display.
const REMEMBERED: usize = 24;

/// How a packet differs from what the tables say of it.
pub(crate) struct Objection {
    pub cause: &'static str,
    /// The entry points or the preambles are wrong, which reading all headers mends.
    pub needs_headers: bool,
}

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

    /// `inspector` has just given `facts`.
    pub(crate) fn check(
        &mut self,
        map: &Map,
        packet: PacketNo,
        facts: &Facts,
        inspector: &Inspector,
    ) -> Result<(), Objection> {
        if !map.is_listed {
            return Ok(());
        }
        let object = |cause, needs_headers| {
            Err(Objection {
                cause,
                needs_headers,
            })
        };
        let next_entry = map.entries.get(self.next_entry);
        let is_entry = next_entry.is_some_and(|entry| entry.packet == packet);
        self.next_entry += usize::from(is_entry);
        if map.may_lack_headers() && facts.shows != Shows::Unknown {
            if facts.carries_config && inspector.preamble() != map.preamble(0) {
                return object("parameter sets change in band", true);
            }
            if is_entry && facts.entry == Entry::No && facts.irregular.is_none() {
                return object("a keyframe flag is false", true);
            }
            if is_entry && map.config_in_band && !facts.self_contained && packet.0 > 0 {
                return object(
                    "parameter sets come in band, but not with every keyframe",
                    true,
                );
            }
        }
        if let Some(cause) = facts.irregular {
            return object(cause, false);
        }
        if facts.shows != Shows::Frame || facts.awaits_field {
            return object("a sample is not one frame", false);
        }
        if let Some(frame) = map.frames_of(packet).next() {
            if self
                .recent
                .iter()
                .any(|&(order, other)| order.cmp(&facts.order) != other.cmp(&frame))
            {
                return object(
                    "the tables' times disagree with the order of display",
                    false,
                );
            }
            self.recent.truncate(REMEMBERED);
            self.recent.push_front((facts.order, frame));
        }
        Ok(())
    }
}
