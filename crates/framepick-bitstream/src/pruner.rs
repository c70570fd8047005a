//! Decides which packets of a run the wanted frames depend on.

use std::ops::Range;

use crate::graph::{Graph, Node, Role};
use crate::{Entry, Facts, Inspector, Keep, Shows, Verdict};

/// Collects the dependencies among consecutive packets, from an entry on.
#[derive(Debug)]
pub struct Pruner {
    inspector: Inspector,
    graph: Graph,
    packets: Vec<Packet>,
}

#[derive(Debug)]
struct Packet {
    facts: Facts,
    nodes: Range<usize>,
}

impl Pruner {
    /// A pruner for the packets that `inspector` is about to see, the first of them an entry.
    pub fn new(mut inspector: Inspector) -> Self {
        inspector.restart();
        Self {
            inspector,
            graph: Graph::recording(),
            packets: Vec::new(),
        }
    }

    /// Inspects the next packet. None of its bytes are kept.
    pub fn push(&mut self, packet: &[u8]) -> Facts {
        let first = self.graph.nodes.len();
        let facts = self.inspector.inspect_into(packet, &mut self.graph);
        self.packets.push(Packet {
            facts,
            nodes: first..self.graph.nodes.len(),
        });
        facts
    }

    /// The inspector, after the packets pushed so far.
    pub fn inspector(&self) -> &Inspector {
        &self.inspector
    }

    /// One verdict for each packet pushed. `wanted[k]` says whether the frame that packet `k`
    /// shows is wanted; packets beyond its end are not.
    ///
    /// The first packet and those with lasting state are always kept. If any packet is irregular,
    /// all are.
    pub fn finish(self, wanted: &[bool]) -> Vec<Verdict> {
        let understood = self.inspector.codec().traits().prunes
            && self
                .packets
                .first()
                .is_some_and(|packet| packet.facts.entry != Entry::No)
            && self
                .packets
                .iter()
                .all(|packet| packet.facts.irregular.is_none());
        if !understood {
            return self.packets.iter().map(Packet::whole).collect();
        }
        let mut kept = vec![false; self.graph.nodes.len()];
        for (number, packet) in self.packets.iter().enumerate() {
            let pinned = number == 0 || packet.facts.carries_config;
            let wanted = wanted.get(number) == Some(&true);
            for id in packet.nodes.clone() {
                let node = &self.graph.nodes[id];
                kept[id] = pinned || node.pinned || (wanted && node.shows);
            }
        }
        self.graph.close(&mut kept);
        let verdict = |packet: &Packet| {
            packet.verdict(
                &self.graph.nodes[packet.nodes.clone()],
                &kept[packet.nodes.clone()],
            )
        };
        self.packets.iter().map(verdict).collect()
    }
}

impl Packet {
    fn whole(&self) -> Verdict {
        Verdict {
            keep: Keep::All,
            pictures: self.facts.pictures,
            shows_frame: matches!(self.facts.shows, Shows::Frame | Shows::Unknown),
        }
    }

    fn verdict(&self, nodes: &[Node], kept: &[bool]) -> Verdict {
        let pictures = || {
            nodes
                .iter()
                .zip(kept)
                .filter(|(node, _)| node.role != Role::Shared)
        };
        if pictures().all(|(_, &kept)| kept) {
            return self.whole();
        }
        let mut verdict = Verdict {
            keep: Keep::Nothing,
            pictures: 0,
            shows_frame: false,
        };
        if pictures().all(|(_, &kept)| !kept) {
            return verdict;
        }
        let mut parts: Vec<Range<usize>> = Vec::new();
        for (node, _) in nodes
            .iter()
            .zip(kept)
            .filter(|(n, kept)| **kept || n.role == Role::Shared)
        {
            verdict.pictures = verdict.pictures.saturating_add(node.pictures);
            verdict.shows_frame |= node.shows;
            match parts.last_mut() {
                Some(last) if last.end == node.bytes.start => last.end = node.bytes.end,
                _ => parts.push(node.bytes.clone()),
            }
        }
        Verdict {
            keep: Keep::Parts(parts),
            ..verdict
        }
    }
}
