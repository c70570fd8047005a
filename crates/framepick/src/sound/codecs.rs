//! What a sound packet's first bytes tell about it, for each codec. Pure.

/// Opus counts samples at this rate, whatever was recorded.
pub(super) const OPUS_RATE: u32 = 48_000;
/// Seconds in which overlapping transforms and Opus's predictors settle.
const SETTLING: f64 = 0.3;
/// The adaptive filters of telephone codecs take longer.
const SPEECH_SETTLING: f64 = 1.0;
/// HE-AAC lacks its high band until a header for it comes, which encoders repeat at least once a
/// second. Only decoding shows which packets hold one.
const HIGH_BAND_SETTLING: f64 = 2.5;
const LONGEST_PLAIN_AAC: u32 = 1024;

/// Codecs that are indexed in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    /// PCM, and ADPCM whose blocks each start afresh.
    Blocks,
    /// PCM behind a header of four bytes, as on Blu-ray and in SMPTE 302M.
    HeadedPcm,
    /// A DVD's PCM, whose samples may straddle packets.
    DvdPcm,
    /// Differences whose sum never forgets its start.
    Running,
    /// Frames of a size and a length that go together.
    Speech,
    Aac,
    /// xHE-AAC.
    Usac,
    /// AAC as it is broadcast, with its configuration in some of the packets.
    Latm,
    /// MP1, MP2 and MP3.
    Mpeg,
    Ac3,
    Dts,
    TrueHd,
    Opus,
    Vorbis,
    Flac,
    Alac,
    WavPack,
    Other,
}

/// How much of what comes before a packet a decoder must have been given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Preroll {
    pub packets: usize,
    pub seconds: f64,
    /// MP3's bit reservoir, which reaches back from the earliest of those packets.
    pub reservoir_bytes: u32,
    /// The part of each packet that holds none of the reservoir.
    pub header_bytes: u32,
}

/// How much a window is like that part of the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Equal,
    /// But for rounding.
    Close,
    /// The decoder adds noise, or adapts, in a way that depends on where it began.
    Noisy,
}

impl Family {
    /// By FFmpeg's name for the codec.
    pub(super) fn of(codec: &str, extradata: &[u8]) -> Self {
        match codec {
            "pcm_dvd" => Self::DvdPcm,
            "pcm_bluray" | "s302m" => Self::HeadedPcm,
            "adpcm_ima_wav" | "adpcm_ms" | "adpcm_swf" => Self::Blocks,
            "adpcm_ima_qt" | "adpcm_g722" | "adpcm_g726" | "adpcm_g726le" | "gsm" | "gsm_ms"
            | "amr_nb" | "amr_wb" | "speex" | "nellymoser" | "g723_1" | "g729" | "ilbc"
            | "qcelp" => Self::Speech,
            // The object type 42, which takes an escape.
            "aac" if matches!(extradata, [0xf9, 0x40..0x60, ..]) => Self::Usac,
            "aac" => Self::Aac,
            "aac_latm" => Self::Latm,
            "mp1" | "mp2" | "mp3" => Self::Mpeg,
            "ac3" | "eac3" => Self::Ac3,
            "dts" => Self::Dts,
            "truehd" | "mlp" => Self::TrueHd,
            "opus" => Self::Opus,
            "vorbis" => Self::Vorbis,
            "flac" => Self::Flac,
            "alac" => Self::Alac,
            "wavpack" => Self::WavPack,
            _ if codec.starts_with("pcm_") => Self::Blocks,
            _ if codec.starts_with("adpcm_") || codec.ends_with("_dpcm") => Self::Running,
            _ => Self::Other,
        }
    }

    /// Whether a packet's size alone decides its length.
    pub(super) fn is_sized(self) -> bool {
        matches!(self, Self::Blocks | Self::Running | Self::Speech)
    }

