//! MPEG-1, MPEG-2, MPEG-4 part 2 and VC-1, in which B pictures lie between two references.

mod headers;
mod mpeg2;
mod mpeg4;
mod vc1;

pub(crate) use mpeg2::Mpeg2;
pub(crate) use mpeg4::Mpeg4;
pub(crate) use vc1::Vc1;

use crate::reader::Reason;

const LOW_DELAY: Reason = "a stream that announces no reordering has B pictures";
const NEW_FORMAT: Reason = "the picture format changes, which may cost a frame";
const BROKEN_LINK: Reason = "a group of pictures has a broken link";

/// Orders frames: a B picture is shown at once, a reference when the next one arrives.
#[derive(Clone, Default)]
struct Order {
    references: i32,
    b_pictures: u32,
}

impl Order {
    fn place(&mut self, is_b: bool) -> i64 {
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
