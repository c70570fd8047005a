//! Takes up reading at a packet that is indexed already, in a file that has grown since.

use super::avi::CHUNK_HEADER;
use super::bisect::CLUSTER_ID;
use super::mp4::{Extent, Movie, is_fragment};
use super::relocate::Relocator;
use super::{Container, Demux, PacketList, PacketNo};
use crate::control::Control;
use crate::error::Result;

const SEARCH_STEP: u64 = 16 << 10;
const MARK_BYTES: usize = 16;
/// Containers put at most this much header between a packet's position and its bytes.
pub(crate) const LONGEST_HEADER: u8 = 64;

impl Container {
    /// A demuxer that gives `packet` next, which is not the first. `None` if it is not found.
    pub(crate) fn demux_from(
        &self,
        list: &PacketList,
        packet: PacketNo,
        control: &Control,
    ) -> Result<Option<Demux>> {
        if self.can_enter_anywhere() {
            return Relocator::past(self, list, PacketNo(packet.0 - 1), control).map(Some);
        }
        let record = list.records[packet.at()];
        let Some(position) = record.known_position() else {
            return Ok(None);
        };
        let Some(mut demux) = self.enter_before(position, control)? else {
            return Ok(None);
        };
        while let Some((found, _)) = demux.next()? {
            match found.position().and_then(|own| position.checked_sub(own)) {
                None => break,
                Some(header)
                    if header <= LONGEST_HEADER.into()
                        && found.data().len() == record.size as usize =>
                {
                    demux.put_back();
                    return Ok(Some(demux));
                }
                Some(_) => {}
            }
        }
        Ok(None)
    }

    /// At the last place before a packet's bytes where this format's demuxer can begin.
    fn enter_before(&self, position: u64, control: &Control) -> Result<Option<Demux>> {
        let offset = match self.format {
            "mov" => {
                let Some(fragment) = self.find_before(position, is_fragment, control)? else {
                    return Ok(None);
                };
                let movie =
                    Movie::read(&*self.bytes, Extent::From(fragment), self.limits, control)?;
                return self.demux_movie(Some(movie.into()), control).map(Some);
            }
            // A new demuxer has read the first cluster's ID, and expects what follows it.
            "matroska" => self
                .find_before(position, |mark| mark.starts_with(&CLUSTER_ID), control)?
                .map(|cluster| cluster + CLUSTER_ID.len() as u64),
            "avi" => position.checked_sub(CHUNK_HEADER),
            "ivf" => position.checked_sub(12),
            "yuv4mpegpipe" => position.checked_sub("FRAME\n".len() as u64),
            // Right for raw streams. Where it is not, the packet is not found.
            _ => Some(position),
        };
        let (mut demux, Some(offset)) = (self.demux(control)?, offset) else {
            return Ok(None);
        };
        Ok(demux.seek_to_byte(offset)?.then_some(demux))
    }

    fn find_before(
        &self,
        mut end: u64,
        is_mark: fn(&[u8]) -> bool,
        control: &Control,
    ) -> Result<Option<u64>> {
        let mut window = Vec::new();
        while end > 0 {
            control.check()?;
            let start = end.saturating_sub(SEARCH_STEP);
            let stop = (end + MARK_BYTES as u64 - 1).min(self.bytes.len());
            window.resize((stop - start) as usize, 0);
            self.bytes.read_at(start, &mut window, control)?;
            if let Some(at) = window.windows(MARK_BYTES).rposition(is_mark) {
                return Ok(Some(start + at as u64));
            }
            end = start;
        }
        Ok(None)
    }
}
