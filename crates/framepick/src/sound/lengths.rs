//! Finds how many samples packets hold, and decodes as few of them as it can for that.

use std::collections::HashMap;

use framepick_ffmpeg::{Samples, SoundDecoder, SoundFormat, VorbisParser};

use super::codecs::{Family, OPUS_RATE, opus_count};
use super::index::{Config, is_usable};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Length {
    pub count: u32,
    pub rate: u32,
}

/// Measures the packets of one configuration, in their order.
pub(super) struct Measurer {
    pub family: Family,
    decoder: Option<SoundDecoder>,
    vorbis: Option<VorbisParser>,
    known: HashMap<u64, Length>,
    last_key: Option<u64>,
    /// Of the first sound that decoded.
    pub format: Option<SoundFormat>,
    /// The samples that the decoder would leave out at its start, until they are taken.
    pub padding: u32,
}

impl Measurer {
    pub(super) fn new(config: &Config) -> Result<Self> {
        let is_vorbis = config.family == Family::Vorbis;
        Ok(Self {
            family: config.family,
            decoder: config.decoder()?,
            vorbis: is_vorbis
                .then(|| VorbisParser::new(&config.extradata))
                .flatten(),
            known: HashMap::new(),
            last_key: None,
            format: None,
            padding: 0,
        })
    }

    pub(super) fn has_decoder(&self) -> bool {
        self.decoder.is_some()
    }

    /// `None` for a packet that is too damaged to tell.
    pub(super) fn measure(&mut self, packet: &[u8]) -> Result<Option<Length>> {
        let key = self.family.length_key(packet, self.last_key);
        let is_first = self.format.is_none();
        if self.family == Family::Opus {
            // Its decoder holds some samples back, so only the header has the true count.
            if is_first && self.decode(packet)?.is_none() {
                return Ok(None);
            }
            let rate = OPUS_RATE;
            return Ok(opus_count(packet).map(|count| Length { count, rate }));
        }
        if let Some(parser) = &mut self.vorbis {
            let count = parser.count(packet);
            if let Some(SoundFormat { rate, .. }) = self.format {
                return Ok(count.map(|count| Length { count, rate }));
            }
            // The first packet only prepares the second. Some versions give it as padding.
            let length = self.decode(packet)?;
            return Ok(match std::mem::take(&mut self.padding) {
                0 => length,
                _ => length.map(|length| Length { count: 0, ..length }),
            });
        }
        let Some(key) = key else {
            let needs_config = self.family == Family::Latm;
            let length = self.decode(packet)?;
            return Ok(length.filter(|length| length.count > 0 || !needs_config));
        };
        self.last_key = Some(key);
        if let Some(&length) = self.known.get(&key) {
            return Ok(Some(length));
        }
        let length = self.decode(packet)?.filter(|length| length.count > 0);
        self.known.extend(length.map(|length| (key, length)));
        Ok(length)
    }

    /// The samples that a decoder which has seen every packet still holds after the last.
    pub(super) fn drain(&mut self) -> Result<u32> {
        let mut blocks = Vec::new();
        if let Some(decoder) = (self.decoder.as_mut()).filter(|_| self.family == Family::Other) {
            decoder.drain(&mut blocks)?;
        }
        Ok(total(&blocks))
    }

    /// A packet that gives nothing has the rate 0.
    fn decode(&mut self, packet: &[u8]) -> Result<Option<Length>> {
        let (Some(decoder), mut blocks) = (&mut self.decoder, Vec::new()) else {
            return Ok(None);
        };
        if decoder.decode(packet, &mut blocks)? {
            decoder.flush();
            return Ok(None);
        }
        let Some(first) = blocks.first() else {
            return Ok(Some(Length { count: 0, rate: 0 }));
        };
        let format = first.format();
        if !is_usable(format) {
            return Ok(None);
        }
        if self.format.is_none() {
            (self.format, self.padding) = (Some(format), first.leading_padding());
        }
        Ok(Some(Length {
            count: total(&blocks),
            rate: format.rate,
        }))
    }
}

fn total(blocks: &[Samples]) -> u32 {
    let count: usize = blocks.iter().map(Samples::count).sum();
    count.try_into().unwrap_or(u32::MAX)
}
