//! Decodes the packets that are heard in a span, and hands on each block with its place.

use std::ops::Range;

use framepick_ffmpeg::{Samples, SoundDecoder};

use super::codecs::{Family, OPUS_RATE, opus_count};
use super::demuxers::Demuxers;
use super::index::{Record, SoundIndex, is_usable};
use super::packets::Packets;
use crate::control::Control;
use crate::error::Result;

/// Opus's decoder holds back fewer seconds of speech, which then come with the next packet.
const LONGEST_LAG: f64 = 0.005;

/// Takes what is decoded. Times are on the track's clock.
pub(super) trait Receiver {
    /// Takes a `part` of `samples`, whose first sample of all has the number `at` at their rate.
    /// Returns false if they cannot be used.
    fn sound(&mut self, at: i64, samples: &Samples, part: Range<usize>) -> Result<bool>;

    /// The file has sound in this span, or should have, and none could be decoded.
    fn damage(&mut self, span: Range<f64>);
}

pub(super) fn play(
    index: &SoundIndex,
    demuxers: &Demuxers,
    span: Range<f64>,
    receiver: &mut impl Receiver,
    control: &Control,
) -> Result<()> {
    (index.missing_within(&span)).for_each(|missing| receiver.damage(missing.clone()));
    let wanted = index.within(&(span.start..span.end + LONGEST_LAG));
    if wanted.is_empty() {
        return Ok(());
    }
    let mut next = index.entry_for(wanted.start);
    let mut packets = Packets::new(index, demuxers, next..wanted.end, control);
    while next < wanted.end {
        let (config, end) = index.config_of(next);
        let mut player = Player {
            decoder: config.decoder()?,
            is_opus: config.family == Family::Opus,
            blocks: Vec::new(),
            lag: 0.0,
        };
        for packet in next..end.min(wanted.end) {
            control.check()?;
            let lag = player.lag;
            player.decode(packets.get(packet)?, packet + 1 == end)?;
            if packet >= wanted.start {
                player.hand_on(&index.records[packet], lag, receiver)?;
            }
        }
        next = end;
    }
    packets.finish();
    Ok(())
}

struct Player {
    decoder: Option<SoundDecoder>,
    is_opus: bool,
    /// What the last packet gave.
    blocks: Vec<Samples>,
    /// The seconds of the packets so far that the decoder still holds.
    lag: f64,
}

impl Player {
    fn decode(&mut self, packet: &[u8], is_last: bool) -> Result<()> {
        self.blocks.clear();
        let Some(decoder) = &mut self.decoder else {
            return Ok(());
        };
        if decoder.decode(packet, &mut self.blocks)? {
            // What follows damage must not depend on how much was decoded before it.
            decoder.flush();
            self.lag = 0.0;
            return Ok(());
        }
        if is_last {
            decoder.drain(&mut self.blocks)?;
        }
        if self.is_opus {
            let given: usize = self.blocks.iter().map(Samples::count).sum();
            let held = f64::from(opus_count(packet).unwrap_or(0)) - given as f64;
            self.lag = (self.lag + held / f64::from(OPUS_RATE)).clamp(0.0, LONGEST_LAG);
        }
        Ok(())
    }

    /// The index alone decides where the blocks go. `lag` is that before their packet.
    fn hand_on(&self, record: &Record, lag: f64, receiver: &mut impl Receiver) -> Result<()> {
        if record.count == 0 {
            return Ok(());
        }
        let mut time = record.time - lag - f64::from(record.skip) / f64::from(record.rate);
        let heard = if record.skip == 0 { time } else { record.time }..record.end();
        for samples in &self.blocks {
            let format = samples.format();
            if !is_usable(format) {
                break;
            }
            let (rate, count) = (f64::from(format.rate), samples.count());
            let at = (time * rate).round();
            let [from, until] = [heard.start, heard.end]
                .map(|edge| (((edge * rate).round() - at) as usize).min(count));
            time += count as f64 / rate;
            if from < until
                && (samples.is_concealed() || !receiver.sound(at as i64, samples, from..until)?)
            {
                receiver.damage((at + from as f64) / rate..(at + until as f64) / rate);
            }
        }
        receiver.damage(time.max(heard.start)..heard.end - self.lag);
        Ok(())
    }
}
