//! What every kind of source becomes once it is open.

use std::ops::Range;
use std::sync::Arc;

use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};

/// An opened source. Shared by threads, and still usable in a forked child.
pub(crate) trait Bytes: Send + Sync {
    /// The size when it was opened.
    fn len(&self) -> u64;

    /// Fills all of `into`, which lies within `len()`, and counts what it fetched on `control`.
    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()>;

    /// Whether each read costs a round trip, so that few large reads beat many small ones.
    fn is_remote(&self) -> bool {
        false
    }

    /// Names this version of the content without reading it, where that can be trusted.
    ///
    /// It holds for what was read only if it is the same after the read as before.
    fn identity(&self) -> Option<Identity> {
        None
    }

    /// The same source at its present size, if that is larger.
    fn grown(&self) -> Result<Option<Arc<dyn Bytes>>> {
        let message = "only a local file can be refreshed, given by its path or opened plainly";
        Err(Error::invalid(message))
    }

    /// Announces ranges in the order in which they will be read, until the guard is dropped.
    fn prefetch(&self, _ranges: Vec<Range<u64>>, _control: &Control) -> Option<Box<dyn Send>> {
        None
    }
}

/// Equal only for equal content, in any process. It is a digest, so it shows no URL's secrets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Identity([u8; 32]);

impl Identity {
    /// `kind` keeps the fields of different kinds of source apart.
    pub(super) fn new(kind: &str, fields: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for field in [kind.as_bytes()].iter().chain(fields) {
            hasher.update(&(field.len() as u64).to_le_bytes());
            hasher.update(field);
        }
        Self(hasher.finalize().into())
    }

    pub(crate) fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

/// The source ended before the size that it had when it was opened.
pub(super) fn shrank() -> Error {
    let message = "it has become shorter since it was opened";
    Error::new(ErrorKind::Io, message)
}
