//! Reads every packet once, and decodes none.

use std::sync::Arc;

use framepick_bitstream::{Entry, Facts, Inspector, Shows, animation_facts};
use framepick_ffmpeg::Packet;

use super::description::Description;
use super::map::Map;
use super::preambles::Preambles;
use super::survey::{Seen, Survey, no_frames};
use super::timeline::Time;
use crate::codec::{Start, reconfigure};
use crate::container::{
    Access, Container, Demux, LONGEST_HEADER, PacketList, PacketNo, PacketRecord, Reader,
};
use crate::control::{Control, Stage};
use crate::error::Result;
use crate::fallback::Fallback;
use crate::request::Limits;

/// Progress is offered once in this many bytes, since each offer reads the clock.
const REPORT_BYTES: u64 = 32 << 10;

pub(super) fn scan(container: &Container, demux: &mut Demux, control: &Control) -> Result<Survey> {
    Scan::new(container).run(demux, control)
}

/// Goes on from one of `map`'s later entry points, which `demux` gives next.
pub(super) fn scan_from(
    container: &Container,
    demux: &mut Demux,
    map: &Map,
    entry: usize,
    control: &Control,
) -> Result<Survey> {
    let (mut scan, start) = (Scan::new(container), map.entries[entry].packet);
    scan.inspector = map.start(entry).inspector(container);
    scan.locator
        .header_lens
        .take_if(|_| map.packets.access == Access::Demuxed);
    scan.list.records = map.packets.records[..start.at()].to_vec();
    // Including the entry point's own, since a new demuxer repeats the header's.
    let known = map
        .packets
        .side_data
        .iter()
        .filter(|(packet, _)| *packet <= start);
    scan.list.side_data = known.cloned().collect();
    let unseen = Seen {
        order: i64::MIN,
        time: Time::new(None, None),
        shows: Shows::Nothing,
        entry: Entry::No,
        irregular: false,
        awaits_more: false,
    };
    scan.seen = vec![unseen; start.at()];
    scan.starts.push((PacketNo(0), 0));
    scan.resumes_at = Some(start);
    scan.run(demux, control)
}

struct Scan<'a> {
    container: &'a Container,
    inspector: Inspector,
    locator: Locator,
    list: PacketList,
    seen: Vec<Seen>,
    starts: Vec<(PacketNo, u32)>,
    preambles: Preambles,
    description: Option<Description>,
    /// The order and the duration of the frame shown last so far.
    last_shown: (i64, Option<i64>),
    cause: Option<&'static str>,
    ends_incomplete: bool,
    resumes_at: Option<PacketNo>,
}

impl<'a> Scan<'a> {
    fn new(container: &'a Container) -> Self {
        Self {
            container,
            inspector: Start::default().inspector(container),
            locator: Locator {
                header_lens: (!container.scatters_packets()).then(Vec::new),
            },
            list: PacketList::new(Access::Demuxed, Vec::new()),
            seen: Vec::new(),
            starts: Vec::new(),
            preambles: Preambles::default(),
            description: None,
            last_shown: (i64::MIN, None),
            cause: None,
            ends_incomplete: false,
            resumes_at: None,
        }
    }

    fn run(mut self, demux: &mut Demux, control: &Control) -> Result<Survey> {
        let (total, mut scanned, mut next_report) = (self.container.bytes.len(), 0, 0);
        while let Some((packet, reader)) = demux.next()? {
            scanned += packet.data().len() as u64;
            Limits::check_scanned_bytes(scanned, total)?;
            let position = match self.container.format {
                // Its demuxer tells only which block a picture began in, but they lie end to end.
                "jpeg_pipe" => Some(
                    self.list
                        .records
                        .last()
                        .map_or(0, |last| last.position + u64::from(last.size)),
                ),
                _ => packet.position(),
            };
            self.locator.locate(packet, position, reader)?;
            self.add(packet, position, control)?;
            if let Some(position) =
                position.filter(|position| (next_report..total).contains(position))
            {
                next_report = position + REPORT_BYTES;
                control.progress(Stage::Scanning, position, total);
            }
        }
        control.progress(Stage::Scanning, total, total);
        self.finish()
    }

