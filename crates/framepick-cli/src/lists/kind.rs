//! The two kinds of list.

/// What a list holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Frames,
    Times,
}

impl Kind {
    pub(super) fn option(self) -> &'static str {
        match self {
            Self::Frames => "--frames",
            Self::Times => "--at",
        }
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Frames => "frame numbers",
            Self::Times => "times",
        }
    }
}
