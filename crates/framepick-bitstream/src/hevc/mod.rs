//! HEVC: a packet holds one picture, which lists every picture that must stay in the buffer.

mod buffer;
mod config;
mod header;
mod pps;
mod rps;
mod slice;
mod sps;

use buffer::Buffer;
use config::Config;
use header::{DELIMITER, END_OF_SEQUENCE, END_OF_STREAM, Header, PPS, PREFIX_SEI, VPS};
use slice::Picture;

use crate::graph::{Graph, Node, Role};
use crate::nal::{FILM_GRAIN, Messages, Origin};
use crate::reader::{
    NO_CONFIG, NO_FIRST_SLICE, NO_PICTURE, ONLY_MESSAGES, Reader, Reason, SEVERAL_FRAMES,
    UNREADABLE,
};
use crate::{Entry, Facts, PictureFormat, Shows};

#[derive(Clone)]
pub(crate) struct Hevc {
    config: Config,
    active_sps: Option<u32>,
    /// What a message since the last entry point puts in place of the headers' transfer curve.
    transfer: Option<u8>,
    buffer: Buffer,
}

/// What the units of one packet have said so far.
#[derive(Default)]
struct Unit {
    /// The header of the first slice, and the facts about its picture.
    picture: Option<(Header, Facts)>,
    /// A bit for the id of each VPS, SPS and PPS in the packet.
    sent: [u64; 3],
    doubt: Option<Reason>,
    messages: Messages,
}

impl Hevc {
    pub fn new(extradata: &[u8]) -> Self {
        Self {
            config: Config::new(extradata),
            active_sps: None,
            transfer: None,
            buffer: Buffer::default(),
        }
    }

    fn read_nal(
        &mut self,
        nal: &[u8],
        packet: &[u8],
        unit: &mut Unit,
        graph: &mut Graph,
    ) -> Result<(), Reason> {
        let (header, payload) = Header::split(nal).ok_or(UNREADABLE)?;
        match header.kind {
            VPS..=PPS if header.layer > 0 => unit.doubt = Some("a second layer is set up in band"),
            _ if header.layer > 0 => {}
            VPS..=PPS => {
                let id = self.config.store(nal, Origin::Packet).ok_or(UNREADABLE)?;
                unit.sent[usize::from(header.kind - VPS)] |= 1 << id;
            }
            END_OF_SEQUENCE | END_OF_STREAM => {
                self.buffer.ended = true;
                unit.doubt = Some("a sequence ends with an end of sequence unit");
            }
            PREFIX_SEI => unit.messages.read(payload),
            _ if header.is_slice() => match Picture::parse(header, payload, &self.config)? {
                Some(picture) => {
                    let facts = self.add(&picture, packet, unit, graph)?;
                    if unit.picture.replace((header, facts)).is_some() {
                        return Err(SEVERAL_FRAMES);
                    }
                }
                None if unit.picture.is_some_and(|(first, _)| first == header) => {}
                None => return Err(NO_FIRST_SLICE),
            },
            _ => {}
        }
        Ok(())
    }

    fn add(
        &mut self,
        picture: &Picture,
        packet: &[u8],
        unit: &Unit,
        graph: &mut Graph,
    ) -> Result<Facts, Reason> {
        let sps = self.config.sps.get(picture.sps_id).ok_or(NO_CONFIG)?;
        self.active_sps = Some(picture.sps_id);
        // Other layers have references of their own, which are not read.
        let is_layered = self
            .config
            .vps
            .get(sps.vps_id)
            .is_none_or(|vps| vps.is_layered);
        let role = if is_layered {
            Role::Chained
        } else {
            Role::Listed
        };
        let facts = self
            .buffer
            .add(picture, sps, Node::frame(role, packet), graph)?;
        let ids = [sps.vps_id, picture.sps_id, picture.pps_id];
        let self_contained = unit
            .sent
            .iter()
            .zip(ids)
            .all(|(sent, id)| sent >> id & 1 == 1);
        Ok(Facts {
            self_contained,
            ..facts
        })
    }
}

impl Reader for Hevc {
    fn inspect(&mut self, packet: &[u8], graph: &mut Graph) -> Facts {
        let mut unit = Unit::default();
        let (mut failure, mut no_picture) = (None, NO_PICTURE);
        for nal in self.config.framing.units(packet) {
            no_picture = ONLY_MESSAGES;
            failure = failure.or(nal
                .and_then(|nal| self.read_nal(nal, packet, &mut unit, graph))
                .err());
        }
        let mut facts = unit.picture.map_or(Facts::NOTHING, |(_, facts)| facts);
        facts.carries_config = unit.sent != [0; 3];
        if let Some(reason) = failure {
            facts.shows = Shows::Unknown;
            facts.doubt(reason);
        }
        // A fresh decoder knows no earlier message.
        let earlier = self.transfer.filter(|_| facts.entry == Entry::No);
        self.transfer = unit.messages.transfer.or(earlier);
        self.config.messages.film_grain |= unit.messages.film_grain;
        self.config.messages.is_turned |= unit.messages.is_turned;
        let grain = self.config.messages.film_grain.then_some(FILM_GRAIN);
        let empty = (unit.picture.is_none() && !facts.is_only_config()).then_some(no_picture);
        unit.doubt
            .or(grain)
            .or(empty)
            .into_iter()
            .for_each(|reason| facts.doubt(reason));
        facts
    }

    fn restart(&mut self) {
        self.buffer = Buffer::default();
    }

    fn reconfigure(&mut self, extradata: &[u8]) {
        self.config.reconfigure(extradata);
    }

    fn preamble(&self) -> Vec<u8> {
        self.config.preamble()
    }

    fn prime(&mut self, preamble: &[u8]) {
        self.config.prime(preamble);
    }

    fn join(&self, preamble: &[u8], packet: &[u8]) -> Vec<u8> {
        // What FFmpeg makes of a slice that ends early depends on whether its address is odd.
        // Two copies move every slice by an even distance, with or without their escapes.
        let is_delimiter = |header| header >> 1 == DELIMITER;
        (self.config.framing).join(&preamble.repeat(2), packet, is_delimiter)
    }

    fn format(&self) -> Option<PictureFormat> {
        let sps = self.config.sps.active_or_only(self.active_sps)?;
        let format = sps
            .format
            .filter(|_| self.config.vps.values().all(|vps| !vps.is_layered))?;
        Some(PictureFormat {
            transfer: self
                .transfer
                .or(self.config.messages.transfer)
                .or(format.transfer),
            ..format
        })
    }

    fn is_turned(&self) -> bool {
        self.config.messages.is_turned
    }

    fn awaits_earlier_frames(&self) -> bool {
        self.buffer.order.has_gap(1)
    }

    fn delay(&self) -> u32 {
        self.config
            .sps
            .values()
            .map(|sps| sps.reorder_depth)
            .max()
            .unwrap_or(0)
    }

    fn may_reorder(&self) -> bool {
        self.config.sps.values().map(|sps| sps.reorder_depth).max() != Some(0)
    }
}
