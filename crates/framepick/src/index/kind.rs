//! The ways in which an index is made.

/// How an index was made, which decides what it assumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IndexKind {
    /// From an MP4's or an AVI's own tables, checked against the first group.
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
