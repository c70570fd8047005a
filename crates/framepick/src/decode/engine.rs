//! A stream with its index, and what reads have learned about it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};
use framepick_bitstream::Codec;
use framepick_ffmpeg::Allocator;

use crate::codec::idle;
use crate::container::{Container, Fetcher, PacketNo};
use crate::control::Control;
use crate::error::Result;
use crate::index::{Map, Table, read_headers};

/// A stream with one index of it.
#[derive(Clone)]
pub(crate) struct Engine {
    pub container: Arc<Container>,
    pub table: Arc<Table>,
    pub route: Route,
}

/// How frames are found.
#[derive(Clone)]
pub(crate) enum Route {
    ByPacket(Arc<Packets>),
    /// By the demuxer's own seeking, since the index is an estimate.
    ByTime,
}

/// A stream whose frames are mapped to its packets.
#[derive(Clone)]
pub(crate) struct Packets {
    pub container: Arc<Container>,
    pub table: Arc<Table>,
    /// The table's own, or one with the same frames and better entry points.
    pub map: Arc<Map>,
    /// Frames that reads have found to have no picture, beside those that the index knows.
    pub(super) lost: Arc<ArcSwap<BTreeSet<usize>>>,
    /// Whether the last packet is torn, once a read has tested it.
    pub(super) ends_torn: Arc<ArcSwapOption<bool>>,
    pub(super) setup: Arc<str>,
    /// Serves all fast decoders, which then end with their work. Without it each has its own.
    pub(super) allocator: Option<Arc<Allocator>>,
}

impl Engine {
    pub(crate) fn new(container: Arc<Container>, table: Arc<Table>) -> Self {
        let map = table.map().cloned();
        Self::with_map(container, table, map)
    }

    fn with_map(container: Arc<Container>, table: Arc<Table>, map: Option<Arc<Map>>) -> Self {
        let route = map.map_or(Route::ByTime, |map| {
            Route::ByPacket(Arc::new(Packets {
                container: container.clone(),
                table: table.clone(),
                map,
                lost: Arc::default(),
                ends_torn: Arc::default(),
                setup: idle::setup_of(&container),
                allocator: None,
            }))
        });
        Self {
            container,
            table,
            route,
        }
    }

    /// The same table, with the entry points and preambles that all the packets' headers give.
    pub(crate) fn with_headers_read(&self, control: &Control) -> Result<Self> {
        let read = |stream: &Arc<Packets>| read_headers(&self.container, &stream.map, control);
        let map = self.packets().map(read).transpose()?.map(Arc::new);
        Ok(Self::with_map(
            self.container.clone(),
            self.table.clone(),
            map,
        ))
    }

    /// `None` for an estimate.
    pub(crate) fn packets(&self) -> Option<&Arc<Packets>> {
        match &self.route {
            Route::ByPacket(packets) => Some(packets),
            Route::ByTime => None,
        }
    }

    /// How many frames reads have found to be lost.
    pub(crate) fn losses(&self) -> usize {
        self.packets()
            .map_or(0, |packets| packets.lost.load().len())
    }

    /// Whether a frame is known to have no picture.
    pub(crate) fn is_lost(&self, frame: usize) -> bool {
        self.packets().is_some_and(|packets| packets.is_lost(frame))
    }
}

impl Packets {
    pub(crate) fn fetcher(&self) -> Fetcher {
        Fetcher::new(&self.container, &self.map.packets)
    }

    pub(super) fn is_lost(&self, frame: usize) -> bool {
        self.map.is_lost(frame) || self.lost.load().contains(&frame)
    }

    /// Whether the index shows damage from these packets on, in their groups. Without reordering,
    /// a packet may well be meant to give no frame.
    pub(super) fn is_known_damaged(&self, packets: Range<PacketNo>) -> bool {
        let is_damage = |&packet: &PacketNo| {
            self.container.codec.traits().reorders || self.map.frames_of(packet).next().is_some()
        };
        self.map.pictureless_near(packets).iter().any(is_damage)
    }

    /// Whether a keyframe may depend on headers that came in an earlier group.
    pub(super) fn has_parameter_sets(&self) -> bool {
        matches!(
            self.container.codec,
            Codec::H264 | Codec::Hevc | Codec::Mpeg4
        )
    }

    /// A twin whose decoders recycle one another's pictures. They share a lock for it, so the twin
    /// must not be used across a fork.
    pub(super) fn with_shared_memory(&self) -> Arc<Self> {
        Arc::new(Self {
            allocator: Some(Arc::default()),
            ..self.clone()
        })
    }
}
