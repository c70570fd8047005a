//! H.264: a packet holds a frame, a field, or both fields of a frame.

mod config;
mod count;
mod kinds;
mod pps;
mod slice;
mod sps;

use config::Config;
use count::Counter;
use kinds::{DELIMITER, IDR_SLICE, PPS, SEI, SLICE, SPS};
use slice::{Picture, Slice, Structure};
use sps::Sps;

use crate::graph::{Graph, Node, Role};
use crate::nal::{FILM_GRAIN, Messages, NEW_SEQUENCE, Origin, OutputOrder};
use crate::reader::{
    LONE_FIELD, NO_CONFIG, NO_FIRST_SLICE, NO_PICTURE, NO_START, ONLY_MESSAGES, Reader, Reason,
    SEVERAL_FRAMES, SKIPPED_NUMBERS, UNREADABLE,
};
use crate::{Entry, Facts, PictureFormat, Shows};

/// The first bits of a recovery point message with a frame count of zero and an exact match.
const EXACT_AT_ONCE: u8 = 0b1100_0000;
/// The next bit of such a message.
const BROKEN_LINK: u8 = 0b0010_0000;

#[derive(Clone)]
pub(crate) struct H264 {
    config: Config,
    active_sps: Option<u32>,
    transfer: Option<u8>,
    is_turned: bool,
    /// Grain described in one group may last into the next.
    has_film_grain: bool,
    history: History,
}

/// What earlier pictures leave for the next one.
#[derive(Clone, Default)]
struct History {
    started: bool,
    counter: Counter,
    order: OutputOrder,
    first_field: Option<Picture>,
    /// The last frame's. FFmpeg drops all references when it changes.
    format: Option<PictureFormat>,
}

/// What the units of one packet have said so far.
struct Unit {
    facts: Facts,
    messages: Messages,
    /// The frame or field that the last slice belongs to.
    picture: Option<Picture>,
    /// How many frames and fields have begun.
    begun: usize,
    /// The first of them is intra coded throughout.
    is_intra: bool,
    sps_sent: u32,
    pps_sent: [bool; 256],
}

impl H264 {
    pub fn new(extradata: &[u8]) -> Self {
        Self {
            config: Config::new(extradata),
            active_sps: None,
            transfer: None,
            is_turned: false,
            has_film_grain: false,
            history: History::default(),
        }
    }

