//! The lengths of Vorbis packets, without decoding them.

use std::ptr::NonNull;

use crate::sys;

/// Follows the packets of one stream, since each one's length depends on the one before.
pub struct VorbisParser(NonNull<sys::AVVorbisParseContext>);

impl VorbisParser {
    /// `None` if the headers are not those of Vorbis.
    pub fn new(extradata: &[u8]) -> Option<Self> {
        let size = extradata.len().try_into().ok()?;
        let padded = [extradata, &[0; sys::AV_INPUT_BUFFER_PADDING_SIZE as usize]].concat();
        // SAFETY: the bytes are padded as the library expects, and it keeps no pointer to them.
        NonNull::new(unsafe { sys::av_vorbis_parse_init(padded.as_ptr(), size) }).map(Self)
    }

    /// The samples in the next packet, or `None` if it holds no sound.
    pub fn count(&mut self, packet: &[u8]) -> Option<u32> {
        // SAFETY: the parser is open, and it reads only the first byte.
        let count = unsafe { sys::av_vorbis_parse_frame(self.0.as_ptr(), packet.first()?, 1) };
        count.try_into().ok()
    }
}

impl Drop for VorbisParser {
    fn drop(&mut self) {
        // SAFETY: owned here.
        unsafe { sys::av_vorbis_parse_free(&mut self.0.as_ptr()) }
    }
}
