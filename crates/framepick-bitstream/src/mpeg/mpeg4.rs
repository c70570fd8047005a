//! MPEG-4 part 2, whose pictures are called video object planes (ISO/IEC 14496-2, 6.2).

use super::headers::Headers;
use super::order::{BROKEN_LINK, LOW_DELAY, NEW_FORMAT, Order};
use super::workarounds::{Encoders, Workarounds};
use crate::bits::{Bits, index_bits, require};
use crate::graph::{Graph, Node, Role};
use crate::nal::Origin;
use crate::reader::{
    BAD_PLACEHOLDER, NO_CONFIG, NO_PICTURE, NO_START, Reader, Reason, UNREADABLE, is_gap,
};
use crate::start_code::{START_CODE, Units, trim_zeros};
use crate::{Colors, Entry, Facts, Shows};

const USER_DATA: u8 = 0xb2;
const GROUP: u8 = 0xb3;
const PLANE: u8 = 0xb6;

/// The kinds of lasting header that are read here.
const OBJECT: usize = 1;
const LAYER: usize = 2;
const DIVX: usize = 3;
const XVID: usize = 4;
const LAVC: usize = 5;

const PACKED: Reason = "B pictures are packed in an unusual way";
/// FFmpeg does not hold a shorter picture back. The start code is not counted.
const SHORTEST_PACKED: usize = 6;
const LONGEST_PLACEHOLDER: usize = 3;

const I: u32 = 0;
const B: u32 = 2;

/// Numbers the lasting headers. FFmpeg imitates the bugs of the encoders that user data names.
fn kind_of(unit: &[u8]) -> Option<usize> {
    match unit {
        [0xb0, ..] => Some(0),
        [0xb5, ..] => Some(OBJECT),
        [0x20..=0x2f, ..] => Some(LAYER),
        [USER_DATA, text @ ..] => match text.get(..4)? {
            b"DivX" => Some(DIVX),
            b"XviD" => Some(XVID),
            b"Lavc" | b"FFmp" | b"ffmp" => Some(LAVC),
            _ => None,
        },
        _ => None,
    }
}

/// The units before the first picture, which are the only headers that FFmpeg reads.
fn headers_of(data: &[u8]) -> impl Iterator<Item = &[u8]> {
    Units::new(data).take_while(|unit| unit.first() != Some(&PLANE))
}

/// The video object layer header.
#[derive(Clone, Copy)]
struct Layer {
    size: (u32, u32),
    ticks_per_second: u32,
    /// FFmpeg shows each picture at once.
    low_delay: bool,
    rules_out_b: bool,
    is_interlaced: bool,
    /// It states neither an object type nor control parameters.
    is_bare: bool,
}

impl Layer {
    fn parse(unit: &[u8]) -> Option<Self> {
        const SIMPLE: u32 = 1;
        const ADVANCED_SIMPLE: u32 = 17;
        let mut bits = Bits::new(unit);
        bits.skip(9)?; // start code, random_accessible_vol
        let object_type = bits.read(8).filter(|kind| !matches!(kind, 14 | 15))?; // Not studio.
        bits.skip_optional(7)?; // version, priority
        if bits.read(4)? == 15 {
            bits.skip(16)?; // pixel aspect
        }
        let mut stated_low_delay = None;
        if bits.flag()? {
            bits.skip(2)?; // chroma_format
            stated_low_delay = Some(bits.flag()?);
            bits.skip_optional(79)?; // buffer parameters
        }
        require(bits.read(2)? == 0)?; // Only rectangular pictures.
        let ticks_per_second = (bits.read(18)? >> 1 & 0xffff).checked_sub(1)? + 1;
        bits.skip_optional(index_bits(ticks_per_second).max(1))?; // fixed rate
        let size = (bits.read(14)? & 0x1fff, bits.read(14)? & 0x1fff);
        Some(Self {
            size,
            ticks_per_second,
            low_delay: stated_low_delay.unwrap_or(matches!(object_type, SIMPLE | ADVANCED_SIMPLE)),
            rules_out_b: stated_low_delay.unwrap_or(object_type == SIMPLE),
            is_interlaced: bits.read(2)? & 1 == 1,
            is_bare: object_type == 0 && stated_low_delay.is_none(),
        })
    }

    /// FFmpeg scales the field motion of B pictures by the timing of the first B picture that it
    /// sees, and drops those that do not fit. Starting late is therefore not sure to be exact.
    fn remembers_b_pictures(&self) -> bool {
        self.is_interlaced && !self.rules_out_b
    }
}

#[derive(Clone, Copy)]
struct Plane {
    kind: u32,
    seconds: i64,
    ticks: u32,
    is_coded: bool,
}

impl Plane {
    fn time(&self, second: i64, layer: &Layer) -> i64 {
        (second + self.seconds)
            .wrapping_mul(layer.ticks_per_second.into())
            .wrapping_add(self.ticks.into())
    }