    fn read_nal(&mut self, nal: &[u8], unit: &mut Unit) -> Result<(), Reason> {
        let (&header, payload) = nal
            .split_first()
            .filter(|_| nal[0] < 0x80)
            .ok_or(UNREADABLE)?;
        match header & 0x1f {
            SLICE | IDR_SLICE => return self.read_slice(header, payload, unit),
            2..=4 => return Err("slice data is partitioned"),
            SEI => unit.messages.read(payload),
            kind @ (SPS | PPS) => {
                unit.facts.carries_config = true;
                let id = self.config.store(nal, Origin::Packet).ok_or(UNREADABLE)?;
                match kind {
                    SPS => unit.sps_sent |= 1 << id,
                    _ => unit.pps_sent[id as usize] = true,
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn read_slice(&mut self, header: u8, payload: &[u8], unit: &mut Unit) -> Result<(), Reason> {
        let slice = Slice::parse(header, payload, &self.config)?;
        let picture = slice.picture;
        let sent = unit.pps_sent[slice.pps_id as usize] && unit.sps_sent >> picture.sps_id & 1 == 1;
        unit.facts.self_contained = sent && (unit.facts.self_contained || unit.begun == 0);
        let begins = slice.is_first || unit.picture != Some(picture);
        unit.picture = Some(picture);
        unit.begun += usize::from(begins);
        unit.is_intra &= slice.is_intra || unit.begun > 1;
        if begins {
            self.active_sps = Some(picture.sps_id);
            let sps = self.config.sps.get(picture.sps_id).ok_or(NO_CONFIG)?;
            self.history.begin(&slice, sps, unit)?;
        }
        Ok(())
    }
}

impl History {
    /// Takes in the first slice of a frame or field.
    fn begin(&mut self, slice: &Slice, sps: &Sps, unit: &mut Unit) -> Result<(), Reason> {
        let (picture, facts) = (&slice.picture, &mut unit.facts);
        let first_field = self.first_field.take();
        let follows = self.counter.follows(picture, sps);
        let mut count = self.counter.count(picture, sps).ok_or(UNREADABLE)?;
        if slice.resets {
            // FFmpeg departs from the standard in how it counts and orders after this.
            facts.doubt("the picture order count is reset without an IDR picture");
            self.counter.reset();
            count = 0;
        }
        if !slice.is_first {
            facts.doubt(NO_FIRST_SLICE);
        }
        if first_field.is_some_and(|first| picture.completes(&first)) {
            if unit.begun == 1 {
                facts.shows = Shows::SecondField;
            }
            return Ok(());
        }
        if first_field.is_some() {
            facts.doubt(LONE_FIELD);
        }
        let last_format = std::mem::replace(&mut self.format, sps.format);
        if last_format.is_some() && last_format != sps.format && !picture.is_idr {
            facts.doubt(NEW_SEQUENCE);
        }
        if !follows {
            facts.doubt(SKIPPED_NUMBERS);
        }
        self.first_field = Some(*picture).filter(|_| picture.structure != Structure::Frame);
        if picture.is_idr || slice.resets {
            self.order.begin_epoch();
        }
        let place = self.order.place(count, sps.reorder_depth);
        facts.pictures = facts.pictures.saturating_add(1);
        if unit.begun > 1 {
            return Err(SEVERAL_FRAMES);
        }
        let recovery = unit.messages.recovery_point.unwrap_or_default();
        let recovers = recovery & EXACT_AT_ONCE == EXACT_AT_ONCE && !picture.is_idr;
        (facts.shows, facts.order) = (Shows::Frame, place.key);
        if picture.is_idr {
            facts.entry = Entry::Closed;
        } else if recovers && picture.is_reference && place.is_last {
            facts.entry = Entry::Open;
        }
        if recovers && recovery & BROKEN_LINK != 0 {
            facts.doubt("a recovery point has a broken link");
        }
        place
            .doubt
            .into_iter()
            .for_each(|reason| facts.doubt(reason));
        Ok(())
    }
}

impl Reader for H264 {
    fn inspect(&mut self, packet: &[u8], graph: &mut Graph) -> Facts {
        let mut unit = Unit {
            facts: Facts::NOTHING,
            messages: Messages::default(),
            picture: None,
            begun: 0,
            is_intra: true,
            sps_sent: 0,
            pps_sent: [false; 256],
        };
        let (mut failure, mut no_picture) = (None, NO_PICTURE);
        for nal in self.config.framing.units(packet) {
            no_picture = ONLY_MESSAGES;
            failure = failure.or(nal.and_then(|nal| self.read_nal(nal, &mut unit)).err());
        }
        let Unit {
            mut facts,
            messages,
            ..
        } = unit;
        self.config.x264_build = messages.x264_build.or(self.config.x264_build);
        // A fresh decoder knows no earlier message.
        self.transfer = messages
            .transfer
            .or(self.transfer.filter(|_| facts.entry == Entry::No));
        self.is_turned |= messages.is_turned;
        self.has_film_grain |= messages.film_grain;

        if !unit.is_intra || facts.irregular.is_some() {
            facts.entry = Entry::No;
        }
        self.history.started |= facts.entry != Entry::No;
        if let Some(reason) = failure {
            facts.shows = Shows::Unknown;
            facts.doubt(reason);
        }
        let Some(picture) = unit.picture else {
            if !facts.is_only_config() {
                facts.doubt(no_picture);
            }
            return facts;
        };
        if !self.history.started {
            facts.doubt(NO_START);
        }
        if self.has_film_grain {
            facts.doubt(FILM_GRAIN);
        }
        let is_field = picture.structure != Structure::Frame;
        let role = if picture.is_reference || is_field {
            Role::Chained
        } else {
            Role::Disposable
        };
        let pinned = is_field || messages.x264_build.is_some() || messages.recovery_point.is_some();
        graph.add(
            Node {
                pinned,
                ..Node::frame(role, packet)
            },
            [],
        );
        facts
    }

    fn restart(&mut self) {
        self.history = History::default();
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
        self.config
            .framing
            .join(preamble, packet, |header| header & 0x1f == DELIMITER)
    }

    fn format(&self) -> Option<PictureFormat> {
        let format = self.config.sps.active_or_only(self.active_sps)?.format?;
        Some(PictureFormat {
            transfer: self.transfer.or(format.transfer),
            ..format
        })
    }

    fn is_turned(&self) -> bool {
        self.is_turned
    }

    fn awaits_field(&self) -> bool {
        self.history.first_field.is_some()
    }

    fn awaits_earlier_frames(&self) -> bool {
        self.history.order.has_gap(2)
    }

    fn delay(&self) -> u32 {
        let depth = |sps: &Sps| sps.reorder_depth.unwrap_or(16);
        self.config.sps.values().map(depth).max().unwrap_or(0)
    }

    fn may_reorder(&self) -> bool {
        self.config
            .sps
            .values()
            .map(Sps::may_reorder)
            .reduce(|a, b| a || b)
            .unwrap_or(true)
    }
}
