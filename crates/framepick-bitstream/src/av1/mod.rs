//! AV1: a packet is a temporal unit of hidden frames and one shown frame.
//!
//! All that a frame inherits (pixels, probabilities, motion, segments, film grain) lives in the
//! eight reference slots, so it needs just the frames that last wrote the slots that it reads.

mod frame;
mod obu;
mod sequence;

use std::sync::Arc;

use frame::{ALL_SLOTS, Frame, Header, Slots};
use obu::{Obu, obus};
use sequence::Sequence;

use crate::graph::{Graph, Node, NodeId, Role};
use crate::reader::{NO_CONFIG, NO_REFERENCE, NO_TILES, Reader, Reason, UNKNOWN_OBU, UNREADABLE};
use crate::{Entry, Facts, PictureFormat, Shows};

#[derive(Clone, Default)]
pub(crate) struct Av1 {
    sequence: Option<Arc<Sequence>>,
    /// FFmpeg never gives the extradata to dav1d, so a header from a packet belongs in the
    /// preamble even when the extradata has the same one.
    sequence_in_band: bool,
    size_varies: bool,
    slots: [Option<Stored>; 8],
}

#[derive(Clone, Copy)]
struct Stored {
    node: NodeId,
    order_hint: u32,
    is_key: bool,
    is_showable: bool,
}

/// What the units of one packet have said so far.
struct Unit {
    facts: Facts,
    frames: usize,
    shown: usize,
    /// The frame to which tile groups may be added.
    open: Option<NodeId>,
    awaits_tiles: bool,
}

impl Av1 {
    pub fn new(extradata: &[u8]) -> Self {
        let mut av1 = Self::default();
        av1.reconfigure(extradata);
        av1
    }

    fn set_sequence(&mut self, payload: &[u8]) -> Option<()> {
        if self
            .sequence
            .as_ref()
            .is_none_or(|sequence| sequence.payload != payload)
        {
            self.slots = [None; 8];
            self.sequence = Sequence::parse(payload).map(Arc::new);
        }
        self.sequence.as_ref().map(drop)
    }

    fn load_sequence(&mut self, data: &[u8]) -> Option<()> {
        let header = obus(data)
            .flatten()
            .find(|obu| obu.kind == obu::SEQUENCE_HEADER)?;
        self.set_sequence(header.payload)
    }

    fn read_obu(&mut self, obu: &Obu, unit: &mut Unit, graph: &mut Graph) -> Result<(), Reason> {
        match obu.kind {
            obu::FRAME | obu::FRAME_HEADER => return self.read_frame(obu, unit, graph),
            obu::TILE_GROUP | obu::REDUNDANT_FRAME_HEADER => {
                graph.extend(unit.open.ok_or(NO_TILES)?, obu.bytes.end);
                unit.awaits_tiles &= obu.kind != obu::TILE_GROUP;
                return Ok(());
            }
            obu::METADATA | obu::PADDING => {
                if let Some(frame) = unit.open {
                    graph.extend(frame, obu.bytes.end);
                    return Ok(());
                }
            }
            obu::SEQUENCE_HEADER => {
                unit.open = None;
                unit.facts.carries_config = true;
                unit.facts.self_contained |= unit.frames == 0;
                self.sequence_in_band = true;
                self.set_sequence(obu.payload).ok_or(UNREADABLE)?;
            }
            obu::TEMPORAL_DELIMITER => unit.open = None,
            _ => return Err(UNKNOWN_OBU),
        }
        let bytes = obu.bytes.clone();
        graph.add(
            Node {
                role: Role::Shared,
                bytes,
                pictures: 0,
                shows: false,
                pinned: false,
            },
            [],
        );
        Ok(())
    }

    fn read_frame(&mut self, obu: &Obu, unit: &mut Unit, graph: &mut Graph) -> Result<(), Reason> {
        let sequence = self.sequence.as_ref().ok_or(NO_CONFIG)?;
        if obu.spatial_id > 0 || sequence.has_spatial_layers() {
            return Err("the stream has spatial layers");
        }
        if sequence
            .operating_points
            .first()
            .is_some_and(|point| !point.includes(obu.temporal_id))
        {
            return Err("a frame lies outside the operating point");
        }
        let header = Header::parse(obu, sequence).ok_or(UNREADABLE)?;
        if unit.awaits_tiles {
            return Err(NO_TILES);
        }
        unit.frames += 1;
        let bytes = obu.bytes.clone();
        let node = Node {
            role: Role::Listed,
            bytes,
            pictures: 0,
            shows: true,
            pinned: false,
        };
        match header {
            Header::ShowExisting(_) if obu.kind == obu::FRAME => Err(UNREADABLE),
            Header::ShowExisting(slot) => {
                (unit.open, unit.shown) = (None, unit.shown + 1);
                self.show_existing(slot, node, graph)
            }
            Header::Coded(frame) => {
                if unit.frames == 1 && frame.is_key && frame.is_shown {
                    unit.facts.entry = Entry::Closed;
                }
                unit.facts.pictures = unit.facts.pictures.saturating_add(1);
                unit.shown += usize::from(frame.is_shown);
                unit.awaits_tiles = obu.kind == obu::FRAME_HEADER;
                let node = Node {
                    pictures: 1,
                    shows: frame.is_shown,
                    ..node
                };
                unit.open = Some(self.decode(&frame, node, graph)?);
                Ok(())
            }
        }
    }

