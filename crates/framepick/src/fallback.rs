//! Why a slower, surer way was taken.

use std::fmt;

/// A step down to a slower, surer way. Its text, and any text within it, names the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fallback {
    /// The file was scanned, since its sample tables could not be trusted.
    TablesUnused(&'static str),
    /// The file was scanned, since it has nothing to estimate an index from.
    NoEstimate,
    /// Some groups were decoded to index them.
    DecodedToIndex(&'static str),
    /// An entry point is damaged or false, so decoding starts earlier there.
    FalseEntry,
    /// The timestamps were repaired.
    TimesRepaired(&'static str),
    /// A group was decoded on one thread, with nothing skipped.
    Walked(&'static str),
    /// The entry points of the named codec are not proved, so it is read from its start.
    Unproved(&'static str),
    /// Decoding began at an earlier entry point.
    EarlierEntry(&'static str),
    /// A damaged group got a decoder of its own.
    DamagedGroup,
    /// Every packet's headers were read, to find the entry points and their parameter sets.
    HeadersRead(&'static str),
    /// A group is other than the index says. Its pictures were matched to frames one by one.
    NumbersKept(&'static str),
    /// The frame cache could not be used, or could not be written.
    NotCached(&'static str),
}

#[cfg(feature = "serde")]
impl serde::Serialize for Fallback {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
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
            Self::HeadersRead(cause) => write!(f, "read every packet's headers: {cause}"),
            Self::NotCached(cause) => write!(f, "not kept in the frame cache: {cause}"),
            Self::NumbersKept(cause) => write!(f, "the frames keep their numbers, though {cause}"),
        }
    }
}
