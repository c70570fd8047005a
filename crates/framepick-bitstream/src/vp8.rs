//! VP8: one frame in each packet, shown or not (RFC 6386, section 9).

use crate::bits::require;
use crate::graph::Graph;
use crate::reader::{Reader, Started, UNREADABLE};
use crate::{Entry, Facts, Shows};

#[derive(Clone, Default)]
pub(crate) struct Vp8 {
    started: Started,
}

impl Vp8 {
    fn read(&mut self, packet: &[u8]) -> Option<Facts> {
        let (&[low, middle, high], mut rest) = packet.split_first_chunk()?;
        let tag = u32::from_le_bytes([low, middle, high, 0]);
        let (key, shown, header_size) = (tag & 1 == 0, tag & 0x10 != 0, (tag >> 5) as usize);
        if key {
            let (size, after) = rest
                .strip_prefix(&[0x9d, 0x01, 0x2a])?
                .split_first_chunk::<4>()?;
            require(
                size.chunks(2)
                    .all(|side| side[0] != 0 || side[1] & 0x3f != 0),
            )?;
            rest = after;
        }
        let header = rest
            .get(..header_size)
            .filter(|header| !header.is_empty())?;
        let mut facts = self.started.frame(key);
        if key && (!shown || keeps_segment_map(header)) {
            facts.entry = Entry::No;
        }
        if !shown && facts.irregular.is_none() {
            facts.shows = Shows::Nothing;
        }
        Some(facts)
    }
}

impl Reader for Vp8 {
    fn inspect(&mut self, packet: &[u8], _: &mut Graph) -> Facts {
        self.read(packet).unwrap_or(Facts::unknown(UNREADABLE))
    }

    fn restart(&mut self) {
        *self = Self::default();
    }
}

/// Whether a key frame uses segments without sending a map. FFmpeg then takes the previous
/// frame's map, the only state that a key frame does not reset.
fn keeps_segment_map(header: &[u8]) -> bool {
    let byte = |at: usize| u32::from(header.get(at).copied().unwrap_or_default());
    // Four even-odds decisions of the boolean decoder never look past two bytes.
    let (mut value, mut range) = (byte(0) << 8 | byte(1), 255_u32);
    let [_colour_space, _clamping, segmented, sends_map] = [(); 4].map(|()| {
        let split = 1 + (range - 1) / 2;
        let bit = value >= split << 8;
        (value, range) = if bit {
            (value - (split << 8), range - split)
        } else {
            (value, split)
        };
        if range < 128 {
            (value, range) = (value << 1, range << 1);
        }
        bit
    });
    segmented && !sends_map
}
