//! Which pictures need which, in terms that every codec shares.

use std::ops::Range;

/// A node's place in storage order.
pub(crate) type NodeId = usize;

/// How a node relates to the nodes before and after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Needs only the nodes that it lists.
    Listed,
    /// Needs every earlier node that is not [`Role::Disposable`].
    Chained,
    /// Like [`Role::Chained`], and no other node needs it.
    Disposable,
    /// Not a picture: bytes that go wherever a picture of their packet goes.
    Shared,
}

/// A picture, or another part of a packet that can be kept or left out.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub role: Role,
    /// Where it lies in its packet.
    pub bytes: Range<usize>,
    pub pictures: u8,
    pub shows: bool,
    /// Kept whether or not anything needs it.
    pub pinned: bool,
}

impl Node {
    /// A whole packet that holds one picture and shows it.
    pub fn frame(role: Role, packet: &[u8]) -> Self {
        Self {
            role,
            bytes: 0..packet.len(),
            pictures: 1,
            shows: true,
            pinned: false,
        }
    }
}

/// The nodes of consecutive packets.
#[derive(Debug)]
pub(crate) struct Graph {
    recording: bool,
    /// The id of the first node still held.
    first: NodeId,
    pub nodes: Vec<Node>,
    /// A node and an earlier one that it needs, sorted by the former.
    edges: Vec<(NodeId, NodeId)>,
}

impl Graph {
    pub fn recording() -> Self {
        Self {
            recording: true,
            ..Self::ignoring()
        }
    }

    /// A graph that drops what is added to it, for scans that do not prune.
    pub fn ignoring() -> Self {
        Self {
            recording: false,
            first: 0,
            nodes: Vec::new(),
            edges: Vec::new(),
        }
    }

    pub fn add(&mut self, node: Node, needs: impl IntoIterator<Item = NodeId>) -> NodeId {
        let id = self.ids().end;
        if self.recording {
            self.nodes.push(node);
            self.edges
                .extend(needs.into_iter().map(|needed| (id, needed)));
        }
        id
    }

    /// Drops the nodes so far. Later ones can still name them.
    pub fn forget(&mut self) {
        self.first = self.ids().end;
        self.nodes.clear();
        self.edges.clear();
    }

    pub fn ids(&self) -> Range<NodeId> {
        self.first..self.first + self.nodes.len()
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id - self.first]
    }

    /// The nodes that one lists.
    pub fn needs(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let edges = &self.edges[self.edges.partition_point(|edge| edge.0 < id)..];
        let own = edges.iter().take_while(move |edge| edge.0 == id);
        own.map(|edge| edge.1)
    }

    /// Lets a node reach further into its packet.
    pub fn extend(&mut self, id: NodeId, end: usize) {
        if let Some(node) = self.nodes.get_mut(id - self.first) {
            node.bytes.end = end;
        }
    }

    /// Adds to `kept`, which has a flag for each node, all that the kept nodes need.
    pub fn close(&self, kept: &mut [bool]) {
        let mut edges = self.edges.iter().rev().peekable();
        let mut chained = false;
        for (id, node) in self.nodes.iter().enumerate().rev() {
            kept[id] |= chained && node.role != Role::Disposable;
            chained |= kept[id] && matches!(node.role, Role::Chained | Role::Disposable);
            while let Some(&(_, needed)) = edges.next_if(|edge| edge.0 == id) {
                kept[needed] |= kept[id];
            }
        }
    }
}