    fn show_existing(&mut self, slot: usize, node: Node, graph: &mut Graph) -> Result<(), Reason> {
        let stored = self.slots[slot].ok_or(NO_REFERENCE)?;
        let node = graph.add(node, [stored.node]);
        if stored.is_key {
            self.write(
                ALL_SLOTS,
                Stored {
                    node,
                    is_showable: false,
                    ..stored
                },
            );
        }
        if stored.is_showable {
            Ok(())
        } else {
            Err("a frame is shown that is not showable")
        }
    }

    fn decode(&mut self, frame: &Frame, node: Node, graph: &mut Graph) -> Result<NodeId, Reason> {
        if self.select(frame.references).any(|stored| stored.is_none()) {
            return Err(NO_REFERENCE);
        }
        let differs = |hints: [u32; 8]| {
            (0..8).any(|slot| {
                frame.reads >> slot & 1 == 1
                    && self.slots[slot].is_some_and(|stored| stored.order_hint != hints[slot])
            })
        };
        let lost_reference = frame.expected_hints.is_some_and(differs);
        let node = graph.add(
            node,
            self.select(frame.reads).flatten().map(|stored| stored.node),
        );
        let Frame {
            order_hint,
            is_key,
            is_showable,
            ..
        } = *frame;
        self.write(
            frame.writes,
            Stored {
                node,
                order_hint,
                is_key,
                is_showable,
            },
        );
        self.size_varies |= is_key && frame.overrides_size;
        if lost_reference {
            Err(NO_REFERENCE)
        } else {
            Ok(node)
        }
    }

    fn select(&self, slots: Slots) -> impl Iterator<Item = Option<Stored>> {
        (0..8)
            .filter(move |slot| slots >> slot & 1 == 1)
            .map(|slot| self.slots[slot])
    }

    fn write(&mut self, slots: Slots, stored: Stored) {
        for slot in (0..8).filter(|slot| slots >> slot & 1 == 1) {
            self.slots[slot] = Some(stored);
        }
    }
}

impl Reader for Av1 {
    fn inspect(&mut self, packet: &[u8], graph: &mut Graph) -> Facts {
        let mut unit = Unit {
            facts: Facts::NOTHING,
            frames: 0,
            shown: 0,
            open: None,
            awaits_tiles: false,
        };
        let mut failure = None;
        for obu in obus(packet) {
            let result = obu
                .ok_or(UNREADABLE)
                .and_then(|obu| self.read_obu(&obu, &mut unit, graph));
            failure = failure.or(result.err());
        }
        let failure = failure
            .or(unit.awaits_tiles.then_some(NO_TILES))
            .or((unit.shown != 1).then_some("a temporal unit does not show exactly one frame"));
        let mut facts = Facts {
            shows: Shows::Frame,
            ..unit.facts
        };
        if let Some(reason) = failure {
            facts.shows = Shows::Unknown;
            facts.doubt(reason);
        }
        facts
    }

    fn restart(&mut self) {
        self.slots = [None; 8];
    }

    fn reconfigure(&mut self, extradata: &[u8]) {
        if !self.sequence_in_band {
            // An `av1C` record begins with a bit that no OBU has.
            self.load_sequence(match extradata {
                [0x80..=0xff, _, _, _, obus @ ..] => obus,
                obus => obus,
            });
        }
    }

    fn preamble(&self) -> Vec<u8> {
        match &self.sequence {
            Some(sequence) if self.sequence_in_band => {
                obu::write(obu::SEQUENCE_HEADER, &sequence.payload)
            }
            _ => Vec::new(),
        }
    }

    fn prime(&mut self, preamble: &[u8]) {
        self.sequence_in_band = self.load_sequence(preamble).is_some();
    }

    fn join(&self, preamble: &[u8], packet: &[u8]) -> Vec<u8> {
        let first = obus(packet)
            .flatten()
            .find(|obu| obu.kind != obu::TEMPORAL_DELIMITER);
        match first {
            Some(obu) if obu.kind != obu::SEQUENCE_HEADER => {
                let (delimiter, rest) = packet.split_at(obu.bytes.start);
                [delimiter, preamble, rest].concat()
            }
            Some(_) => packet.to_vec(),
            None => [packet, preamble].concat(),
        }
    }

    fn format(&self) -> Option<PictureFormat> {
        let sequence = self.sequence.as_ref()?;
        sequence
            .format
            .filter(|_| !self.size_varies && !sequence.has_spatial_layers())
    }
}
