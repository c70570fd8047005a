//! VC-1's headers. Its decoder needs them beforehand, and some containers have them only in band.

use framepick_ffmpeg::Stream;

use super::Demux;
use super::demux::SEARCH_BYTES;
use crate::error::Result;

const SEQUENCE: u8 = 0x0f;
const ENTRY_POINT: u8 = 0x0e;

pub(super) fn lacks_headers(stream: &Stream) -> bool {
    stream.codec == "vc1" && stream.extradata().is_empty()
}

/// The first sequence header and the entry point header after it.
pub(super) fn find_headers(demux: &mut Demux) -> Result<Option<Vec<u8>>> {
    while let Some((packet, _)) = demux.next()? {
        if let Some(headers) = headers_in(packet.data()) {
            return Ok(Some(headers.to_vec()));
        }
        if demux.demuxer.position() > SEARCH_BYTES {
            break;
        }
    }
    Ok(None)
}

fn headers_in(packet: &[u8]) -> Option<&[u8]> {
    let mut units = packet
        .windows(4)
        .enumerate()
        .filter_map(|(at, code)| match code {
            &[0, 0, 1, kind] => Some((at, kind)),
            _ => None,
        });
    let (start, _) = units.find(|&(_, kind)| kind == SEQUENCE)?;
    units.find(|&(_, kind)| kind == ENTRY_POINT)?;
    Some(&packet[start..units.next().map_or(packet.len(), |(at, _)| at)])
}
