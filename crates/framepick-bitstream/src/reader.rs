//! What every codec's header reader does.

use crate::graph::Graph;
use crate::{Colors, Entry, Facts, PictureFormat, Shows, Workarounds};

/// Why a packet is irregular.
pub(crate) type Reason = &'static str;

pub(crate) const UNREADABLE: Reason = "a header cannot be read";
pub(crate) const NO_PICTURE: Reason = "a packet holds no picture";
pub(crate) const ONLY_MESSAGES: Reason = "a packet holds messages and no picture";
pub(crate) const NO_CONFIG: Reason = "a picture lacks its parameter sets or sequence header";
pub(crate) const NO_START: Reason = "a picture comes before the first keyframe";
pub(crate) const NO_FIRST_SLICE: Reason = "the first slice of a picture is missing";
pub(crate) const NO_REFERENCE: Reason = "a reference picture is missing";
pub(crate) const SEVERAL_FRAMES: Reason = "a packet holds several frames";
pub(crate) const LONE_FIELD: Reason = "a field has no partner";
pub(crate) const BAD_LENGTH: Reason = "the length of a NAL unit does not fit its packet";
pub(crate) const NO_TILES: Reason = "a frame header and its tiles do not belong together";
pub(crate) const UNKNOWN_OBU: Reason = "a packet holds an OBU of unknown type";
pub(crate) const SKIPPED_NUMBERS: Reason = "frame numbers skip or repeat";
pub(crate) const BAD_PLACEHOLDER: Reason = "a placeholder moves the clock of a fresh decoder";

/// The reasons that no intact stream gives, decoded from a true entry point.
const BROKEN: [Reason; 9] = [
    UNREADABLE,
    NO_PICTURE,
    NO_FIRST_SLICE,
    NO_REFERENCE,
    BAD_LENGTH,
    NO_TILES,
    UNKNOWN_OBU,
    SKIPPED_NUMBERS,
    BAD_PLACEHOLDER,
];

/// The methods mean what [`Inspector`](crate::Inspector)'s do. The defaults suit a codec that has
/// no lasting headers and never reorders.
pub(crate) trait Reader {
    /// Reads a packet that is not empty, and adds its pictures to `graph`.
    fn inspect(&mut self, packet: &[u8], graph: &mut Graph) -> Facts;

    /// Forgets all pictures and keeps the lasting headers.
    fn restart(&mut self);

    fn reconfigure(&mut self, _extradata: &[u8]) {}

    fn set_size(&mut self, _width: u32, _height: u32) {}

    fn preamble(&self) -> Vec<u8> {
        Vec::new()
    }

    fn prime(&mut self, _preamble: &[u8]) {}

    fn join(&self, _preamble: &[u8], packet: &[u8]) -> Vec<u8> {
        packet.to_vec()
    }

    fn format(&self) -> Option<PictureFormat> {
        None
    }

    fn colors(&self) -> Option<Colors> {
        self.format().map(|format| Colors {
            full_range: format.full_range,
            codes: [format.primaries, format.transfer, format.matrix],
        })
    }

    fn workarounds(&self, _tag: [u8; 4]) -> Option<Workarounds> {
        None
    }

    fn is_turned(&self) -> bool {
        false
    }

    fn may_reorder(&self) -> bool {
        false
    }

    fn awaits_field(&self) -> bool {
        false
    }

    fn awaits_earlier_frames(&self) -> bool {
        false
    }

    fn delay(&self) -> u32 {
        self.may_reorder().into()
    }
}

impl Facts {
    /// Whether the headers show that something is missing or garbled.
    pub fn is_broken(&self) -> bool {
        self.irregular
            .is_some_and(|reason| BROKEN.contains(&reason))
    }

    /// Whether it holds lasting headers for later pictures, and no picture.
    pub fn is_only_config(&self) -> bool {
        self.carries_config && self.pictures == 0 && self.shows == Shows::Nothing
    }

    /// A packet that neither shows nor holds a picture.
    pub(crate) const NOTHING: Self = Self {
        shows: Shows::Nothing,
        pictures: 0,
        entry: Entry::No,
        order: 0,
        carries_config: false,
        self_contained: false,
        awaits_field: false,
        awaits_earlier_frames: false,
        irregular: None,
    };

    /// A packet that holds one picture and shows it.
    pub(crate) const FRAME: Self = Self {
        shows: Shows::Frame,
        pictures: 1,
        ..Self::NOTHING
    };

    /// A frame that needs neither earlier pictures nor earlier headers.
    pub(crate) const KEYFRAME: Self = Self {
        entry: Entry::Closed,
        self_contained: true,
        ..Self::FRAME
    };

    pub(crate) fn unknown(reason: Reason) -> Self {
        Self {
            shows: Shows::Unknown,
            irregular: Some(reason),
            ..Self::FRAME
        }
    }

    /// Makes the packet irregular. It stops being an entry, which also puts it in one group with
    /// the pictures before it, whose output it may change.
    pub(crate) fn doubt(&mut self, reason: Reason) {
        self.irregular.get_or_insert(reason);
        self.entry = Entry::No;
    }
}

/// Whether a keyframe has been seen, for codecs with nothing else to remember.
#[derive(Clone, Default)]
pub(crate) struct Started(bool);

impl Started {
    /// The facts about a packet with one shown picture.
    pub fn frame(&mut self, key: bool) -> Facts {
        self.0 |= key;
        match (key, self.0) {
            (true, _) => Facts::KEYFRAME,
            (false, true) => Facts::FRAME,
            (false, false) => Facts::unknown(NO_START),
        }
    }
}

/// Whether a packet looks like a hole in a file.
pub(crate) fn is_blank(packet: &[u8]) -> bool {
    packet.iter().all(|&byte| byte == 0)
}

/// Whether a step between two frames leaves room for another. Film shown at a television's rate
/// has steps of one and a half times the least.
pub(crate) fn is_gap(step: u64, least_step: u64) -> bool {
    step.saturating_mul(4) >= least_step.saturating_mul(7)
}
