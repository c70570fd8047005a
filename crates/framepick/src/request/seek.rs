//! How sure an index must be.

/// How much work opening does to learn where the frames are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Seek {
    /// The cheapest index that can be trusted for this file.
    #[default]
    Exact,
    /// An index made by decoding everything.
    Verified,
    /// No scan. The count and the frame numbers may be estimates; the times returned are true.
    Approximate,
}
