//! What the headers of a packet say, in terms that every codec shares.

use std::ops::Range;

/// What a packet adds to the output of a serial decode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shows {
    /// Exactly one frame, or the first field of one.
    Frame,
    /// The second field of the frame that the previous packet began.
    SecondField,
    /// Nothing, by design: an invisible picture, a placeholder, headers alone, an empty packet.
    Nothing,
    /// The headers do not tell. Always comes with [`Facts::irregular`].
    Unknown,
}

/// Whether decoding can start at a packet, given the preamble.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// It cannot, or that is not certain.
    No,
    /// Every later packet decodes exactly.
    Closed,
    /// Every frame shown from this packet's frame onwards decodes exactly. Frames stored after it
    /// but shown before it may need the previous group.
    Open,
}

/// The facts about one packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    /// What the packet adds to the output.
    pub shows: Shows,
    /// How many coded pictures a decoder reconstructs from it. A pair of fields counts once, at
    /// its first field, and showing a stored picture again counts as none.
    pub pictures: u8,
    /// Whether decoding can start here. Only a packet that shows a frame is ever an entry.
    pub entry: Entry,
    /// Sorting the frames seen by one inspector by this key gives their order of display.
    pub order: i64,
    /// The packet holds parameter sets or sequence headers that outlive it.
    pub carries_config: bool,
    /// The packet holds all the parameter sets or sequence headers that its own picture needs.
    pub self_contained: bool,
    /// It ends with the first field of a frame, whose second is still to come.
    pub awaits_field: bool,
    /// The headers so far leave room for frames that are shown before one that is stored already.
    pub awaits_earlier_frames: bool,
    /// Why only decoding can tell what is shown around this packet, and in which order.
    pub irregular: Option<&'static str>,
}

/// The colour tags that the active headers give, as in [`PictureFormat`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Colors {
    /// Whether samples use the full range.
    pub full_range: Option<bool>,
    /// The primaries, the transfer characteristics and the matrix coefficients.
    pub codes: [Option<u8>; 3],
}

/// The picture format that a stream's headers announce. Colour tags are ITU-T H.273 code points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PictureFormat {
    /// Width after cropping.
    pub width: u32,
    /// Height after cropping.
    pub height: u32,
    /// The name of the pixel format that FFmpeg's decoder gives, such as `yuv420p10le`.
    pub pixel_format: &'static str,
    /// Whether samples use the full range, if the headers say.
    pub full_range: Option<bool>,
    /// Matrix coefficients, if the headers say.
    pub matrix: Option<u8>,
    /// Colour primaries, if the headers say.
    pub primaries: Option<u8>,
    /// Transfer characteristics, if the headers say.
    pub transfer: Option<u8>,
    /// Width over height of one pixel, if the headers say.
    pub pixel_aspect: Option<(u32, u32)>,
    /// Frames a second as a fraction, if the headers say.
    pub frame_rate: Option<(u32, u32)>,
}

/// How much of a packet the decoder must see.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Keep {
    /// The whole packet.
    All,
    /// None of it.
    Nothing,
    /// These byte ranges, joined into one packet.
    Parts(Vec<Range<usize>>),
}

/// The pruner's decision about one packet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// What to send to the decoder.
    pub keep: Keep,
    /// How many coded pictures the kept bytes hold, counted as in [`Facts::pictures`].
    pub pictures: u8,
    /// Whether the kept bytes still show the packet's frame.
    pub shows_frame: bool,
}
