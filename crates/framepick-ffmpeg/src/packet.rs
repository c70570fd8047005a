//! A packet from a demuxer.

use std::ptr::NonNull;

use crate::{Error, slice_or_empty, sys};

/// The kinds of side data that change how later packets decode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SideDataKind {
    /// Replaces the stream's extradata.
    Extradata,
    /// Replaces the colour palette.
    Palette,
}

impl SideDataKind {
    /// Every kind.
    pub const ALL: [Self; 2] = [Self::Extradata, Self::Palette];

    pub(crate) fn raw(self) -> sys::AVPacketSideDataType {
        match self {
            Self::Extradata => sys::AVPacketSideDataType::NEW_EXTRADATA,
            Self::Palette => sys::AVPacketSideDataType::PALETTE,
        }
    }
}

/// Decoder state that the container delivers beside a packet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SideData {
    /// What it replaces.
    pub kind: SideDataKind,
    /// The new value.
    pub bytes: Vec<u8>,
}

/// An owned `AVPacket`.
pub struct Packet(NonNull<sys::AVPacket>);

// SAFETY: a packet has no tie to a thread.
unsafe impl Send for Packet {}

impl Packet {
    pub(crate) fn new() -> Result<Self, Error> {
        // SAFETY: allocates an empty packet, or returns null.
        NonNull::new(unsafe { sys::av_packet_alloc() })
            .map(Self)
            .ok_or(Error::OUT_OF_MEMORY)
    }

    pub(crate) fn as_ptr(&mut self) -> *mut sys::AVPacket {
        self.0.as_ptr()
    }

    pub(crate) fn raw(&self) -> &sys::AVPacket {
        // SAFETY: owned, and changed only through `&mut self`.
        unsafe { self.0.as_ref() }
    }

    /// The coded bytes.
    pub fn data(&self) -> &[u8] {
        // SAFETY: the packet owns `size` bytes at `data`.
        unsafe { slice_or_empty(self.raw().data, self.raw().size.max(0) as usize) }
    }

    /// Where the demuxer found it. The coded bytes may begin a little later.
    pub fn position(&self) -> Option<u64> {
        self.raw().pos.try_into().ok()
    }

    /// When it is shown, in the stream's time base.
    pub fn presentation_time(&self) -> Option<i64> {
        Some(self.raw().pts).filter(|&time| time != sys::AV_NOPTS_VALUE)
    }

    /// When it is decoded, in the stream's time base.
    pub fn decode_time(&self) -> Option<i64> {
        Some(self.raw().dts).filter(|&time| time != sys::AV_NOPTS_VALUE)
    }

    /// How long it is shown, in the stream's time base.
    pub fn duration(&self) -> Option<i64> {
        Some(self.raw().duration).filter(|&duration| duration > 0)
    }

    /// Whether the container calls it a keyframe.
    pub fn claims_key(&self) -> bool {
        self.raw().flags & sys::AV_PKT_FLAG_KEY != 0
    }

    /// Whether an edit list hides its frame.
    pub fn is_hidden(&self) -> bool {
        self.raw().flags & sys::AV_PKT_FLAG_DISCARD != 0
    }

    /// Whether the demuxer saw that part of it is missing.
    pub fn is_corrupt(&self) -> bool {
        self.raw().flags & sys::AV_PKT_FLAG_CORRUPT != 0
    }

    /// The second packet of a WebM block with transparency, or nothing.
    pub fn alpha(&self) -> &[u8] {
        let (kind, mut size) = (sys::AVPacketSideDataType::MATROSKA_BLOCKADDITIONAL, 0);
        // SAFETY: the packet owns its side data.
        let addition = unsafe {
            slice_or_empty(
                sys::av_packet_get_side_data(self.raw(), kind, &mut size),
                size,
            )
        };
        addition
            .strip_prefix(&1_u64.to_be_bytes())
            .unwrap_or_default()
    }

    /// The side data that a decoder needs.
    pub fn side_data(&self) -> Vec<SideData> {
        let raw = self.raw();
        // SAFETY: the packet owns this array.
        let all = unsafe { slice_or_empty(raw.side_data, raw.side_data_elems.max(0) as usize) };
        let copy = |item: &sys::AVPacketSideData| {
            let kind = SideDataKind::ALL
                .into_iter()
                .find(|kind| kind.raw() == item.type_)?;
            // SAFETY: the packet owns each item's bytes.
            let bytes = unsafe { slice_or_empty(item.data, item.size) }.to_vec();
            Some(SideData { kind, bytes })
        };
        all.iter().filter_map(copy).collect()
    }
}

impl Drop for Packet {
    fn drop(&mut self) {
        // SAFETY: owned here.
        unsafe { sys::av_packet_free(&mut self.0.as_ptr()) }
    }
}
