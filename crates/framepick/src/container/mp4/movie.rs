//! An MP4 without its media.

use std::ops::Range;

use super::boxes;
use super::track::Track;
use crate::container::block::Block;
use crate::error::Error;

/// How much of a fragmented file to outline.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Extent {
    #[default]
    Whole,
    /// Enough to describe the streams, for when an index has the packets.
    Header,
    /// Only the fragments from this offset on.
    From(u64),
}

/// All of a file but its media, checked against the limits. FFmpeg reads its header from here.
#[derive(Clone, Default)]
pub(crate) struct Movie {
    /// Ascending, and apart.
    pub(in crate::container) blocks: Vec<Block>,
    /// Where FFmpeg is told that the file ends.
    pub end: u64,
    pub(in crate::container) extent: Extent,
    pub(super) moov: Option<Place>,
    pub(super) is_fragmented: bool,
}

#[derive(Clone)]
pub(super) struct Place {
    pub block: usize,
    pub bytes: Range<usize>,
    pub is_cut: bool,
}

impl Movie {
    /// The whole `moov` box, or nothing.
    pub(crate) fn moov(&self) -> &[u8] {
        let held = |at: &Place| &self.blocks[at.block].data[at.bytes.clone()];
        self.moov.as_ref().map_or(&[], held)
    }

    pub(crate) fn body(&self) -> &[u8] {
        boxes::find(self.moov(), &[b"moov"]).unwrap_or_default()
    }

    pub(crate) fn tracks(&self) -> impl Iterator<Item = Track<'_>> {
        boxes::children(self.body())
            .filter(|(kind, _)| kind == b"trak")
            .map(|(_, body)| Track(body))
    }

    /// The video track with this id.
    pub(crate) fn track(&self, id: i32) -> Option<Track<'_>> {
        self.tracks()
            .find(|track| track.handles(b"vide") && track.id() == Some(id as u32))
    }

    pub(in crate::container) fn has_sound(&self) -> bool {
        self.tracks().any(|track| track.handles(b"soun"))
    }

    pub(crate) fn last_duration(&self, id: i32) -> Option<i64> {
        self.track(id)
            .filter(|_| !self.is_fragmented)?
            .last_duration()
    }

    pub(crate) fn is_fragmented(&self) -> bool {
        self.is_fragmented
    }

    /// Why FFmpeg cannot open it, where the layout tells.
    pub(in crate::container) fn defect(&self) -> Option<Error> {
        let cause = match &self.moov {
            None => "has no moov box",
            Some(moov) if moov.is_cut => "ends inside its moov box",
            Some(_) => return None,
        };
        Some(Error::format(format!(
            "this MP4 {cause}, which lists the frames: its recording or its download never finished"
        )))
    }
}
