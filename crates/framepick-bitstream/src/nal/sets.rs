//! The parameter sets of one kind that a decoder holds.

use std::sync::Arc;

use super::Framing;
use crate::bits::require;
use crate::reader::Reason;

pub(crate) const NEW_SEQUENCE: Reason = "the sequence parameters change without an IDR picture";

/// Bounds the preamble. Real sets, with all their scaling lists, stay far below it.
const LARGEST: usize = 4096;

/// Where a parameter set comes from, which decides whether the preamble must hold it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Extradata,
    Packet,
    Preamble,
}

#[derive(Clone)]
struct Set<T> {
    id: u32,
    unit: Arc<[u8]>,
    parsed: Arc<T>,
    in_preamble: bool,
}

/// Sorted by id.
#[derive(Clone)]
pub(crate) struct Sets<T>(Vec<Set<T>>);

impl<T> Default for Sets<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// What storing a set did.
pub(crate) struct Stored {
    pub id: u32,
    pub changed: bool,
}

impl<T> Sets<T> {
    /// The same pointer for as long as the set stays unchanged.
    pub fn get(&self, id: u32) -> Option<&Arc<T>> {
        let at = self.0.binary_search_by_key(&id, |set| set.id).ok()?;
        Some(&self.0[at].parsed)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|set| &*set.parsed)
    }

    /// The set with this id or, without one, the only set.
    pub fn active_or_only(&self, id: Option<u32>) -> Option<&T> {
        match (id, &self.0[..]) {
            (Some(id), _) => Some(self.get(id)?),
            (None, [only]) => Some(&only.parsed),
            (None, _) => None,
        }
    }

    /// Stores `unit`, which has no padding. `parse` gives its id and meaning, and runs only if the
    /// bytes are new.
    pub fn store(
        &mut self,
        unit: &[u8],
        origin: Origin,
        parse: impl FnOnce() -> Option<(u32, T)>,
    ) -> Option<Stored> {
        if let Some(set) = self.0.iter_mut().find(|set| *set.unit == *unit) {
            set.in_preamble |= origin == Origin::Preamble;
            return Some(Stored {
                id: set.id,
                changed: false,
            });
        }
        require(unit.len() <= LARGEST)?;
        let (id, parsed) = parse()?;
        let in_preamble = origin != Origin::Extradata;
        let set = Set {
            id,
            unit: unit.into(),
            parsed: Arc::new(parsed),
            in_preamble,
        };
        match self.0.binary_search_by_key(&id, |set| set.id) {
            Ok(at) => self.0[at] = set,
            Err(at) => self.0.insert(at, set),
        }
        Some(Stored { id, changed: true })
    }

    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.0.retain(|set| keep(&set.parsed));
    }

    /// Puts every set in the preamble, or takes every set out of it.
    pub fn set_in_preamble(&mut self, in_preamble: bool) {
        self.0
            .iter_mut()
            .for_each(|set| set.in_preamble = in_preamble);
    }

    pub fn write_preamble(&self, framing: Framing, out: &mut Vec<u8>) {
        self.0
            .iter()
            .filter(|set| set.in_preamble)
            .for_each(|set| framing.write(&set.unit, out));
    }
}
