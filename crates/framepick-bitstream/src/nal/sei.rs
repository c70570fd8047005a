//! The few SEI messages that change what FFmpeg decodes or reports.

use super::Framing;
use crate::bits::Bits;
use crate::reader::Reason;

/// FFmpeg adds this grain to its output, and a message may last for many pictures.
pub(crate) const FILM_GRAIN: Reason = "film grain is described in SEI messages";

/// The country and the provider of a registered message with AV1's kind of grain.
const AOM_FILM_GRAIN: [u8; 3] = [0xb5, 0x58, 0x90];
const X264_UUID: [u8; 16] = 0xdc45_e9bd_e6d9_48b7_962c_d820_d923_eeef_u128.to_be_bytes();
const X264_BANNER: &[u8] = b"x264 - core ";

/// What the messages read so far say.
#[derive(Clone, Default)]
pub(crate) struct Messages {
    /// The start of a recovery point message, whose syntax depends on the codec.
    pub recovery_point: Option<u8>,
    /// FFmpeg imitates the bugs of old builds, so this changes pixels.
    pub x264_build: Option<u32>,
    pub film_grain: bool,
    /// A turn for display, which only the decoder reads.
    pub is_turned: bool,
    /// Replaces the transfer characteristics of the sequence parameter set.
    pub transfer: Option<u8>,
}

impl Messages {
    /// Reads the payload of an SEI unit. Like FFmpeg, it passes over what is malformed.
    pub fn read(&mut self, payload: &[u8]) {
        let mut bits = Bits::escaped(payload);
        while bits.bytes_left() > 2 && self.read_one(&mut bits).is_some() {}
    }

    fn read_one(&mut self, bits: &mut Bits) -> Option<()> {
        let (kind, size) = (read_sum(bits)?, read_sum(bits)?);
        let mut start = [0; 40];
        let start = &mut start[..size.min(40) as usize];
        for byte in start.iter_mut() {
            *byte = bits.byte()?;
        }
        bits.skip((size - start.len() as u32).checked_mul(8)?)?;
        match kind {
            5 => self.x264_build = x264_build(start).or(self.x264_build),
            6 => self.recovery_point = start.first().copied(),
            4 => self.film_grain |= start.starts_with(&AOM_FILM_GRAIN),
            19 => self.film_grain = true,
            47 => self.is_turned = true,
            147 => self.transfer = start.first().copied().filter(|&code| code != 2),
            _ => {}
        }
        Some(())
    }
}

fn read_sum(bits: &mut Bits) -> Option<u32> {
    let mut sum = 0_u32;
    loop {
        let byte = bits.read(8)?;
        sum = sum.checked_add(byte)?;
        if byte != 0xff {
            return Some(sum);
        }
    }
}

fn x264_build(message: &[u8]) -> Option<u32> {
    let text = message.get(X264_UUID.len()..)?.strip_prefix(X264_BANNER)?;
    let digits = &text[..text.iter().take_while(|byte| byte.is_ascii_digit()).count()];
    match str::from_utf8(digits).ok()?.parse().ok()? {
        0 => None,
        1 if digits.starts_with(b"0000") => Some(67), // As FFmpeg reads it.
        build => Some(build),
    }
}

/// Appends an H.264 SEI unit that names an x264 build and nothing else.
pub(crate) fn write_x264_build(build: u32, framing: Framing, out: &mut Vec<u8>) {
    let message = [&X264_UUID, X264_BANNER, build.to_string().as_bytes(), b"\0"].concat();
    framing.write(
        &[&[6, 5, message.len() as u8], &message[..], &[0x80]].concat(),
        out,
    );
}
