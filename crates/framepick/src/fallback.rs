//! Why a slower, surer way was taken.

use std::fmt;

/// A step down, with its cause. [`Stats::fallbacks`](crate::Stats) holds these as text.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fallback {
    TablesUnused(&'static str),
    NoEstimate,
    DecodedToIndex(&'static str),
    FalseEntry,
    TimesRepaired(&'static str),
    Walked(&'static str),
    /// With the codec's name.
    Unproved(&'static str),
    EarlierEntry(&'static str),
    DamagedGroup,
    IndexedAgain(&'static str),
}

impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WALKED: &str = "decoded on one thread with nothing skipped";
        match self {
            Self::TablesUnused(cause) => write!(f, "the sample tables were not used: {cause}"),
            Self::NoEstimate => {
                f.write_str("scanned: the file has no times or no length to estimate from")
            }
            Self::DecodedToIndex(cause) => write!(f, "decoded to index: {cause}"),
            Self::FalseEntry => {
                f.write_str("an entry point is damaged or false, so decoding starts earlier there")
            }
            Self::TimesRepaired(how) => f.write_str(how),
            Self::Walked(cause) => write!(f, "{WALKED}: {cause}"),
            Self::Unproved(codec) => {
                write!(f, "{WALKED}: the entry points of {codec} are not proved")
            }
            Self::EarlierEntry(cause) => write!(f, "decoded from an earlier entry point: {cause}"),
            Self::DamagedGroup => {
                f.write_str("decoded by a fresh decoder: the frame's group is damaged")
            }
            Self::IndexedAgain(cause) => write!(f, "indexed again: {cause}"),
        }
    }
}
