//! Collects a track's packets into an index, with their lengths and their padding.

use std::collections::BTreeMap;

use framepick_ffmpeg::{SoundFormat, Stream};

use super::clock::LARGEST_TIME;
use super::codecs::Family;
use super::index::{Config, Record, SoundIndex, is_usable};
use super::lengths::{Length, Measurer};
use crate::error::{Error, Result};

/// Taken for the packets of a track in which none decodes.
const USUAL_COUNT: u32 = 1024;

pub(super) struct Builder {
    pub records: Vec<Record>,
    pub measurer: Measurer,
    configs: Vec<Config>,
    /// Of the first sound that decoded.
    pub format: Option<SoundFormat>,
    first_stamp: Option<f64>,
    /// Of the first packet that had a length, and of the last.
    lengths: Option<[Length; 2]>,
    /// Leading padding that earlier packets were too short for.
    padding: u32,
}

impl Builder {
    pub(super) fn new(stream: Stream) -> Result<Self> {
        let extradata = stream.extradata().to_vec();
        let config = Config::new(0, stream, extradata);
        let measurer = Measurer::new(&config)?;
        if !measurer.has_decoder() {
            return Err(config.refusal());
        }
        Ok(Self {
            records: Vec::new(),
            measurer,
            configs: vec![config],
            format: None,
            first_stamp: None,
            lengths: None,
            padding: 0,
        })
    }

    pub(super) fn config(&self) -> &Config {
        &self.configs[self.configs.len() - 1]
    }

    /// The next packet begins another configuration.
    pub(super) fn reconfigure(&mut self, stream: Stream, extradata: Vec<u8>) -> Result<()> {
        self.drain()?;
        let config = Config::new(self.records.len(), stream, extradata);
        (self.measurer, self.padding) = (Measurer::new(&config)?, 0);
        self.configs.push(config);
        Ok(())
    }

    /// Adds a packet, whose time is its stamp or NaN. `padding` is the container's, at both ends.
    #[inline]
    pub(super) fn push(&mut self, mut record: Record, length: Option<Length>, padding: (u32, u32)) {
        if record.time.abs() > LARGEST_TIME {
            record.time = f64::NAN;
        }
        let is_unpadded = padding == (0, 0) && self.padding == 0 && self.measurer.padding == 0;
        match (length, self.lengths) {
            (Some(length), Some([_, last]))
                if length == last && is_unpadded && self.first_stamp.is_some() =>
            {
                (record.count, record.rate) = (length.count, length.rate);
                self.records.push(record);
            }
            _ => self.push_unusual(record, length, padding),
        }
    }

    #[inline(never)]
    fn push_unusual(&mut self, mut record: Record, length: Option<Length>, padding: (u32, u32)) {
        if self.first_stamp.is_none() && !record.time.is_nan() {
            self.first_stamp = Some(record.time);
        }
        let last = self.lengths.map(|[_, last]| last);
        let Some(length @ Length { count: 1.., rate }) = length else {
            record.is_guessed = length.is_none();
            record.rate = last.map_or(0, |last| last.rate);
            match length {
                None => record.count = last.map_or(0, |last| last.count),
                // The stamp of a packet without samples says nothing about the next one's.
                Some(_) => record.time = f64::NAN,
            }
            return self.records.push(record);
        };
        if self.format.is_none() {
            self.format = self.measurer.format;
        }
        // A decoder keeps some of what it inferred from earlier headers, such as AAC's high band.
        let first = self.records.len();
        let is_changed = last.is_some_and(|last| last.rate != rate);
        if is_changed && record.is_entry && self.config().first < first {
            let config = self.config().clone();
            self.configs.push(Config { first, ..config });
        }
        self.lengths = Some([self.lengths.map_or(length, |[first, _]| first), length]);
        let (leading, trailing) = padding;
        match (std::mem::take(&mut self.measurer.padding), leading) {
            (0, 0) => {}
            _ if self.measurer.family == Family::Vorbis => {}
            (own, 0) | (_, own) => self.padding = own,
        }
        if self.padding > 0 {
            record.time += f64::from(self.padding) / f64::from(rate);
            record.skip = self.padding.min(length.count);
            self.padding -= record.skip;
        }
        let count = length.count - record.skip;
        (record.count, record.rate) = (count.checked_sub(trailing).unwrap_or(count), rate);
        self.records.push(record);
    }

    fn drain(&mut self) -> Result<()> {
        let held = self.measurer.drain()?;
        if let Some(last) = self.records.last_mut() {
            last.count = last.count.saturating_add(held);
        }
        Ok(())
    }

    /// An index whose packets are still to be placed.
    pub(super) fn finish(mut self) -> Result<SoundIndex> {
        self.drain()?;
        let stream = &self.configs[0].stream;
        let by_header = SoundFormat::plain(stream.sample_rate(), stream.channels());
        let format = self.format.unwrap_or(by_header);
        if !is_usable(format) {
            return Err(no_sound(stream));
        }
        let (count, rate) = (USUAL_COUNT, format.rate);
        let first = (self.lengths).map_or(Length { count, rate }, |[first, _]| first);
        for record in (self.records.iter_mut()).take_while(|record| record.rate == 0) {
            record.rate = first.rate;
            record.count = if record.is_guessed { first.count } else { 0 };
        }
        Ok(SoundIndex {
            records: self.records,
            signatures: Vec::new(),
            kept: BTreeMap::new(),
            configs: self.configs,
            format,
            first_stamp: self.first_stamp.unwrap_or(0.0),
            promised_end: None,
            missing: Vec::new(),
        })
    }
}

fn no_sound(stream: &Stream) -> Error {
    let number = stream.number;
    Error::format(format!("stream {number} has no sound that can be decoded"))
}
