//! From packets to pictures. Each codec's headers and traits are in `framepick-bitstream`.

mod feed;
pub(crate) mod shelf;

use std::sync::Arc;

pub(crate) use feed::{Feeder, Manner};
use framepick_bitstream::{Inspector, Shows};
use framepick_ffmpeg::{SideData, SideDataKind};

use crate::container::{Container, Fetcher, PacketList, PacketNo};
use crate::control::Control;
use crate::error::Result;

/// What a stream has told its decoder before the packet at which decoding begins. The default is
/// the start of the stream.
#[derive(Default)]
pub(crate) struct Start<'a> {
    pub packet: PacketNo,
    pub side_data: Vec<SideData>,
    pub preamble: &'a [u8],
}

impl<'a> Start<'a> {
    pub(crate) fn at(list: &PacketList, packet: PacketNo, preamble: &'a [u8]) -> Self {
        Self {
            packet,
            side_data: list.side_data_for(packet, true),
            preamble,
        }
    }

    /// A header reader in the stream's state here.
    pub(crate) fn inspector(&self, container: &Container) -> Inspector {
        let stream = &container.stream;
        let mut inspector = Inspector::new(container.codec, stream.extradata())
            .with_size(stream.width as u32, stream.height as u32);
        reconfigure(&mut inspector, &self.side_data);
        if !self.preamble.is_empty() {
            inspector.prime(self.preamble);
        }
        inspector
    }
}

/// Passes new extradata on to a header reader.
pub(crate) fn reconfigure(inspector: &mut Inspector, side_data: &[SideData]) {
    let is_extradata = |item: &&SideData| item.kind == SideDataKind::Extradata;
    for item in side_data.iter().filter(is_extradata) {
        inspector.reconfigure(&item.bytes);
    }
}

/// Whether a packet that is stored after an entry point is shown before it. Its picture needs the
/// group before, and so belongs to that.
pub(crate) fn leads(shows: Shows, order: i64, entry_order: i64) -> bool {
    shows == Shows::Frame && order < entry_order
}

/// Whether a decoder that begins at an earlier entry point has trouble with the packet `fault` too.
/// Then it is damage; otherwise the later entry point is false.
pub(crate) fn recurs(
    container: &Arc<Container>,
    earlier: Start,
    fault: PacketNo,
    fetcher: &mut Fetcher,
    control: &Control,
) -> Result<bool> {
    let packets = earlier.packet.until(fault.next());
    let (mut feeder, mut has_trouble) = (Feeder::new(container, earlier, Manner::Tolerant)?, false);
    for packet in packets {
        let fed = feeder.send(
            &fetcher.parcel(packet, fault.next(), control)?,
            None,
            control,
        )?;
        if packet == fault {
            has_trouble = fed.is_faulty | feeder.drain()?;
        }
        while let Some((source, picture)) = feeder.receive()? {
            has_trouble |= source == fault && picture.is_damaged();
        }
    }
    Ok(has_trouble)
}
