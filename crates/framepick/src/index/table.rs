//! The content of an index. Plain data.

use std::sync::Arc;

use super::description::Description;
use super::kind::IndexKind;
use super::map::{Map, require};
use super::timeline::Timeline;

/// An index. Nothing that a read finds ever changes it, so a frame's number never moves.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Table {
    pub stream: usize,
    pub description: Description,
    pub timeline: Timeline,
    pub layout: Layout,
    /// The file's header describes more than it holds.
    pub is_truncated: bool,
}

/// What is known of where the frames are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Layout {
    Mapped(Arc<Map>),
    Estimated {
        /// Ascending, from 0.
        keyframes: Vec<u32>,
        /// The lasting headers as of the first picture.
        preamble: Vec<u8>,
    },
}

impl Table {
    /// Checks everything that the rest of the crate takes for granted.
    pub(super) fn checked(self) -> Result<Self, &'static str> {
        let count = self.len();
        require((1..=i32::MAX as usize).contains(&count), "frame count")?;
        require(self.timeline.is_valid(), "timestamps")?;
        require(self.description.pixels() > 0, "picture size")?;
        match &self.layout {
            Layout::Mapped(map) => require(map.frames.len() == count, "frames")?,
            Layout::Estimated { keyframes, .. } => require(
                keyframes.first() == Some(&0) && keyframes.is_sorted(),
                "entry points",
            )?,
        }
        Ok(self)
    }

    pub(crate) fn len(&self) -> usize {
        self.timeline.ticks.len()
    }

    /// `None` for an estimate.
    pub(crate) fn map(&self) -> Option<&Arc<Map>> {
        match &self.layout {
            Layout::Mapped(map) => Some(map),
            Layout::Estimated { .. } => None,
        }
    }

    pub(crate) fn kind(&self) -> IndexKind {
        self.map().map_or(IndexKind::Estimated, |map| map.kind)
    }

    pub(crate) fn first_preamble(&self) -> &[u8] {
        match &self.layout {
            Layout::Mapped(map) => map.preamble(0),
            Layout::Estimated { preamble, .. } => preamble,
        }
    }

    /// The first frame of `frame`'s group.
    pub(crate) fn keyframe_for(&self, frame: usize) -> usize {
        (match &self.layout {
            Layout::Mapped(map) => map.entries[map.entry_for(frame)].frame,
            Layout::Estimated { keyframes, .. } => {
                keyframes[keyframes.partition_point(|&key| key as usize <= frame) - 1]
            }
        }) as usize
    }

    pub(crate) fn keyframes(&self) -> Vec<usize> {
        let mut keyframes: Vec<_> = match &self.layout {
            Layout::Mapped(map) => map
                .entries
                .iter()
                .map(|entry| entry.frame as usize)
                .collect(),
            Layout::Estimated { keyframes, .. } => {
                keyframes.iter().map(|&key| key as usize).collect()
            }
        };
        keyframes.retain(|&frame| frame < self.len());
        keyframes.dedup();
        keyframes
    }
}
