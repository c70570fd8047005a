//! Decodes the wanted frames, checks them against the index, and falls back when in doubt.

mod approximate;
mod drive;
mod ladder;
mod prune;
mod run;
mod walk;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use arc_swap::ArcSwap;
pub(crate) use drive::{Ahead, Stepper, decode_all};
use framepick_ffmpeg::{Allocator, Picture};
pub(crate) use ladder::Ladder;
pub(crate) use prune::forecast;

use crate::codec::shelf;
use crate::container::{Container, Fetcher, PacketNo};
use crate::error::Error;
use crate::fallback::Fallback;
use crate::index::{Layout, Map, Table};

/// A wanted frame's picture.
#[derive(Clone)]
pub(crate) struct Shown {
    pub frame: usize,
    pub picture: Picture,
    pub damaged: bool,
    /// Its true time, where the index only has an estimate.
    pub ticks: Option<i64>,
}

/// Why decoding stopped.
pub(crate) enum Stop {
    /// No other way would do better.
    Failed(Error),
    /// This way cannot be sure of its pictures. The ladder takes it from there.
    Doubt(Fallback),
    /// These frames turned out to have no picture.
    Lost(Vec<usize>),
    /// The stream is not as the index says, at or near this packet.
    WrongIndex(&'static str, PacketNo),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// A stream with one index of it.
#[derive(Clone)]
pub(crate) struct Engine {
    pub container: Arc<Container>,
    pub table: Arc<Table>,
    pub route: Route,
    /// Packets whose groups were decoded because an earlier index proved wrong there.
    suspects: Vec<PacketNo>,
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
    pub map: Arc<Map>,
    /// Frames that reads have found to have no picture, beside those that the index knows.
    lost: Arc<ArcSwap<BTreeSet<usize>>>,
    setup: Arc<str>,
    /// Serves all fast decoders, which then end with their work. Without it each has its own.
    allocator: Option<Arc<Allocator>>,
}

impl Engine {
    pub(crate) fn new(container: Arc<Container>, table: Arc<Table>) -> Self {
        let route = match &table.layout {
            Layout::Estimated { .. } => Route::ByTime,
            Layout::Mapped(map) => Route::ByPacket(Arc::new(Packets {
                container: container.clone(),
                table: table.clone(),
                map: map.clone(),
                lost: Arc::default(),
                setup: shelf::setup_of(&container),
                allocator: None,
            })),
        };
        Self {
            container,
            table,
            route,
            suspects: Vec::new(),
        }
    }

    /// For work that counts frames, which an estimate cannot vouch for.
    pub(crate) fn packets(&self) -> Result<&Arc<Packets>, Stop> {
        match &self.route {
            Route::ByPacket(packets) => Ok(packets),
            Route::ByTime => Err(Stop::WrongIndex(
                "a serial decode needs true frame numbers",
                PacketNo(0),
            )),
        }
    }

    /// How many frames reads have found to be lost.
    pub(crate) fn losses(&self) -> usize {
        self.packets()
            .map_or(0, |packets| packets.lost.load().len())
    }

    /// Whether a frame is known to have no picture.
    pub(crate) fn is_lost(&self, frame: usize) -> bool {
        self.packets().is_ok_and(|packets| packets.is_lost(frame))
    }
}

impl Packets {
    pub(crate) fn fetcher(&self) -> Fetcher {
        Fetcher::new(&self.container, &self.map.packets)
    }

    fn is_lost(&self, frame: usize) -> bool {
        self.map.is_lost(frame) || self.lost.load().contains(&frame)
    }

    /// Whether the index shows damage from these packets on, in their groups. Without reordering,
    /// a packet may well be meant to give no frame.
    fn is_known_damaged(&self, packets: Range<PacketNo>) -> bool {
        let is_damage = |&packet: &PacketNo| {
            self.container.codec.traits().reorders || self.map.frames_of(packet).next().is_some()
        };
        self.map.barren_near(packets).iter().any(is_damage)
    }

    /// A twin whose decoders recycle one another's pictures. They share a lock for it, so the twin
    /// must not be used across a fork.
    fn with_shared_memory(&self) -> Arc<Self> {
        Arc::new(Self {
            allocator: Some(Arc::default()),
            ..self.clone()
        })
    }
}
