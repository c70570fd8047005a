//! What a decoder must know to begin in the middle of a stream.

use framepick_bitstream::{Inspector, Shows};
use framepick_ffmpeg::{SideData, SideDataKind};

use crate::container::{Container, PacketList, PacketNo};

/// What a stream has told its decoder before the packet at which decoding begins. The default is
/// the start of the stream.
#[derive(Clone, Default)]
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
