//! The content of an index. Plain data.

use std::sync::Arc;

use super::description::Description;
use super::map::{Map, require};
use super::timeline::Timeline;

/// How an index was made, which decides what it assumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IndexKind {
    /// From an MP4's or an AVI's own tables, checked against the first group and each group that is read.
    Tables,
    /// From the headers of every packet. Groups that gave cause were decoded.
    Scanned,
    /// From decoding everything.
    Decoded,
    /// From the header's duration and rate. Only [`Seek::Approximate`](crate::Seek) makes it.
    Estimated,
}

impl IndexKind {
    /// The name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tables => "tables",
            Self::Scanned => "scanned",
            Self::Decoded => "decoded",
            Self::Estimated => "estimated",
        }
    }
}

/// An index. Immutable.
#[derive(Debug, PartialEq)]
pub(crate) struct Table {
    pub stream: usize,
    pub description: Description,
    pub timeline: Timeline,
    pub layout: Layout,
}

/// What is known of where the frames are.
#[derive(Debug, PartialEq)]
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
        require(self.timeline.is_sound(), "timestamps")?;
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

    pub(crate) fn kind(&self) -> IndexKind {
        match &self.layout {
            Layout::Mapped(map) => map.kind,
            Layout::Estimated { .. } => IndexKind::Estimated,
        }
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