    fn parse(payload: &[u8], layer: &Layer) -> Option<Self> {
        let mut bits = Bits::new(payload);
        let kind = bits.read(2)?;
        let mut seconds = 0;
        while bits.flag()? {
            seconds += 1;
        }
        bits.marker()?;
        let ticks = bits.read(index_bits(layer.ticks_per_second).max(1))?;
        bits.marker()?;
        Some(Self {
            kind,
            seconds,
            ticks,
            is_coded: bits.flag()?,
        })
    }
}

#[derive(Clone)]
pub(crate) struct Mpeg4 {
    headers: Headers<6>,
    layer: Option<Layer>,
    history: History,
}

#[derive(Clone, Default)]
struct History {
    order: Order,
    /// The size of the last picture, once decoding has started.
    size: Option<(u32, u32)>,
    /// The second from which references count, and the one from which B pictures do.
    second: i64,
    b_second: i64,
    /// The times of the last two references.
    references: [Option<i64>; 2],
    /// The time of the picture shown just before the last reference.
    shown: Option<i64>,
    /// The least time between two pictures that are shown in turn.
    least_step: Option<u64>,
    /// A packed picture, which the decoder takes up in place of the next packet's.
    held: Option<Plane>,
}

impl History {
    /// Advances the clock. Returns false for a B picture that FFmpeg drops because its time is
    /// not between those of its references.
    fn keeps_time(&mut self, plane: &Plane, layer: &Layer) -> bool {
        if plane.kind != B {
            self.references[1]
                .into_iter()
                .for_each(|time| self.show(time));
            self.references = [self.references[1], Some(plane.time(self.second, layer))];
            self.b_second = self.second;
            self.second += plane.seconds;
            return true;
        }
        let [Some(past), Some(future)] = self.references else {
            return true;
        };
        let time = plane.time(self.b_second, layer);
        self.show(time);
        past < time && time < future && future.abs_diff(past) <= u16::MAX.into()
    }

    fn show(&mut self, time: i64) {
        let step = self.shown.replace(time).map(|last| last.abs_diff(time));
        let step = step.filter(|&step| step > 0).into_iter();
        self.least_step = step.chain(self.least_step).min();
    }
}

impl Mpeg4 {
    pub fn new(extradata: &[u8]) -> Self {
        let mut mpeg4 = Self {
            headers: Headers::new(),
            layer: None,
            history: History::default(),
        };
        mpeg4.load(extradata, Origin::Extradata);
        mpeg4
    }

    fn load(&mut self, data: &[u8], origin: Origin) {
        headers_of(data).for_each(|unit| _ = self.store(unit, origin));
    }

    fn store(&mut self, unit: &[u8], origin: Origin) -> Option<usize> {
        let kind = kind_of(unit)?;
        if self.headers.store(kind, unit, origin) && kind == LAYER {
            self.layer = self.headers.get(LAYER).and_then(Layer::parse);
        }
        Some(kind)
    }

    fn announces_packing(&self) -> bool {
        self.headers
            .get(DIVX)
            .is_some_and(|text| trim_zeros(text).ends_with(b"p"))
    }

    /// Takes in a packet's first two planes, and returns the one that is decoded in its turn.
    fn unpack(&mut self, planes: &[&[u8]], facts: &mut Facts) -> Result<Plane, Reason> {
        let held = self.history.held.take();
        let layer = self.layer.ok_or(NO_CONFIG)?;
        let parse = |payload| Plane::parse(payload, &layer).ok_or(UNREADABLE);
        let own = parse(planes.first().ok_or(NO_PICTURE)?)?;
        let waiting = match (held, planes) {
            (None, [_]) => None,
            (None, [_, second]) => Some(second),
            (Some(_), [first])
                if !own.is_coded && first.len() <= LONGEST_PLACEHOLDER && !facts.carries_config =>
            {
                // A fresh decoder drops leading pictures, and so reads this in their place.
                if let [None, Some(time)] = self.history.references
                    && (own.seconds != 0 || own.time(self.history.second, &layer) != time)
                {
                    facts.doubt(BAD_PLACEHOLDER);
                }
                None
            }
            (Some(_), [first]) if !facts.carries_config => Some(first),
            _ => return Err(PACKED),
        };
        if let Some(payload) = waiting {
            let plane = parse(payload)?;
            if plane.kind != B || payload.len() < SHORTEST_PACKED || !self.announces_packing() {
                return Err(PACKED);
            }
            self.history.held = Some(plane);
        }
        Ok(held.unwrap_or(own))
    }

