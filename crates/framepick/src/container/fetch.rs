//! Reads indexed packets again, by number.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::relocate::Relocator;
use super::{Access, Container, DecoderInput, PacketList, PacketNo, alpha};
use crate::control::Control;
use crate::error::Result;

/// Pruning reads a run's headers before it is decoded. Runs up to this size are fetched only once.
const KEPT_BYTES: usize = 16 << 20;

struct Chunk {
    first: PacketNo,
    packets: Vec<Range<usize>>,
    data: Vec<u8>,
}

impl Chunk {
    fn span(&self, packet: PacketNo) -> Option<Range<usize>> {
        self.packets
            .get(packet.at().checked_sub(self.first.at())?)
            .cloned()
    }
}

pub(crate) struct Fetcher {
    container: Arc<Container>,
    list: Arc<PacketList>,
    relocator: Relocator,
    /// Makes FFmpeg deliver every packet, so that a serial decode does not rest on positions.
    pub always_demux: bool,
    keep: bool,
    chunks: VecDeque<Chunk>,
}

impl Fetcher {
    pub(crate) fn new(container: &Arc<Container>, list: &Arc<PacketList>) -> Self {
        Self {
            container: container.clone(),
            list: list.clone(),
            relocator: Relocator::default(),
            always_demux: false,
            keep: false,
            chunks: VecDeque::new(),
        }
    }

    /// [`get`](Self::get), for a decoder.
    pub(crate) fn input(
        &mut self,
        packet: PacketNo,
        horizon: PacketNo,
        control: &Control,
    ) -> Result<DecoderInput<'_>> {
        let record = self.list.records[packet.at()];
        let alpha = match self.container.stream.has_alpha && self.list.access == Access::Direct {
            true => alpha::read_after(
                &*self.container.bytes,
                record.position + u64::from(record.size),
                control,
            )?,
            false => Vec::new(),
        };
        Ok(DecoderInput {
            number: packet,
            claims_key: record.claims_key,
            side_data: self.list.side_data_for(packet, false),
            alpha,
            data: self.get(packet, horizon, control)?.into(),
        })
    }

    /// The bytes of `packet`. The packets up to `horizon` are likely to be asked for next.
    pub(crate) fn get(
        &mut self,
        packet: PacketNo,
        horizon: PacketNo,
        control: &Control,
    ) -> Result<&[u8]> {
        let held = self
            .chunks
            .iter()
            .rposition(|chunk| chunk.span(packet).is_some());
        let at = match held {
            Some(at) => at,
            None => {
                let chunk = self.load(packet..horizon.min(self.list.end()), control)?;
                self.chunks.push_back(chunk);
                self.chunks.len() - 1
            }
        };
        let chunk = &self.chunks[at];
        Ok(&chunk.data[chunk.span(packet).unwrap_or_default()])
    }

    /// Drops what is held, and returns a buffer to use again.
    fn make_room(&mut self) -> Vec<u8> {
        let budget = if self.keep { KEPT_BYTES } else { 0 };
        let mut spare = Vec::new();
        while self.chunks.len() > 256
            || self
                .chunks
                .iter()
                .map(|chunk| chunk.data.capacity())
                .sum::<usize>()
                > budget
        {
            spare = self.chunks.pop_front().map_or(spare, |chunk| chunk.data);
        }
        spare
    }

    /// Drops what is held. `keep` says whether the next packets will be asked for a second time.
    pub(crate) fn restart(&mut self, keep: bool) {
        self.keep = keep;
        self.chunks.clear();
    }

    fn load(&mut self, wanted: Range<PacketNo>, control: &Control) -> Result<Chunk> {
        let first = wanted.start;
        let (stop, bytes) = self.list.first_chunk(wanted);
        let mut chunk = Chunk {
            first,
            packets: Vec::new(),
            data: self.make_room(),
        };
        if self.list.access == Access::Direct && !self.always_demux {
            chunk.data.resize((bytes.end - bytes.start) as usize, 0);
            self.container
                .bytes
                .read_at(bytes.start, &mut chunk.data, control)?;
            chunk.packets.extend(
                self.list.records[first.at()..stop.at()]
                    .iter()
                    .map(|record| {
                        let start = (record.position - bytes.start) as usize;
                        start..start + record.size as usize
                    }),
            );
        } else {
            chunk.data.clear();
            for packet in first.until(stop) {
                let start = chunk.data.len();
                self.relocator.append(
                    &self.container,
                    &self.list,
                    packet,
                    &mut chunk.data,
                    control,
                )?;
                chunk.packets.push(start..chunk.data.len());
            }
        }
        Ok(chunk)
    }
}
