//! The latest copy of each kind of lasting header.

use std::sync::Arc;

use crate::nal::Origin;
use crate::start_code::{START_CODE, trim_zeros};

/// Bounds the preamble. Decoders read less than this of any of these headers.
const LONGEST: usize = 512;

/// Stands for the zeros at the end of a header, which may be fields or any amount of stuffing.
const PADDING: [u8; 2] = [0; 2];

#[derive(Clone)]
struct Header {
    unit: Arc<[u8]>,
    in_preamble: bool,
}

/// Kinds are numbered in the order in which a stream has them.
#[derive(Clone)]
pub(super) struct Headers<const KINDS: usize>([Option<Header>; KINDS]);

impl<const KINDS: usize> Headers<KINDS> {
    pub fn new() -> Self {
        Self([const { None }; KINDS])
    }

    pub fn get(&self, kind: usize) -> Option<&[u8]> {
        self.0[kind].as_ref().map(|header| &*header.unit)
    }

    /// Returns whether the header differs from the last of its kind.
    pub fn store(&mut self, kind: usize, unit: &[u8], origin: Origin) -> bool {
        let unit = trim_zeros(&unit[..unit.len().min(LONGEST)]);
        match &mut self.0[kind] {
            Some(header) if trim_zeros(&header.unit) == unit && origin != Origin::Preamble => false,
            slot => {
                *slot = Some(Header {
                    unit: [unit, &PADDING].concat().into(),
                    in_preamble: origin != Origin::Extradata,
                });
                true
            }
        }
    }

    pub fn remove(&mut self, kind: usize) -> bool {
        self.0[kind].take().is_some()
    }

    pub fn set_in_preamble(&mut self, in_preamble: bool) {
        self.0
            .iter_mut()
            .flatten()
            .for_each(|header| header.in_preamble = in_preamble);
    }

    pub fn preamble(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for header in self.0.iter().flatten().filter(|header| header.in_preamble) {
            out.extend(START_CODE);
            out.extend(&*header.unit);
        }
        out
    }
}
