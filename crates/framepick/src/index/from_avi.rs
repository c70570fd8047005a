//! An index from an AVI's own, for codecs in which every chunk is a whole picture.

use std::sync::Arc;

use framepick_bitstream::Codec;

use super::from_tables::{Refusal, Rows, from_rows};
use super::table::Table;
use crate::container::avi::CHUNK_HEADER;
use crate::container::{Container, Demux, PacketNo};
use crate::control::Control;

pub(super) fn from_avi(
    container: &Arc<Container>,
    demux: &mut Demux,
    control: &Control,
) -> Result<Table, Refusal> {
    let mut rows = Rows::default();
    // Some writers flag no frame at all.
    let are_all_keys = matches!(container.codec, Codec::IntraOnly | Codec::Mjpeg);
    let table = demux.demuxer.table(container.stream.number);
    container.limits.check_packets(table.len() as u64)?;
    for entry in table {
        let position = entry.position as u64 + CHUNK_HEADER;
        rows.push(
            position,
            entry.size,
            entry.time,
            entry.claims_key || are_all_keys,
            false,
        );
    }
    // The header's palette comes with it.
    let (first, _) = demux.next()?.ok_or("the first sample cannot be read")?;
    rows.side_data = first
        .side_data()
        .into_iter()
        .map(|item| (PacketNo(0), item))
        .collect();
    rows.last_duration = first.duration();
    from_rows(container, rows, control)
}