    fn add(&mut self, packet: &Packet, position: Option<u64>, control: &Control) -> Result<()> {
        let number = self.list.end();
        self.container
            .limits
            .check_packets(u64::from(number.0) + 1)?;
        let side_data = if self.resumes_at == Some(number) {
            Vec::new()
        } else {
            packet.side_data()
        };
        reconfigure(&mut self.inspector, &side_data);
        self.list
            .side_data
            .extend(side_data.into_iter().map(|item| (number, item)));
        let mut facts = self.inspector.inspect(packet.data());
        if let Some(known) = animation_facts(self.container.format, packet.data(), number.0 == 0) {
            facts = Facts {
                order: facts.order,
                ..known
            };
        }
        if self.container.codec.traits().follows_key_flag && !packet.claims_key() && number.0 > 0 {
            facts.entry = Entry::No;
        }
        let cause = facts
            .irregular
            .or(packet.is_corrupt().then_some("a packet is incomplete"));
        if let Some(cause) = cause.filter(|_| self.cause != cause) {
            control.note_fallback(Fallback::DecodedToIndex(cause));
            self.cause = Some(cause);
        }
        if facts.entry != Entry::No || number.0 == 0 {
            self.start_group(number, facts.entry)?;
        }
        if facts.shows == Shows::Frame && facts.order >= self.last_shown.0 {
            self.last_shown = (facts.order, packet.duration());
        } else if facts.shows != Shows::Frame {
            self.last_shown.1 = packet.duration().filter(|_| facts.shows == Shows::Unknown);
        }
        self.ends_incomplete = packet.is_corrupt();
        self.list.records.push(PacketRecord {
            position: position.unwrap_or(PacketRecord::NOWHERE),
            size: packet.data().len() as u32,
            claims_key: packet.claims_key(),
            hidden: packet.is_hidden(),
            second_field: facts.shows == Shows::SecondField,
        });
        self.seen.push(Seen {
            order: facts.order,
            time: Time::new(packet.presentation_time(), packet.decode_time()),
            shows: facts.shows,
            entry: facts.entry,
            irregular: cause.is_some(),
            awaits_more: facts.awaits_field || facts.awaits_earlier_frames,
        });
        Ok(())
    }

    fn start_group(&mut self, packet: PacketNo, entry: Entry) -> Result<()> {
        if let Some(format) = self.inspector.format() {
            self.container
                .limits
                .check_picture(format.width as usize, format.height as usize)?;
            if packet.0 == 0 && entry != Entry::No {
                self.description = Description::from_headers(format, &self.container.stream);
            }
        }
        let preamble = self.preambles.number(self.inspector.preamble());
        self.starts
            .extend(preamble.map(|preamble| (packet, preamble)));
        Ok(())
    }

    fn finish(mut self) -> Result<Survey> {
        let last = self.seen.last_mut().ok_or_else(no_frames)?;
        // Some decoders show a picture for a placeholder at the very end.
        last.irregular |=
            last.shows == Shows::Nothing && self.container.codec.traits().silent_up_to > 0;
        if self.ends_incomplete {
            // Cut off, however intact its headers.
            last.shows = Shows::Unknown;
        }
        if let Some(header_lens) = self.locator.header_lens {
            self.list.access = Access::Direct;
            for (record, header_len) in self
                .list
                .records
                .iter_mut()
                .rev()
                .zip(header_lens.into_iter().rev())
            {
                record.position += u64::from(header_len);
            }
        }
        Ok(Survey {
            packets: Arc::new(self.list),
            seen: self.seen,
            starts: self.starts,
            preambles: self.preambles.into_list(),
            first_unsettled: None,
            ends_whole: false,
            description: self.description,
            last_duration: self.last_shown.1,
            config_in_band: false,
            known_groups: usize::from(self.resumes_at.is_some()),
        })
    }
}

/// Finds each packet's bytes in the source, so that later reads need no demuxer and no seek.
struct Locator {
    /// From each packet's position to its bytes. `None` once a packet was not found whole.
    header_lens: Option<Vec<u8>>,
}

impl Locator {
    fn locate(
        &mut self,
        packet: &Packet,
        position: Option<u64>,
        reader: &mut Reader,
    ) -> Result<()> {
        let (Some(mut header_lens), Some(position)) = (self.header_lens.take(), position) else {
            return Ok(());
        };
        for header_len in header_lens
            .last()
            .copied()
            .into_iter()
            .chain(0..=LONGEST_HEADER)
        {
            if reader.holds(position + u64::from(header_len), packet.data())? {
                header_lens.push(header_len);
                self.header_lens = Some(header_lens);
                break;
            }
        }
        Ok(())
    }
}
