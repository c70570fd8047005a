//! Decodes packets into blocks of sound, each with the time at which it plays.

use framepick_ffmpeg::{Samples, SoundDecoder};

use super::packets::{Arrival, Packets};
use super::placing::{Block, Grid, Placer};
use super::soundtrack::is_usable;
use crate::error::{Error, Result};

pub(super) struct Content {
    /// `None` where a packet is damaged.
    pub samples: Option<Samples>,
    /// The demuxer missed bytes here, so a gap before this block is damage and no pause.
    pub follows_loss: bool,
}

pub(super) struct Player<'a> {
    pub packets: Packets<'a>,
    decoder: SoundDecoder,
    placer: Placer<Content>,
    /// The count and the rate of the last sound, taken for those of a damaged packet.
    usual: (usize, u32),
    was_near_loss: bool,
    is_drained: bool,
}

impl<'a> Player<'a> {
    pub(super) fn new(packets: Packets<'a>, grid: Option<Grid>) -> Result<Self> {
        let stream = &packets.supply.stream;
        let decoder = SoundDecoder::open(stream).map_err(|error| {
            let codec = stream.codec;
            if error.is_out_of_memory() {
                error.into()
            } else if SoundDecoder::supports(stream) {
                Error::format(format!("the {codec} decoder refuses this stream: {error}"))
            } else {
                Error::format(format!("no decoder for the codec {codec:?}"))
            }
        })?;
        Ok(Self {
            placer: Placer::new(grid, packets.first_time()),
            packets,
            decoder,
            usual: (1024, 48_000),
            was_near_loss: false,
            is_drained: false,
        })
    }

    /// The next block, and its time on the track's clock.
    pub(super) fn next(&mut self) -> Result<Option<(f64, Block<Content>)>> {
        loop {
            let placed = self.placer.pop(self.is_drained);
            if placed.is_some() || self.is_drained {
                return Ok(placed);
            }
            self.decode_packet()?;
        }
    }

    fn decode_packet(&mut self) -> Result<()> {
        let mut decoded = Vec::new();
        let (has_failed, stamp, is_near_loss) = match self.packets.next()? {
            Some(Arrival {
                packet,
                is_near_loss,
            }) => (
                self.decoder.decode(&packet, &mut decoded)?,
                self.packets.time_of(&packet),
                is_near_loss,
            ),
            None => {
                self.is_drained = true;
                self.decoder.drain(&mut decoded)?;
                (false, None, false)
            }
        };
        let follows_loss = std::mem::replace(&mut self.was_near_loss, is_near_loss) || is_near_loss;
        let failure = has_failed.then_some((stamp.filter(|_| decoded.is_empty()), None));
        let blocks = decoded
            .into_iter()
            .map(|samples| (samples.time(), Some(samples)));
        for (stamp, samples) in blocks.chain(failure) {
            let samples =
                samples.filter(|samples| is_usable(samples.format()) && !samples.is_concealed());
            if let Some(samples) = &samples {
                self.usual = (samples.count(), samples.format().rate);
            }
            self.placer.push(Block {
                stamp,
                count: self.usual.0,
                rate: self.usual.1,
                content: Content {
                    samples,
                    follows_loss,
                },
            });
        }
        Ok(())
    }
}
