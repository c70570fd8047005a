//! MPEG-1 and MPEG-2 video (H.262, 6.2).

use super::headers::Headers;
use super::order::{BROKEN_LINK, LOW_DELAY, NEW_FORMAT, Order};
use crate::bits::Bits;
use crate::graph::{Graph, Node, Role};
use crate::nal::Origin;
use crate::reader::{
    LONE_FIELD, NO_CONFIG, NO_FIRST_SLICE, NO_PICTURE, NO_START, Reader, Reason, SEVERAL_FRAMES,
    UNREADABLE,
};
use crate::start_code::Units;
use crate::{Entry, Facts, Shows};

const PICTURE: u8 = 0x00;
const USER_DATA: u8 = 0xb2;
const SEQUENCE: u8 = 0xb3;
const EXTENSION: u8 = 0xb5;
const SEQUENCE_END: u8 = 0xb7;
const GROUP: u8 = 0xb8;

/// The kinds of lasting header.
const SEQUENCE_HEADER: usize = 0;
const SEQUENCE_EXTENSION: usize = 1;
const DISPLAY_EXTENSION: usize = 2;

const I: u8 = 1;
const B: u8 = 3;
const FRAME: u8 = 3;
/// Numbers that leave room for more B pictures in a row mean nothing.
const MOST_B_PICTURES: u16 = 16;

#[derive(Clone)]
pub(crate) struct Mpeg2 {
    headers: Headers<3>,
    /// A picture has loaded quantiser matrices, which last until the next sequence header.
    has_own_matrices: bool,
    /// User data has named an encoder for which FFmpeg decodes all later pictures differently.
    is_tmpgenc_xs: bool,
    history: History,
}

#[derive(Clone, Default)]
struct History {
    order: Order,
    /// The format of the last picture, once decoding has started.
    format: Option<Format>,
    first_field: Option<Picture>,
    /// The number that follows that of the last reference picture.
    next_number: Option<u16>,
    /// How many B pictures the numbers of the last two references leave room for.
    room: u16,
}

/// The parts of the lasting headers whose change makes FFmpeg set its decoder up again.
type Format = [u64; 3];

#[derive(Clone, Copy)]
struct Picture {
    kind: u8,
    structure: u8,
    /// Its place in its group's order of display (`temporal_reference`).
    number: u16,
}

/// What the units of one packet have said so far.
struct Unit {
    facts: Facts,
    /// A picture whose first slice is still to come.
    pending: Option<Picture>,
    begun: usize,
    is_closed: bool,
    is_disposable: bool,
    pinned: bool,
}

fn kind_of(unit: &[u8]) -> Option<usize> {
    match unit {
        [SEQUENCE, ..] => Some(SEQUENCE_HEADER),
        [EXTENSION, 0x10..=0x1f, ..] => Some(SEQUENCE_EXTENSION),
        [EXTENSION, 0x20..=0x2f, ..] => Some(DISPLAY_EXTENSION),
        _ => None,
    }
}

impl Mpeg2 {
    pub fn new(extradata: &[u8]) -> Self {
        let mut mpeg2 = Self {
            headers: Headers::new(),
            has_own_matrices: false,
            is_tmpgenc_xs: false,
            history: History::default(),
        };
        mpeg2.load(extradata, Origin::Extradata);
        mpeg2
    }

    /// Stores the sequence header at the start of `data`, and its extensions.
    fn load(&mut self, data: &[u8], origin: Origin) {
        let (mut sent, mut changed) = ([false; 3], false);
        for unit in Units::new(data).take_while(|unit| !matches!(unit, [PICTURE | GROUP, ..])) {
            if let Some(kind) =
                kind_of(unit).filter(|&kind| kind == SEQUENCE_HEADER || sent[SEQUENCE_HEADER])
            {
                sent[kind] = true;
                changed |= self.headers.store(kind, unit, origin);
            }
        }
        if sent[SEQUENCE_HEADER] && !sent[SEQUENCE_EXTENSION] {
            changed |= self.headers.remove(SEQUENCE_EXTENSION);
        }
        if changed && origin != Origin::Extradata {
            // A sequence header without its extension would turn the decoder to MPEG-1.
            self.headers.set_in_preamble(true);
        }
    }

    fn picture_format(&self) -> Option<Format> {
        let start = |kind, length: usize| {
            let unit = self.headers.get(kind).unwrap_or_default();
            (1..=length).fold(0, |sum, at| {
                sum << 8 | u64::from(unit.get(at).copied().unwrap_or(0))
            })
        };
        let header = start(SEQUENCE_HEADER, 7);
        let (width, height, marker) = (header >> 44, header >> 32 & 0xfff, header >> 5 & 1);
        let size_and_aspect = header >> 28;
        let scan_and_chroma = start(SEQUENCE_EXTENSION, 3) >> 5 & 0x7f;
        (width > 0 && height > 0 && marker == 1).then(|| {
            [
                size_and_aspect,
                scan_and_chroma,
                start(DISPLAY_EXTENSION, 8),
            ]
        })
    }

