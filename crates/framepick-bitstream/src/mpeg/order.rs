//! The order of display where B pictures lie between two references.

use crate::reader::Reason;

pub(super) const LOW_DELAY: Reason = "a stream that announces no reordering has B pictures";
pub(super) const NEW_FORMAT: Reason = "the picture format changes, which may cost a frame";
pub(super) const BROKEN_LINK: Reason = "a group of pictures has a broken link";

/// Orders frames: a B picture is shown at once, a reference when the next one arrives.
#[derive(Clone, Default)]
pub(super) struct Order {
    references: i32,
    pub b_pictures: u32,
}

impl Order {
    pub fn place(&mut self, is_b: bool) -> i64 {
        if is_b {
            self.b_pictures = self.b_pictures.saturating_add(1);
        } else {
            *self = Self {
                references: self.references.saturating_add(1),
                b_pictures: 0,
            };
        }
        i64::from(self.references) << 32 | i64::from(if is_b { self.b_pictures } else { u32::MAX })
    }
}