    fn read_plane(&mut self, plane: Plane, facts: &mut Facts) -> Result<Role, Reason> {
        let layer = self.layer.ok_or(NO_CONFIG)?;
        let keeps_time = self.history.keeps_time(&plane, &layer);
        if !plane.is_coded {
            // It shows nothing, but later pictures count their time from it.
            let is_plain = !facts.carries_config && self.history.held.is_none();
            return is_plain
                .then_some(Role::Chained)
                .ok_or("a placeholder comes with more than itself");
        }
        let previous = self.history.size;
        if previous.is_none() && plane.kind != I {
            return Err(NO_START);
        }
        self.history.size = Some(layer.size);
        facts.order = self.history.order.place(plane.kind == B);
        (facts.shows, facts.pictures) = (Shows::Frame, 1);
        if plane.kind == I && !layer.remembers_b_pictures() {
            facts.entry = if layer.rules_out_b {
                Entry::Closed
            } else {
                Entry::Open
            };
        }
        if !keeps_time {
            facts.doubt("a B picture's time is not between those of its references");
        }
        if plane.kind == B && layer.low_delay {
            facts.doubt(LOW_DELAY);
        }
        if previous.is_some_and(|previous| previous != layer.size) {
            facts.doubt(NEW_FORMAT);
        }
        if plane.kind == B && layer.remembers_b_pictures() {
            facts.doubt("an interlaced B picture depends on the timing of earlier ones");
        }
        let is_disposable = plane.kind == B && !self.announces_packing();
        Ok(if is_disposable {
            Role::Disposable
        } else {
            Role::Chained
        })
    }
}

impl Reader for Mpeg4 {
    fn inspect(&mut self, packet: &[u8], graph: &mut Graph) -> Facts {
        let mut facts = Facts::NOTHING;
        // Encoders for Video for Windows fill their delay with these.
        if packet.len() == 1 && self.history.held.is_none() {
            return facts;
        }
        let (mut planes, mut pinned) = (Vec::new(), false);
        for unit in Units::new(packet) {
            match *unit {
                [PLANE, ref payload @ ..] => planes.push(payload),
                _ if !planes.is_empty() => {}
                [GROUP, a, b, c, ..] => {
                    let code = i64::from(u32::from_be_bytes([0, a, b, c]));
                    self.history.second =
                        ((code >> 19) * 60 + (code >> 13 & 63)) * 60 + (code >> 6 & 63);
                    facts.irregular = facts.irregular.or((c & 0x10 != 0).then_some(BROKEN_LINK));
                    pinned = true;
                }
                _ => {
                    let kind = self.store(unit, Origin::Packet);
                    facts.carries_config |= kind.is_some();
                    facts.self_contained |= kind == Some(LAYER);
                }
            }
        }
        let plane = self.unpack(&planes, &mut facts);
        match plane.and_then(|plane| self.read_plane(plane, &mut facts)) {
            Ok(role) => {
                _ = graph.add(
                    Node {
                        pinned,
                        ..Node::frame(role, packet)
                    },
                    [],
                )
            }
            Err(reason) => {
                facts.shows = Shows::Unknown;
                facts.doubt(reason);
            }
        }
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
        // Of two layer headers in one packet FFmpeg reads the first, so none may be doubled.
        let own: Vec<usize> = headers_of(packet).filter_map(kind_of).collect();
        let lacking = Units::new(preamble)
            .filter(|unit| kind_of(unit).is_some_and(|kind| !own.contains(&kind)));
        lacking
            .flat_map(|unit| [&START_CODE, unit])
            .chain([packet])
            .collect::<Vec<_>>()
            .concat()
    }

    fn colors(&self) -> Option<Colors> {
        let read = |object| {
            let mut bits = Bits::new(object);
            bits.skip(8)?;
            bits.skip_optional(7)?; // version, priority
            require(matches!(bits.read(4)?, 1 | 2) && bits.flag()?)?;
            let full_range = Some(bits.read(4)? & 1 == 1);
            let is_described = bits.flag()?;
            let codes = [(); 3].map(|()| bits.byte().filter(|_| is_described));
            Some(Colors { full_range, codes })
        };
        Some(self.headers.get(OBJECT).and_then(read).unwrap_or_default())
    }

    fn workarounds(&self, tag: [u8; 4]) -> Option<Workarounds> {
        let texts = [DIVX, XVID, LAVC].map(|kind| self.headers.get(kind)?.get(1..));
        let has_bare_layer = self.layer.is_some_and(|layer| layer.is_bare);
        Some(Encoders::named_in(texts.into_iter().flatten()).workarounds(tag, has_bare_layer))
    }

    fn awaits_earlier_frames(&self) -> bool {
        let history = &self.history;
        let step = history
            .shown
            .zip(history.references[1])
            .map(|(a, b)| a.abs_diff(b));
        step.zip(history.least_step)
            .is_some_and(|(step, least)| is_gap(step, least))
    }

    fn may_reorder(&self) -> bool {
        self.layer.is_none_or(|layer| !layer.rules_out_b)
    }
}
