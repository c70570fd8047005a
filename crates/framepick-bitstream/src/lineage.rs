//! Follows damage from the pictures that have it to those that are predicted from them.

use std::collections::HashSet;
use std::ops::Range;

use crate::graph::{Graph, NodeId, Role};
use crate::{Facts, Inspector};

/// Reads consecutive packets as they are decoded. A frame is spoiled just if a
/// [`Pruner`](crate::Pruner) could not leave the damage out on its way to it.
#[derive(Debug)]
pub struct Lineage {
    inspector: Inspector,
    /// Holds the latest packet alone.
    graph: Graph,
    is_understood: bool,
    spoiled: HashSet<NodeId>,
    /// Those among them that the decoder refused.
    failed: HashSet<NodeId>,
    /// A picture is spoiled that chained pictures need.
    is_chain_spoiled: bool,
    /// Damage has met a packet whose references are unknown.
    is_all_spoiled: bool,
}

impl Lineage {
    /// For the packets that `inspector` is about to see.
    pub fn new(inspector: Inspector) -> Self {
        Self {
            inspector,
            graph: Graph::recording(),
            is_understood: true,
            spoiled: HashSet::new(),
            failed: HashSet::new(),
            is_chain_spoiled: false,
            is_all_spoiled: false,
        }
    }

    /// The inspector, after the packets pushed so far.
    pub fn inspector(&mut self) -> &mut Inspector {
        &mut self.inspector
    }

    /// Inspects the next packet.
    pub fn push(&mut self, packet: &[u8]) -> Facts {
        self.graph.forget();
        let facts = self.inspector.inspect_into(packet, &mut self.graph);
        self.is_understood = facts.irregular.is_none() && self.pictures().next().is_some();
        facts
    }

    /// The latest packet, of `len` bytes, cut so that no piece holds two pictures. A decoder that
    /// is given them one by one drops no intact picture along with a damaged one.
    pub fn pieces(&self, len: usize) -> Vec<Range<usize>> {
        // In place of a picture that it refused, dav1d shows the one that was in its slot before.
        // If that is a keyframe, it then replaces all the intact references.
        let shows_refused = |id| {
            self.graph.node(id).pictures == 0
                && self.graph.needs(id).any(|id| self.failed.contains(&id))
        };
        if self.is_understood && self.pictures().all(shows_refused) {
            return std::iter::once(0..0).collect();
        }
        let starts = self.pictures().skip(1).filter(|_| self.is_understood);
        let cuts = starts.map(|id| self.graph.node(id).bytes.start);
        let edges: Vec<_> = [0].into_iter().chain(cuts).chain([len]).collect();
        edges.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// Takes in which of the latest packet's pieces failed. Returns whether its frame is spoiled.
    pub fn settle(&mut self, failed: &[bool]) -> bool {
        if self.spoiled.is_empty() && !failed.contains(&true) {
            return self.is_all_spoiled;
        }
        self.is_all_spoiled |= !self.is_understood;
        let mut is_spoiled = self.is_all_spoiled;
        for (id, &failed) in self.pictures().zip(failed).collect::<Vec<_>>() {
            let node = self.graph.node(id);
            let inherits = (node.role != Role::Listed && self.is_chain_spoiled)
                || self.graph.needs(id).any(|id| self.spoiled.contains(&id));
            if failed || inherits {
                self.spoiled.insert(id);
                self.failed.extend(failed.then_some(id));
                self.is_chain_spoiled |= node.role != Role::Disposable;
                is_spoiled |= node.shows;
            }
        }
        is_spoiled
    }

    /// Takes the next packet to need nothing before it.
    pub fn forgive(&mut self) {
        self.spoiled.clear();
        (self.is_chain_spoiled, self.is_all_spoiled) = (false, false);
    }

    fn pictures(&self) -> impl Iterator<Item = NodeId> {
        let is_picture = |&id: &NodeId| self.graph.node(id).role != Role::Shared;
        self.graph.ids().filter(is_picture)
    }
}
