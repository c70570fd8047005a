//! Decodes the wanted frames, checks them against the index, and falls back when in doubt.
//!
//! The ladder, from fast to sure:
//!
//! 1. `fast`: a pruned run from the nearest entry point, drained after its last packet.
//! 2. `walk`: one thread with nothing skipped, from the entry point, an earlier one or the start.
//! 3. [`Engine::improved`]: a scan in place of tables, then decoding in place of headers.

mod ahead;
mod approximate;
mod backlog;
mod batch;
mod fast;
mod prune;
mod stepper;
mod team;
mod walk;

use std::sync::Arc;

pub(crate) use ahead::Ahead;
pub(crate) use batch::decode_all;
pub(crate) use fast::note_doubt;
use framepick_bitstream::Inspector;
use framepick_ffmpeg::{Allocator, Decoder, Picture};
pub(crate) use prune::Pruned;
pub(crate) use stepper::Stepper;
pub(crate) use walk::Walker;

use crate::container::{Container, Fetcher, PacketNo};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::index::{Distrust, IndexKind, Table, by_scanning, inspector_at};
use crate::threads::{Pool, ThreadCap};

/// Each suspect costs a scan. A file with more is decoded whole, once.
const MOST_SUSPECTS: usize = 3;
const MOST_IDLE_DECODERS: usize = 64;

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
    /// This way cannot be sure of its pictures.
    Doubt(String),
    /// The stream is not as the index says, at or near this packet.
    WrongIndex(&'static str, PacketNo),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// A picture that the index has no place for.
struct Unexpected;

/// A stream with one index of it.
pub(crate) struct Engine {
    pub container: Arc<Container>,
    pub table: Arc<Table>,
    /// Packets whose groups were decoded because an earlier index proved wrong there.
    suspects: Vec<PacketNo>,
    /// Single-threaded, so they survive a fork. Each comes with the preamble that it has seen.
    idle_decoders: Pool<(u32, Decoder)>,
    /// Serves all fast decoders. Without it each has its own.
    allocator: Option<Arc<Allocator>>,
}

impl Engine {
    pub(crate) fn new(container: Arc<Container>, table: Arc<Table>) -> Self {
        Self {
            container,
            table,
            suspects: Vec::new(),
            idle_decoders: Pool::new(),
            allocator: None,
        }
    }

    /// A twin whose decoders recycle one another's pictures. They share a lock for it, so the twin
    /// must not be used across a fork.
    fn with_shared_memory(&self) -> Self {
        Self {
            allocator: Some(Arc::default()),
            ..Self::new(self.container.clone(), self.table.clone())
        }
    }

    /// The same stream with a surer index, or `None` if there is none.
    pub(crate) fn improved(
        &self,
        suspect: PacketNo,
        threads: ThreadCap,
        control: &Control,
    ) -> Result<Option<Self>> {
        let mut suspects = self.suspects.clone();
        match self.table.kind {
            IndexKind::Decoded => return Ok(None),
            IndexKind::Scanned => suspects.push(suspect),
            IndexKind::Tables | IndexKind::Estimated => {}
        }
        let distrust = if suspects.len() > MOST_SUSPECTS {
            Distrust::Everything
        } else {
            Distrust::GroupsOf(&suspects)
        };
        let table = by_scanning(
            &self.container,
            self.container.demux(control)?,
            distrust,
            threads,
            control,
        )?;
        Ok(Some(Self {
            suspects,
            ..Self::new(self.container.clone(), Arc::new(table))
        }))
    }

    pub(crate) fn is_estimated(&self) -> bool {
        self.table.kind == IndexKind::Estimated
    }

    pub(crate) fn fetcher(&self) -> Fetcher {
        Fetcher::new(&self.container, &self.table.packets)
    }

    /// A header reader for a fast run from this entry point, or why there can be none.
    pub(crate) fn fast_start(&self, entry: usize) -> Result<Inspector, String> {
        let inspector = inspector_at(&self.container, &self.table, entry).ok_or_else(|| {
            format!(
                "the entry points of {} are not proved",
                self.container.stream.codec
            )
        })?;
        if entry == 0 && !self.table.starts_cleanly {
            return Err("the stream does not start at an entry point".into());
        }
        Ok(inspector)
    }

    fn fast_decoder(&self, entry: usize, threads: usize) -> Result<Decoder> {
        let preamble = self.table.entries[entry].preamble;
        let idle = (threads == 1)
            .then(|| self.idle_decoders.take(|(seen, _)| *seen == preamble))
            .flatten();
        idle.map_or_else(
            || {
                self.container
                    .strict_decoder(threads, self.allocator.clone())
            },
            |(_, decoder)| Ok(decoder),
        )
    }

    /// Keeps a single-threaded decoder, unless its run changed state that a reset leaves in place.
    fn retire(&self, mut decoder: Decoder, entry: usize, preamble_now: &[u8]) {
        if self.table.packets.side_data.is_empty() && preamble_now == self.table.preamble(entry) {
            decoder.reset();
            self.idle_decoders.put(
                (self.table.entries[entry].preamble, decoder),
                MOST_IDLE_DECODERS,
            );
        }
    }

    /// The frame that a picture from `packet` is, given that those before `expected` have been seen. `None` for a
    /// picture that is hidden, or that leads the entry point at which decoding began.
    fn identify(
        &self,
        packet: PacketNo,
        entry: usize,
        expected: usize,
    ) -> Result<Option<usize>, Unexpected> {
        let first_exact = self.table.entries[entry].frame as usize;
        match self
            .table
            .frames_of(packet)
            .find(|&frame| frame >= expected)
        {
            Some(frame) => Ok(Some(frame)),
            None if self.table.packets.records[packet.at()].hidden => Ok(None),
            None if self
                .table
                .frames_of(packet)
                .next()
                .is_some_and(|frame| frame < first_exact) =>
            {
                Ok(None)
            }
            None => Err(Unexpected),
        }
    }
}
