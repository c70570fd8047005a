//! Where each packet of a sound track is stored, and when its samples play. Plain data.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use framepick_ffmpeg::{Resampler, SoundDecoder, SoundFormat, Stream};

use super::codecs::{Family, Likeness};
use crate::error::{Error, Result};

/// The sample rates that are read and given. They bound the resampler's filter.
pub(super) const RATES: RangeInclusive<u32> = 100..=768_000;

pub(super) fn is_usable(format: SoundFormat) -> bool {
    RATES.contains(&format.rate) && (1..=Resampler::MOST_CHANNELS).contains(&format.channels)
}

/// One packet.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Record {
    /// Of its bytes if it is direct, and else the last one that the demuxer reported.
    pub position: u64,
    /// When its first sample that is heard plays, in seconds on the track's clock. Until the
    /// packets are placed it is the container's stamp for that sample, or NaN.
    pub time: f64,
    pub size: u32,
    /// The samples at its start that are not heard, as padding or because others overlap them.
    pub skip: u32,
    /// The samples after those that are heard.
    pub count: u32,
    pub rate: u32,
    /// Its bytes lie whole at its position.
    pub is_direct: bool,
    /// A fresh decoder can begin with it.
    pub is_entry: bool,
    /// It would not decode, so its length is that of its neighbour.
    pub is_guessed: bool,
    /// The demuxer missed bytes shortly before, so a gap here is damage and no pause.
    pub follows_loss: bool,
}

impl Record {
    pub(super) fn seconds(&self) -> f64 {
        f64::from(self.count) / f64::from(self.rate)
    }

    pub(super) fn end(&self) -> f64 {
        self.time + self.seconds()
    }
}

/// How to know a packet that only the demuxer can put together.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    /// The last position that the demuxer reported.
    pub position: u64,
    pub hash: u64,
}

/// What a decoder is opened with. Every read opens a new one at `first`.
#[derive(Clone)]
pub(super) struct Config {
    pub first: usize,
    pub stream: Stream,
    pub extradata: Arc<[u8]>,
    pub family: Family,
}

impl Config {
    pub(super) fn new(first: usize, stream: Stream, extradata: Vec<u8>) -> Self {
        Self {
            first,
            family: Family::of(stream.codec, &extradata),
            stream,
            extradata: extradata.into(),
        }
    }

    /// `None` if the decoder refuses this configuration, which makes its packets damaged.
    pub(super) fn decoder(&self) -> Result<Option<SoundDecoder>> {
        match SoundDecoder::open(&self.stream, &self.extradata) {
            Err(error) if error.is_out_of_memory() => Err(error.into()),
            opened => Ok(opened.ok()),
        }
    }

    /// Why there is no decoder.
    pub(super) fn refusal(&self) -> Error {
        let codec = self.stream.codec;
        Error::format(match SoundDecoder::supports(&self.stream) {
            true => format!("the {codec} decoder refuses this stream"),
            false => format!("no decoder for the codec {codec:?}"),
        })
    }
}

/// The index of a sound track. Once its packets are placed, they ascend and do not overlap.
pub(super) struct SoundIndex {
    pub records: Vec<Record>,
    /// One for each record, or none if all are direct.
    pub signatures: Vec<Signature>,
    /// The bytes of the packets that a demuxer would give only after reading through a long gap.
    pub kept: BTreeMap<usize, Vec<u8>>,
    /// Ascending, from the first packet.
    pub configs: Vec<Config>,
    /// Of the first sound that decodes. Headers miss what the codec adds, as with HE-AAC.
    pub format: SoundFormat,
    /// The container's time for the first packet.
    pub first_stamp: f64,
    /// The time up to which the header promises sound, if the file broke off instead.
    pub promised_end: Option<f64>,
    /// Ascending spans whose packets the container shows to be missing.
    pub missing: Vec<Range<f64>>,
}

impl SoundIndex {
    /// From the first sample that decodes to the end of the last packet.
    pub(super) fn span(&self) -> Range<f64> {
        let is_heard = |record: &&Record| record.count > 0 && !record.is_guessed;
        let first = self.records.iter().find(is_heard).or(self.records.first());
        first.map_or(0.0, |first| first.time)..self.records.last().map_or(0.0, Record::end)
    }

    pub(super) fn likeness(&self) -> Likeness {
        let all = self.configs.iter().map(|config| config.family.likeness());
        all.max().unwrap_or(Likeness::Equal)
    }

    /// The packets that are heard in `span`.
    pub(super) fn within(&self, span: &Range<f64>) -> Range<usize> {
        let records = &self.records;
        let first = records.partition_point(|record| record.end() <= span.start);
        first..first + records[first..].partition_point(|record| record.time < span.end)
    }

    pub(super) fn missing_within(&self, span: &Range<f64>) -> impl Iterator<Item = &Range<f64>> {
        let first = self.missing.partition_point(|lost| lost.end <= span.start);
        (self.missing[first..].iter()).take_while(|lost| lost.start < span.end)
    }

    /// A packet's configuration, and the packet at which the next one begins.
    pub(super) fn config_of(&self, packet: usize) -> (&Config, usize) {
        let next = (self.configs).partition_point(|config| config.first <= packet);
        let end = self.configs.get(next).map(|next| next.first);
        (&self.configs[next - 1], end.unwrap_or(self.records.len()))
    }

    /// Where decoding must begin for `packet` to give what it gives in a serial decode.
    pub(super) fn entry_for(&self, packet: usize) -> usize {
        let (config, _) = self.config_of(packet);
        let length = |record: &Record| record.skip.saturating_add(record.count);
        // The last packet may be cut short, so its neighbour has a say too.
        let near = &self.records[packet.saturating_sub(1)..=packet];
        let longest = near.iter().map(length).max().unwrap_or(0);
        let mut owed = config.family.preroll(longest);
        let mut entry = packet;
        while entry > config.first {
            let is_settled = owed.packets == 0 && owed.seconds <= 0.0;
            if is_settled && owed.reservoir_bytes == 0 && self.records[entry].is_entry {
                break;
            }
            entry -= 1;
            let record = &self.records[entry];
            if is_settled {
                let payload = record.size.saturating_sub(owed.header_bytes).max(1);
                owed.reservoir_bytes = owed.reservoir_bytes.saturating_sub(payload);
            }
            owed.packets = owed.packets.saturating_sub(1);
            owed.seconds -= f64::from(length(record)) / f64::from(record.rate);
        }
        entry
    }
}
