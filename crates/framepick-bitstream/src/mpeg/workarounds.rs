//! The bugs of old MPEG-4 encoders that FFmpeg's decoder imitates.
//!
//! FFmpeg can find these by itself, but then also guesses whether the encoder pads its pictures
//! wrongly. That guess follows the pictures decoded so far, and decides whether damage is reported.

use std::str::FromStr;

// FFmpeg's `FF_BUG_*` flags. It also detects `DIRECT_BLOCKSIZE`, but heeds that only when told to.
const XVID_ILACE: u32 = 1 << 2;
const UMP4: u32 = 1 << 3;
const QPEL_CHROMA: u32 = 1 << 6;
const STD_QPEL: u32 = 1 << 7;
const QPEL_CHROMA2: u32 = 1 << 8;
const EDGE: u32 = 1 << 10;
const HPEL_CHROMA: u32 = 1 << 11;
const DC_CLIP: u32 = 1 << 12;
const IEDGE: u32 = 1 << 15;

/// What a decoder must do to match the encoder of a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workarounds {
    /// For FFmpeg's `workaround_bugs`.
    pub flags: u32,
    /// The encoder is known to end its pictures as the standard says.
    pub pads_properly: bool,
}

/// The encoders that a stream's user data names.
#[derive(Default, PartialEq)]
pub(super) struct Encoders {
    /// The version and the build.
    divx: Option<(u32, u32)>,
    xvid: Option<u32>,
    lavc: Option<u32>,
}

impl Encoders {
    pub fn named_in<'a>(texts: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut named = Self::default();
        for text in texts {
            let text = String::from_utf8_lossy(text);
            let xvid = || Some(number(text.strip_prefix("XviD")?)?.0);
            named.divx = divx_version(&text).or(named.divx);
            named.xvid = xvid().or(named.xvid);
            named.lavc = lavc_build(&text).or(named.lavc);
        }
        named
    }

    /// The container's `tag` stands in for a name. DivX 4 is known by a layer header that says little.
    pub fn workarounds(mut self, tag: [u8; 4], has_bare_layer: bool) -> Workarounds {
        let tag = tag.map(|byte| byte.to_ascii_uppercase());
        if self == Self::default() {
            match &tag {
                b"XVID" | b"XVIX" | b"RMP4" | b"ZMP4" | b"SIPP" => self.xvid = Some(0),
                b"DIVX" if has_bare_layer => self.divx = Some((400, u32::MAX)),
                _ => {}
            }
        }
        // Xvid also calls itself DivX when it packs pictures.
        let divx = self.divx.filter(|_| self.xvid.is_none());
        let early_divx = divx.filter(|&(_, build)| build < 1814);
        let early_divx_from = |least| early_divx.is_some_and(|(version, _)| version >= least);
        let xvid_up_to = |last| self.xvid.is_some_and(|build| build <= last);
        let lavc_up_to = |last| self.lavc.is_some_and(|build| build <= last);
        let lavc_misreads_edges = self.lavc.is_some_and(|build| {
            matches!(
                build.to_be_bytes(),
                [0, major, minor, micro @ 100..=255]
                    if (55, 66, 100) < (major, minor, micro)
                        && (major, minor, micro) < (57, 66, 104)
                        && !(major == 57 && minor == 64 && micro > 100)
            )
        });
        let is_divx_4 = divx.is_some_and(|(version, _)| version < 500);
        let needs = [
            (XVID_ILACE, &tag == b"XVIX"),
            (UMP4, &tag == b"UMP4"),
            (QPEL_CHROMA, early_divx_from(500) || xvid_up_to(1)),
            (QPEL_CHROMA2, early_divx_from(503)),
            (STD_QPEL, lavc_up_to(4652)),
            (EDGE, is_divx_4 || xvid_up_to(12) || lavc_up_to(4669)),
            (HPEL_CHROMA, divx.is_some()),
            (DC_CLIP, xvid_up_to(32) || lavc_up_to(4712)),
            (IEDGE, lavc_misreads_edges),
        ];
        let needed = needs.into_iter().filter(|&(_, is_needed)| is_needed);
        Workarounds {
            flags: needed.map(|(flag, _)| flag).sum(),
            pads_properly: self.xvid.or(self.lavc).is_some()
                && !(divx.is_some() || xvid_up_to(3) || lavc_up_to(4712)),
        }
    }
}

/// The number that `text` begins with, and what follows it.
fn number<T: FromStr>(text: &str) -> Option<(T, &str)> {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

fn divx_version(text: &str) -> Option<(u32, u32)> {
    let (version, rest) = number(text.strip_prefix("DivX")?)?;
    let build = rest.strip_prefix("Build").or(rest.strip_prefix('b'))?;
    Some((version, number(build)?.0))
}

/// Early builds are counted. Later ones are their version's three parts, a byte for each.
fn lavc_build(text: &str) -> Option<u32> {
    if let Some(version) = text.strip_prefix("Lavc") {
        let (major, rest) = number(version)?;
        let (minor, rest) = number(rest.strip_prefix('.')?)?;
        let (micro, _) = number(rest.strip_prefix('.')?)?;
        return Some(u32::from_be_bytes([0, major, minor, micro]));
    }
    if text.trim_end_matches('\0') == "ffmpeg" {
        return Some(4600);
    }
    let rest = text.strip_prefix("FFmpe")?;
    let (_, build) = rest.split_once("build: ").or(rest.split_once('b'))?;
    Some(number(build)?.0)
}
