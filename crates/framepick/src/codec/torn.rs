//! Tells whether a stream's last packet was written only in part, where no header can.
//!
//! Some decoders read past the end of a packet without a word, but their picture then depends on
//! what they find there.

use std::sync::Arc;

use framepick_bitstream::Pruner;
use framepick_ffmpeg::Plane;

use super::feed::{DecoderMode, Feeder};
use super::start::Start;
use crate::container::{Container, Fetcher, PacketList, PacketNo};
use crate::control::Control;
use crate::error::Result;

/// Holds no start code and no marker.
const FILLER: [u8; 64] = [0x5a; 64];

/// The last packet of a stream, and where decoding must begin to reach it.
pub(crate) struct LastPacket<'a> {
    pub container: &'a Arc<Container>,
    pub list: &'a Arc<PacketList>,
    pub start: Start<'a>,
}

impl LastPacket<'_> {
    /// `None` if it is damaged as it stands.
    pub(crate) fn picture(&self, control: &Control) -> Result<Option<Vec<Plane>>> {
        self.decode(&[], control)
    }

    /// Whether other bytes after the packet would change its `picture`.
    pub(crate) fn is_overread(&self, picture: &[Plane], control: &Control) -> Result<bool> {
        Ok(self.decode(&FILLER, control)?.as_deref() != Some(picture))
    }

    fn decode(&self, filler: &[u8], control: &Control) -> Result<Option<Vec<Plane>>> {
        let (container, first, end) = (self.container, self.start.packet, self.list.end());
        let last = PacketNo(end.0 - 1);
        let own = PacketNo(last.0 - u32::from(self.list.records[last.at()].second_field));
        let mut fetcher = Fetcher::new(container, self.list);
        fetcher.restart(true);
        let mut pruner = Pruner::new(self.start.inspector(container));
        for packet in first.until(end) {
            control.check()?;
            pruner.push(fetcher.get(packet, end, control)?);
        }
        let wanted = Vec::from_iter(first.until(end).map(|packet| packet >= own));
        let mut feeder = Feeder::new(container, self.start.clone(), DecoderMode::Tolerant)?;
        for (packet, verdict) in first.until(last).zip(pruner.finish(&wanted)) {
            let input = fetcher.input(packet, end, control)?;
            feeder.send(&input, Some(&verdict), control)?;
            while feeder.receive()?.is_some() {}
        }
        let mut input = fetcher.input(last, end, control)?;
        input.data.to_mut().extend_from_slice(filler);
        let is_faulty = feeder.send(&input, None, control)?.is_faulty | feeder.drain()?;
        while let Some((packet, picture)) = feeder.receive()? {
            if packet == own && !(is_faulty && filler.is_empty()) {
                return Ok(Some(picture.copy_planes()?));
            }
        }
        Ok(None)
    }
}
