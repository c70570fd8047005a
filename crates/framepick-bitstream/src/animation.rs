//! GIF and APNG files, whose frames can be counted without painting their canvas.

use crate::Facts;

const GIF_EXTENSION: u8 = b'!';
const GIF_IMAGE: u8 = b',';

/// The facts about a packet from FFmpeg's demuxer of this name, if that is one for animations.
/// Every frame but the first is painted over the one before it.
pub fn animation_facts(format: &str, packet: &[u8], is_first: bool) -> Option<Facts> {
    let has_image = match format {
        "apng" => true,
        "gif" => first_gif_block(packet) == Some(GIF_IMAGE),
        _ => return None,
    };
    match (has_image, is_first) {
        (true, true) => Some(Facts::KEYFRAME),
        (true, false) => Some(Facts::FRAME),
        (false, _) => None,
    }
}

/// The mark of the first block that is neither the file's header nor an extension.
fn first_gif_block(packet: &[u8]) -> Option<u8> {
    let mut at = 0;
    if packet.starts_with(b"GIF8") {
        let flags = packet.get(10)?;
        let palette_len = usize::from(flags >> 7) * (6 << (flags & 7));
        at = 13 + palette_len;
    }
    while *packet.get(at)? == GIF_EXTENSION {
        at += 2;
        while let len @ 1.. = *packet.get(at)? {
            at += 1 + usize::from(len);
        }
        at += 1;
    }
    packet.get(at).copied()
}
