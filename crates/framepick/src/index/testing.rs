//! Made-up indexes for testing the pure stages.

use std::sync::Arc;

use super::description::Description;
use super::kind::IndexKind;
use super::map::{EntryPoint, Map};
use super::table::{Layout, Table};
use super::timeline::Timeline;
use crate::container::{Access, PacketList, PacketNo, PacketRecord};

/// `count` frames at 10 a second, stored as shown, with an entry point every `group` frames.
pub(crate) fn map(count: u32, group: u32) -> Map {
    let record = |at| PacketRecord {
        position: u64::from(at) * 1000,
        size: 1000,
        claims_key: at % group == 0,
        hidden: false,
        second_field: false,
    };
    let entry = |frame| EntryPoint {
        packet: PacketNo(frame),
        frame,
        preamble: 0,
    };
    let packets = PacketList::new(Access::Direct, (0..count).map(record).collect());
    Map {
        frames: (0..count).map(PacketNo).collect(),
        entries: (0..count).step_by(group as usize).map(entry).collect(),
        preambles: vec![Vec::new()],
        starts_cleanly: true,
        ..Map::new(IndexKind::Scanned, Arc::new(packets))
    }
}

pub(crate) fn table(map: Map) -> Table {
    Table {
        stream: 0,
        description: Description {
            codec: "h264".into(),
            width: 1280,
            height: 720,
            pixel_format: "yuv420p".into(),
            color: Default::default(),
            pixel_aspect: None,
            frame_rate: None,
            display_matrix: None,
        },
        timeline: Timeline::evenly(map.frames.len(), (1, 10)),
        layout: Layout::Mapped(map.checked().unwrap()),
        is_truncated: false,
    }
}