    fn read_unit(&mut self, data: &[u8], unit: &mut Unit) -> Result<(), Reason> {
        match *data {
            [row @ 0x01..=0xaf, ..] => match unit.pending.take() {
                Some(_) if row != 1 => return Err(NO_FIRST_SLICE),
                Some(picture) => self.begin(picture, unit)?,
                None if unit.begun == 0 => return Err(NO_FIRST_SLICE),
                None => {}
            },
            [PICTURE, high, bits, ..] if (I..=B).contains(&(bits >> 3 & 7)) => {
                let picture = Picture {
                    kind: bits >> 3 & 7,
                    structure: FRAME,
                    number: u16::from_be_bytes([high, bits]) >> 6,
                };
                if unit.pending.replace(picture).is_some() {
                    return Err(NO_FIRST_SLICE);
                }
            }
            [EXTENSION, 0x80..=0x8f, _, bits, ..] if bits & 3 != 0 => {
                unit.pending.as_mut().ok_or(UNREADABLE)?.structure = bits & 3;
            }
            [PICTURE, ..] | [EXTENSION, 0x80..=0x8f, ..] => return Err(UNREADABLE),
            [EXTENSION, 0x30..=0x3f, ..] => (self.has_own_matrices, unit.pinned) = (true, true),
            [SEQUENCE, ..] if unit.begun > 0 || unit.pending.is_some() => {
                return Err("a sequence header follows a picture in its packet");
            }
            [SEQUENCE, ..] => {
                (unit.facts.carries_config, unit.facts.self_contained) = (true, true);
                self.has_own_matrices = false;
            }
            [USER_DATA, ..] => {
                self.is_tmpgenc_xs |= data.windows(8).any(|text| text == b"\0TMPGEXS")
            }
            [GROUP, _, _, _, flags, ..] => {
                (unit.is_closed, unit.pinned) = (flags & 0x40 != 0, true);
                self.history.next_number = Some(0);
                if flags & 0x20 != 0 {
                    unit.facts.irregular.get_or_insert(BROKEN_LINK);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes in a frame or field at its first slice.
    fn begin(&mut self, picture: Picture, unit: &mut Unit) -> Result<(), Reason> {
        let format = self.picture_format().ok_or(NO_CONFIG)?;
        let facts = &mut unit.facts;
        unit.begun += 1;
        unit.is_disposable &= picture.kind == B;
        let first_field = self.history.first_field.take();
        if first_field.is_some_and(|first| {
            first.structure + picture.structure == FRAME && (first.kind == B) == (picture.kind == B)
        }) {
            if unit.begun == 1 {
                (facts.shows, unit.pinned) = (Shows::SecondField, true);
            }
            return Ok(());
        }
        self.history.first_field = Some(picture).filter(|picture| picture.structure != FRAME);
        facts.order = self.history.order.place(picture.kind == B);
        if picture.kind != B {
            let first = self.history.next_number.replace(picture.number + 1);
            self.history.room = first.map_or(0, |first| picture.number.wrapping_sub(first) % 1024);
        }
        facts.pictures = facts.pictures.saturating_add(1);
        if unit.begun > 1 {
            return Err(SEVERAL_FRAMES);
        }
        let previous = self.history.format;
        if previous.is_none() && picture.kind != I {
            return Err(NO_START);
        }
        self.history.format = Some(format);
        facts.shows = Shows::Frame;
        if picture.kind == I && (facts.self_contained || !self.has_own_matrices) {
            // The closed flag decides whether FFmpeg shows leading B pictures at the start. Later
            // on, doubting it costs little and is safe against editors that set it wrongly.
            facts.entry = if unit.is_closed && previous.is_none() {
                Entry::Closed
            } else {
                Entry::Open
            };
        }
        if self.is_tmpgenc_xs {
            facts.doubt("user data changes how pictures are decoded");
        }
        if first_field.is_some() {
            facts.doubt(LONE_FIELD);
        }
        if previous.is_some_and(|previous| previous != format) {
            facts.doubt(NEW_FORMAT);
        }
        if picture.kind == B && !self.may_reorder() {
            facts.doubt(LOW_DELAY);
        }
        Ok(())
    }
}

impl Reader for Mpeg2 {
    fn inspect(&mut self, packet: &[u8], graph: &mut Graph) -> Facts {
        if packet == [0, 0, 1, SEQUENCE_END] {
            return Facts::NOTHING;
        }
        self.load(packet, Origin::Packet);
        let mut unit = Unit {
            facts: Facts::NOTHING,
            pending: None,
            begun: 0,
            is_closed: false,
            is_disposable: true,
            pinned: false,
        };
        let mut failure = None;
        for data in Units::new(packet) {
            failure = failure.or(self.read_unit(data, &mut unit).err());
        }
        let mut facts = unit.facts;
        if let Some(reason) = failure.or(unit.pending.map(|_| NO_FIRST_SLICE)) {
            facts.shows = Shows::Unknown;
            facts.doubt(reason);
        } else if unit.begun == 0 {
            facts.doubt(NO_PICTURE);
        }
        let pinned = unit.pinned || self.history.first_field.is_some();
        let role = if unit.is_disposable {
            Role::Disposable
        } else {
            Role::Chained
        };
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

    fn preamble(&self) -> Vec<u8> {
        self.headers.preamble()
    }

    fn prime(&mut self, preamble: &[u8]) {
        self.load(preamble, Origin::Preamble);
    }

    fn join(&self, preamble: &[u8], packet: &[u8]) -> Vec<u8> {
        [preamble, packet].concat()
    }

    fn awaits_field(&self) -> bool {
        self.history.first_field.is_some()
    }

    fn awaits_earlier_frames(&self) -> bool {
        let History { order, room, .. } = &self.history;
        order.b_pictures < u32::from(*room) && *room <= MOST_B_PICTURES
    }

    fn may_reorder(&self) -> bool {
        let low_delay = |extension| {
            let mut bits = Bits::new(extension);
            bits.skip(48).and_then(|()| bits.flag())
        };
        self.headers.get(SEQUENCE_EXTENSION).and_then(low_delay) != Some(true)
    }
}
