//! Finds an indexed packet again with a demuxer.
//!
//! Seeks land late, and the first packets after one may be cut short. So this enters the file
//! early, waits for a packet that it knows by position and size, and counts on from there.

use super::packets::LEAD_INS;
use super::{Access, Container, Demux, PacketList, PacketNo, PacketRecord};
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};

/// Reading on through this many packets costs about as much as a seek.
const NEAR_PACKETS: u32 = 16;
/// After a seek, their demuxers would go on with the page that they were in, so a new one seeks.
const PAGED_FORMATS: [&str; 2] = ["asf", "ogg"];

#[derive(Default)]
pub(super) struct Relocator {
    /// A demuxer, and the number of the packet that it gives next.
    open: Option<(Demux, PacketNo)>,
}

impl Container {
    /// Whether a demuxer can find its way from the position of any packet.
    pub(crate) fn can_enter_anywhere(&self) -> bool {
        self.scatters_packets() || PAGED_FORMATS.contains(&self.format)
    }
}

impl Relocator {
    /// A demuxer that has just given `packet`.
    pub(super) fn past(
        container: &Container,
        list: &PacketList,
        packet: PacketNo,
        control: &Control,
    ) -> Result<Demux> {
        Self::default().find(container, list, packet, &mut Vec::new(), control)
    }

    pub(super) fn append(
        &mut self,
        container: &Container,
        list: &PacketList,
        packet: PacketNo,
        into: &mut Vec<u8>,
        control: &Control,
    ) -> Result<()> {
        let demux = self.find(container, list, packet, into, control)?;
        self.open = Some((demux, packet.next()));
        Ok(())
    }

    fn find(
        &mut self,
        container: &Container,
        list: &PacketList,
        packet: PacketNo,
        into: &mut Vec<u8>,
        control: &Control,
    ) -> Result<Demux> {
        let mut open = self.open.take();
        if let Some((demux, _)) = &mut open {
            demux.serve(control);
        }
        let next = open.as_ref().map_or(PacketNo(0), |(_, next)| *next);
        let is_near = next <= packet && packet.0 - next.0 <= NEAR_PACKETS;
        if !is_near && container.can_enter_anywhere() && list.access == Access::Demuxed {
            let mut spare = open.take().map(|(demux, _)| demux);
            for lead_in in LEAD_INS {
                let used = spare.filter(|_| !PAGED_FORMATS.contains(&container.format));
                let mut demux = used.map_or_else(|| container.demux(control), Ok)?;
                if seek_and_append(&mut demux, &list.records, packet, lead_in, into)? {
                    return Ok(demux);
                }
                spare = Some(demux);
            }
        }
        if let Some((mut demux, next)) = open.filter(|(_, next)| *next <= packet)
            && count_and_append(&mut demux, &list.records, next, packet, into)?
        {
            return Ok(demux);
        }
        let mut demux = container.demux(control)?;
        if !count_and_append(&mut demux, &list.records, PacketNo(0), packet, into)? {
            let message = format!(
                "packet {} is not as the index says: the file has changed",
                packet.0
            );
            return Err(Error::new(ErrorKind::StaleIndex, message));
        }
        Ok(demux)
    }
}

/// Reads from `next` through `packet`; false if any packet differs from its record.
fn count_and_append(
    demux: &mut Demux,
    records: &[PacketRecord],
    next: PacketNo,
    packet: PacketNo,
    into: &mut Vec<u8>,
) -> Result<bool> {
    for at in next.until(packet.next()) {
        match demux.next()? {
            Some((found, _)) if found.data().len() == records[at.at()].size as usize => {
                if at == packet {
                    into.extend_from_slice(found.data());
                }
            }
            _ => return Ok(false),
        }
    }
    Ok(true)
}

/// The last packet up to `at` that is the first with its position.
fn landmark(records: &[PacketRecord], at: usize) -> Option<usize> {
    let position = records[..=at]
        .iter()
        .rev()
        .find_map(PacketRecord::known_position)?;
    let sharing = (0..=at).rev().take_while(|&at| {
        records[at]
            .known_position()
            .is_none_or(|own| own == position)
    });
    sharing
        .filter(|&at| records[at].position == position)
        .last()
}

fn seek_and_append(
    demux: &mut Demux,
    records: &[PacketRecord],
    packet: PacketNo,
    lead_in: usize,
    into: &mut Vec<u8>,
) -> Result<bool> {
    let Some(mark) = landmark(records, packet.at()) else {
        return Ok(false);
    };
    let Some(entrance) = mark
        .checked_sub(lead_in)
        .and_then(|at| landmark(records, at))
    else {
        return Ok(false);
    };
    if !demux.seek_to_byte(records[entrance].position)? {
        return Ok(false);
    }
    while let Some((found, _)) = demux.next()? {
        if found
            .position()
            .is_none_or(|position| position < records[mark].position)
        {
            continue;
        }
        if found.position() != Some(records[mark].position)
            || found.data().len() != records[mark].size as usize
        {
            break;
        }
        if mark == packet.at() {
            into.extend_from_slice(found.data());
        }
        return count_and_append(demux, records, PacketNo::new(mark + 1), packet, into);
    }
    Ok(false)
}