    /// All in a packet that decides its length, so that one packet with each key is enough to
    /// decode. `None` if this one must be decoded itself. `previous` is the last packet's key.
    pub(super) fn length_key(self, packet: &[u8], previous: Option<u64>) -> Option<u64> {
        let key = |bytes: &[u8]| (bytes.iter()).fold(0, |key, &byte| key << 8 | u64::from(byte));
        let sized = |bytes: &[u8]| (packet.len() as u64) << 32 | key(bytes);
        Some(match (self, packet) {
            _ if self.is_sized() => sized(&[]),
            (Self::HeadedPcm, &[_, _, layout, bits, ..]) => sized(&[layout, bits & 0xf0]),
            (Self::Aac, &[0xff, 0xf0..=0xff, rate, _, _, _, blocks, ..]) => {
                key(&[1, rate, blocks & 3])
            }
            (Self::Aac | Self::Usac | Self::TrueHd, _) => 0,
            (Self::Latm, &[0x56, _, _, 0x80..=0xff, ..]) => previous?,
            (Self::Latm, &[0x56, _, _, a, b, c, d, ..]) => key(&[a, b, c, d]),
            (Self::Mpeg, &[0xff, layer @ 0xe0..=0xff, rates, ..]) => sized(&[layer, rates]),
            (Self::Ac3, &[0x0b, 0x77, _, _, rate, version, ..]) => sized(&[rate, version >> 3]),
            (Self::Dts, &[0x7f, 0xfe, _, _, a, b, _, _, rate, ..]) => {
                key(&[a, b >> 2, rate & 0x3c])
            }
            // An unusual length follows the frame's number, which is coded as in UTF-8.
            (Self::Flac, &[0xff, 0xf8 | 0xf9, codes, _, number, ..]) => {
                let after = packet.get(4 + number.leading_ones().max(1) as usize..)?;
                let width = match codes >> 4 {
                    code @ (6 | 7) => usize::from(code - 5),
                    _ => 0,
                };
                u64::from(codes) << 16 | key(after.get(..width)?)
            }
            // Unless the frame states a length of its own.
            (Self::Alac, &[_, _, flags, ..]) if flags & 0x10 == 0 => 0,
            (Self::WavPack, [b'w', b'v', b'p', b'k', ..]) => key(packet.get(20..24)?),
            _ => return None,
        })
    }

    /// Whether a fresh decoder can begin with this packet.
    pub(super) fn is_entry(self, packet: &[u8]) -> bool {
        match (self, packet) {
            (Self::Running, _) => false,
            // Without a number for its layout, it must begin with an element that describes one.
            (Self::Aac, &[0xff, sync @ 0xf0..=0xff, high, low, ..]) if high & 1 | low >> 6 == 0 => {
                let element = packet.get(if sync & 1 == 1 { 7 } else { 9 });
                element.is_some_and(|element| element >> 5 == 5)
            }
            (Self::Usac, _) => matches!(packet, [0x80..=0xff, ..]),
            (Self::Latm, _) => matches!(packet, [0x56, _, _, 0..0x80, ..]),
            (Self::TrueHd, _) => matches!(packet, [_, _, _, _, 0xf8, 0x72, 0x6f, ..]),
            _ => true,
        }
    }

    /// For a packet of `count` samples.
    pub(super) fn preroll(self, count: u32) -> Preroll {
        let seconds = match self {
            _ if self.likeness() == Likeness::Equal => return Preroll::default(),
            Self::Speech | Self::Other => SPEECH_SETTLING,
            Self::Aac | Self::Latm if count > LONGEST_PLAIN_AAC => HIGH_BAND_SETTLING,
            _ => SETTLING,
        };
        let (reservoir_bytes, header_bytes) = match (self, count) {
            (Self::Mpeg, 576) => (255, 23),
            (Self::Mpeg, _) => (511, 38),
            _ => (0, 0),
        };
        Preroll {
            packets: 2,
            seconds,
            reservoir_bytes,
            header_bytes,
        }
    }

