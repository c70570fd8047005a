//! Follows the decoded picture buffer, to order pictures and find what each one needs.

use std::sync::Arc;

use super::rps::{MOST_REFERENCES, Reference};
use super::slice::Picture;
use super::sps::Sps;
use crate::graph::{Graph, Node, NodeId};
use crate::nal::{NEW_SEQUENCE, OutputOrder, unwrap_count};
use crate::reader::{NO_REFERENCE, NO_START, Reason, UNREADABLE};
use crate::{Entry, Facts, Shows};

#[derive(Clone, Copy)]
struct Stored {
    count: i32,
    node: NodeId,
}

/// The latest intra random access point.
#[derive(Clone, Copy)]
struct Irap {
    count: i32,
    /// Decoding began here, so the pictures before it are absent.
    is_start: bool,
    /// Its RASL pictures are not decoded.
    begins_sequence: bool,
}

#[derive(Clone, Default)]
pub(super) struct Buffer {
    pictures: [Option<Stored>; MOST_REFERENCES + 1],
    /// The picture from which order counts are derived (`prevTid0Pic`).
    anchor: Option<Stored>,
    irap: Option<Irap>,
    pub order: OutputOrder,
    /// The last picture's.
    sps: Option<Arc<Sps>>,
    /// An end of sequence unit came after the last picture.
    pub ended: bool,
}

impl Buffer {
    /// Takes in a picture, and adds `node` for it to `graph`.
    pub fn add(
        &mut self,
        picture: &Picture,
        sps: &Arc<Sps>,
        node: Node,
        graph: &mut Graph,
    ) -> Result<Facts, Reason> {
        let header = picture.header;
        let mut facts = Facts::FRAME;
        let irap = if header.is_irap() {
            self.begin_group(picture, sps, &mut facts)?
        } else {
            self.irap.ok_or(NO_START)?
        };
        if !self.sps.as_ref().is_some_and(|last| Arc::ptr_eq(last, sps)) {
            // FFmpeg then empties its buffer, and skips the leading pictures that follow.
            if self.sps.replace(sps.clone()).is_some() && !header.is_idr() {
                facts.doubt(NEW_SEQUENCE);
            }
        }
        let count = if header.is_irap() {
            irap.count
        } else {
            self.count(picture, sps)?
        };
        let place = self.order.place(count, Some(sps.reorder_depth));
        facts.order = place.key;
        place
            .doubt
            .into_iter()
            .for_each(|reason| facts.doubt(reason));
        if !place.is_last {
            facts.entry = Entry::No;
        }
        if !header.is_irap() && (self.ended || header.is_leading() != (count < irap.count)) {
            facts.doubt("a picture's type does not fit its place in the sequence");
        }
        if sps.codes_fields {
            facts.irregular.get_or_insert("pictures are fields");
        }
        if !picture.is_output {
            facts.shows = Shows::Nothing;
            facts.doubt("a picture is marked as not for output");
        }
        if header.is_rasl() && irap.begins_sequence {
            if !irap.is_start {
                facts.shows = Shows::Nothing;
                facts.doubt("leading pictures follow a splice");
            }
            graph.add(node, []);
            return Ok(facts);
        }

        // The whole set is needed, used or not: FFmpeg invents a picture for each absent one.
        let mut kept = [None; MOST_REFERENCES + 1];
        for (slot, reference) in kept.iter_mut().zip(picture.references.references()) {
            *slot = self.find(reference, count, sps);
            let before_start = irap.begins_sequence
                && (header.is_irap() || (header.is_leading() && !reference.used));
            let trails = !header.is_irap() && !header.is_leading();
            match slot {
                None if !before_start => facts.doubt(NO_REFERENCE),
                Some(stored) if trails && reference.used && stored.count < irap.count => {
                    facts.doubt("a picture refers across a random access point");
                }
                _ => {}
            }
        }
        let needs = kept
            .iter()
            .chain([&self.anchor])
            .flatten()
            .map(|stored| stored.node);
        let stored = Some(Stored {
            count,
            node: graph.add(node, needs),
        });
        kept[MOST_REFERENCES] = stored;
        self.pictures = kept;
        if header.anchors_counts() {
            self.anchor = stored;
        }
        Ok(facts)
    }

    fn begin_group(
        &mut self,
        picture: &Picture,
        sps: &Sps,
        facts: &mut Facts,
    ) -> Result<Irap, Reason> {
        let header = picture.header;
        let is_start = self.irap.is_none();
        let begins_sequence = is_start || self.ended || header.is_idr() || header.is_bla();
        facts.entry = if header.is_closed() {
            Entry::Closed
        } else {
            Entry::Open
        };
        let drops = picture.drops_waiting_frames || (self.ended && !header.is_idr());
        let frames_wait = self.sps.as_ref().is_some_and(|last| last.reorder_depth > 0);
        if begins_sequence && drops && frames_wait {
            facts.doubt("a keyframe discards the frames still waiting to be shown");
        }
        if header.is_bla() {
            facts
                .irregular
                .get_or_insert("the stream was spliced at a BLA picture");
        }
        if begins_sequence {
            self.order.begin_epoch();
            (self.pictures, self.anchor) = Default::default();
        }
        self.ended = false;
        let irap = Irap {
            count: self.count(picture, sps)?,
            is_start,
            begins_sequence,
        };
        self.irap = Some(irap);
        Ok(irap)
    }

    fn count(&self, picture: &Picture, sps: &Sps) -> Result<i32, Reason> {
        let low = picture.count_low_bits;
        let previous = self.anchor.map_or(low as i32, |anchor| anchor.count);
        unwrap_count(previous, low, sps.count_bits).ok_or(UNREADABLE)
    }

    /// The one stored picture that `reference` names.
    fn find(&self, reference: &Reference, current: i32, sps: &Sps) -> Option<Stored> {
        let mut matches = self.pictures.iter().flatten().filter(|stored| {
            if reference.low_bits_only {
                stored.count & ((1 << sps.count_bits) - 1) == reference.count
            } else {
                Some(stored.count) == current.checked_add(reference.count)
            }
        });
        matches.next().copied().filter(|_| matches.next().is_none())
    }
}
