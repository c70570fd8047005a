//! Flags the frames that could change if the file were to grow.
//!
//! The index knows most of them. But a raw stream does not show where its last packet should end,
//! and testing that takes a decode, which waits until that packet's frame is read.

use std::sync::Arc;

use framepick_bitstream::Codec;
use framepick_ffmpeg::Picture;

use super::Packets;
use crate::codec::LastPacket;
use crate::container::is_raw_stream;
use crate::control::Control;
use crate::error::Result;

impl Packets {
    /// `picture` is the frame's.
    pub(super) fn is_unsettled(
        &self,
        frame: usize,
        picture: &Picture,
        control: &Control,
    ) -> Result<bool> {
        let (container, map) = (&self.container, &self.map);
        if self.awaits_test(frame) {
            let (list, start) = (&map.packets, map.start(map.entry_for(frame)));
            let last = LastPacket {
                container,
                list,
                start,
            };
            let is_torn = last.is_overread(&picture.copy_planes()?, control)?;
            self.ends_torn.store(Some(Arc::new(is_torn)));
        }
        let is_torn = || self.ends_torn.load().as_deref() == Some(&true);
        Ok(map.is_unsettled(frame) || self.may_be_torn(frame) && is_torn())
    }

    /// Whether reading this frame will decode the way to it a second time.
    pub(crate) fn awaits_test(&self, frame: usize) -> bool {
        self.may_be_torn(frame) && self.ends_torn.load().is_none()
    }

    fn may_be_torn(&self, frame: usize) -> bool {
        let (container, map) = (&self.container, &self.map);
        map.end_of(frame) == map.packets.end()
            && !(map.ends_whole || map.is_unsettled(frame))
            && container.codec.traits().overreads
            && container.codec != Codec::Unproved
            && is_raw_stream(container.format)
    }
}