    pub(super) fn likeness(self) -> Likeness {
        match self {
            Self::Blocks | Self::HeadedPcm | Self::DvdPcm | Self::Running => Likeness::Equal,
            Self::Flac | Self::Alac | Self::WavPack | Self::TrueHd => Likeness::Equal,
            Self::Mpeg | Self::Vorbis => Likeness::Close,
            _ => Likeness::Noisy,
        }
    }
}

/// The samples in a packet of Opus, by RFC 6716, section 3.1.
pub(super) fn opus_count(packet: &[u8]) -> Option<u32> {
    let contents = *packet.first()?;
    let mode = usize::from(contents >> 3);
    let each = match mode {
        ..12 => [480, 960, 1920, 2880][mode % 4],
        12..16 => 480 << (mode % 2),
        _ => 120 << (mode % 4),
    };
    let frames = match contents & 3 {
        0 => 1,
        1 | 2 => 2,
        _ => u32::from(packet.get(1)? & 0x3f),
    };
    Some(each * frames).filter(|count| (1..=5760).contains(count))
}

/// The bits of a packet of a DVD's PCM, less those of the `count` samples that it gave.
pub(super) fn dvd_spare_bits(packet: &[u8], count: u32) -> i64 {
    let [_, layout, _, samples @ ..] = packet else {
        return 0;
    };
    let bits = i64::from(16 + 4 * (layout >> 6)) * i64::from(1 + (layout & 7));
    8 * samples.len() as i64 - bits * i64::from(count)
}

/// Collects the headers with which each further recording in an Ogg file begins. Older versions of
/// FFmpeg hand them on as packets.
#[derive(Default)]
pub(super) struct ChainHeaders {
    is_among_headers: bool,
    extradata: Vec<u8>,
}

impl ChainHeaders {
    /// Takes in a packet if it is a header.
    pub(super) fn take(&mut self, family: Family, packet: &[u8]) -> bool {
        let extradata = &mut self.extradata;
        match family {
            Family::Opus if packet.starts_with(b"OpusHead") => *extradata = packet.to_vec(),
            Family::Opus if packet.starts_with(b"OpusTags") => {}
            Family::Vorbis if packet.get(1..7) == Some(b"vorbis") => {
                // A comment may be too long for its two bytes of length, and no decoder needs it.
                let header = match packet[0] {
                    3 => b"\x03vorbis\0\0\0\0\0\0\0\0\x01",
                    _ => packet,
                };
                extradata.extend((header.len() as u16).to_be_bytes());
                extradata.extend(header);
            }
            Family::Flac if packet.starts_with(b"\x7fFLAC") => {
                *extradata = packet.get(17..).unwrap_or_default().to_vec();
            }
            Family::Flac if self.is_among_headers && packet.first() != Some(&0xff) => {}
            _ => return false,
        }
        self.is_among_headers = true;
        true
    }

    /// The configuration that the headers before this packet of sound make up, if there were any.
    pub(super) fn finish(&mut self) -> Option<Vec<u8>> {
        Some(std::mem::take(self).extradata).filter(|extradata| !extradata.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opus_packets_tell_their_length() {
        let counts = [
            &[0xfc][..],
            &[0x18],
            &[0x79],
            &[0x83, 5],
            &[0x1b, 3],
            &[0x03],
        ];
        let expected = [Some(960), Some(2880), Some(1920), Some(600), None, None];
        assert_eq!(counts.map(opus_count), expected);
    }

    #[test]
    fn xhe_aac_is_entered_at_independent_frames() {
        let family = Family::of("aac", &[0xf9, 0x46, 0x43]);
        assert_eq!(family, Family::Usac);
        assert!(family.is_entry(&[0xc0, 1]) && !family.is_entry(&[0x40, 1]));
        assert_eq!(Family::of("aac", &[0x11, 0x90]), Family::Aac);
    }
}
