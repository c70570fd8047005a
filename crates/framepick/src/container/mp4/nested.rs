//! Lists boxes as FFmpeg finds them, at any depth.

use super::boxes::{Kind, children};
use crate::error::{Error, Result};

/// The boxes whose bodies FFmpeg reads as more boxes.
const PARENTS: [&Kind; 20] = [
    b"moov", b"mdia", b"minf", b"stbl", b"edts", b"dinf", b"mvex", b"moof", b"traf", b"tref",
    b"udta", b"ilst", b"wave", b"sinf", b"schi", b"iprp", b"ipco", b"meta", b"stsd", b"trak",
];
/// Where a sample description's boxes start, for data, the versions of sound, and pictures.
const DESCRIPTION_LENS: [usize; 5] = [8, 28, 44, 64, 78];
/// FFmpeg gives up sooner.
const DEEPEST: usize = 16;

/// A box and the boxes within it, in the order stored.
pub(super) struct Boxes<'a>(pub Vec<(Kind, &'a [u8])>);

impl<'a> Boxes<'a> {
    pub(super) fn all(&self, kind: &Kind) -> impl Iterator<Item = &'a [u8]> {
        let found = self.0.iter().filter(move |(own, _)| own == kind);
        found.map(|&(_, body)| body)
    }

    /// `None` also for a box that is repeated.
    pub(super) fn only(&self, kind: &Kind) -> Option<&'a [u8]> {
        let mut all = self.all(kind);
        all.next().filter(|_| all.next().is_none())
    }

    /// Adds a box, and what it holds unless it is a track.
    pub(super) fn add(&mut self, kind: Kind, body: &'a [u8], depth: usize) -> Result<()> {
        if depth > DEEPEST {
            return Err(damaged("its boxes are nested too deeply"));
        }
        self.0.push((kind, body));
        match &kind {
            b"trak" => Ok(()),
            b"stsd" => {
                let entries = children(body.get(8..).unwrap_or_default());
                let mut lists = entries.flat_map(|(_, entry)| {
                    DESCRIPTION_LENS
                        .into_iter()
                        .filter_map(|len| entry.get(len..))
                });
                // Each level is searched five times, so few are allowed.
                lists.try_for_each(|list| self.add_children(list, depth + DEEPEST / 3))
            }
            // Its version is optional, so its boxes start at the handler.
            b"meta" => match body.chunks(4).position(|word| word == b"hdlr") {
                Some(at) => self.add_children(&body[4 * at.saturating_sub(1)..], depth),
                None => Ok(()),
            },
            _ if is_parent(&kind, body) => self.add_children(body, depth),
            _ => Ok(()),
        }
    }

    pub(super) fn add_children(&mut self, bytes: &'a [u8], depth: usize) -> Result<()> {
        children(bytes).try_for_each(|(kind, body)| self.add(kind, body, depth + 1))
    }
}

pub(super) fn is_parent(kind: &Kind, body: &[u8]) -> bool {
    // Some writers disguise a `moov` until it is complete.
    let is_disguised =
        matches!(kind, b"free" | b"hoov") && matches!(body.get(4..8), Some(b"mvhd" | b"cmov"));
    PARENTS.contains(&kind) || is_disguised
}

pub(super) fn damaged(what: &str) -> Error {
    Error::format(format!("its header is damaged: {what}"))
}
