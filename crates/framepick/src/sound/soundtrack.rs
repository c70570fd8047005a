//! One sound track, and what its first packets tell about it.

use framepick_ffmpeg::{Resampler, SoundDecoder, SoundFormat, Stream};

use super::RATES;
use super::clock::{ALWAYS, Clock, LARGEST_TIME, Piece};
use super::edits::edits;
use super::frames::IndexedFrames;
use super::matroska::unadded_delay;
use super::packets::{Packets, Supply};
use super::placing::Grid;
use super::player::Player;
use crate::container::Media;
use crate::control::Control;
use crate::error::{Error, Result};

/// How many blocks to look through for undamaged sound.
const FIRST_BLOCKS: usize = 512;
/// A clock with longer ticks counts packets, and rounds nothing.
const COARSEST_ROUNDING: f64 = 0.001;

pub(super) struct Soundtrack {
    pub supply: Supply,
    /// Of the first sound that decodes. Headers miss what the codec adds, as with HE-AAC.
    pub format: SoundFormat,
    /// When that sound begins, on the track's clock.
    pub begin: f64,
    pub grid: Option<Grid>,
    /// From the container's clock to the track's.
    pub edits: Clock,
}

impl Soundtrack {
    /// Opens the numbered track, or the main one.
    pub(super) fn open(
        media: &Media,
        number: Option<usize>,
        frames: Option<&IndexedFrames>,
        control: &Control,
    ) -> Result<Self> {
        let (mut supply, mut demux) =
            Supply::open(media, |streams| choose(streams, number), control)?;
        let writer = demux.demuxer.writer().unwrap_or_default().to_owned();
        let mut player = Player::new(Packets::from_start(&supply, demux)?, None)?;
        let mut first = Vec::new();
        for _ in 0..FIRST_BLOCKS {
            match player.next()? {
                Some((time, block)) if first.len() < 2 => {
                    let seconds = block.seconds();
                    let samples = block.content.samples;
                    first.extend(samples.map(|samples| (time, seconds, samples.format())));
                }
                _ => break,
            }
        }
        let first_time = player.packets.first_time();
        player.packets.finish();
        supply.first_time = first_time;
        let stream = &supply.stream;
        let (begin, _, format) = first.first().copied().unwrap_or((
            first_time,
            0.0,
            SoundFormat::plain(stream.sample_rate(), stream.channels()),
        ));
        if !is_usable(format) {
            return Err(Error::format(format!(
                "stream {} has no sound that can be decoded",
                stream.number
            )));
        }
        // Vorbis has blocks of several lengths.
        let is_regular = supply.tick <= COARSEST_ROUNDING && stream.codec != "vorbis";
        let second = first.get(1).filter(|_| is_regular);
        let edits = match frames.filter(|frames| frames.container.format == "matroska") {
            Some(frames) => {
                let starts = [first_time, frames.start_time()];
                Clock::shifted(-unadded_delay(stream, &writer, supply.tick, starts))
            }
            None => edits(media.mp4.as_deref(), stream.id),
        };
        Ok(Self {
            format,
            begin,
            grid: second.map(|&(origin, step, _)| Grid {
                origin,
                step,
                // A stamp and the origin may be rounded away from each other.
                reach: 1.01 * supply.tick,
            }),
            edits,
            supply,
        })
    }

    /// When the sound begins, on the container's clock.
    pub(super) fn begin_in_container(&self) -> f64 {
        let first = self.edits.0.first();
        first.map_or(0.0, |edit| edit.span.start.max(self.begin - edit.shift))
    }

    /// When the sound ends, on the container's clock. Headers round it, or leave it out.
    pub(super) fn end_in_container(&self, control: &Control) -> Result<f64> {
        let supply = &self.supply;
        let near_end = supply
            .duration
            .map_or(LARGEST_TIME, |duration| duration - 1.0);
        let all = Piece::new(ALWAYS, 0.0);
        let packets = Packets::covering(supply, near_end..ALWAYS.end, &all, None, control)?;
        let (mut player, mut end) = (Player::new(packets, self.grid)?, self.begin);
        while let Some((time, block)) = player.next()? {
            end = end.max(time + block.seconds());
        }
        player.packets.finish();
        let last = self.edits.0.last();
        Ok(last.map_or(end, |edit| edit.span.end.min(end - edit.shift)))
    }

    /// The time of the first sample, if only the clock's rounding can have parted `time` from it.
    pub(super) fn unrounded(&self, time: f64) -> f64 {
        let reach = 0.75 * self.supply.tick.min(COARSEST_ROUNDING);
        match (time - self.begin).abs() < reach {
            true => self.begin,
            false => time,
        }
    }
}

pub(super) fn is_usable(format: SoundFormat) -> bool {
    RATES.contains(&format.rate) && (1..=Resampler::MOST_CHANNELS).contains(&format.channels)
}

fn choose(mut streams: Vec<Stream>, number: Option<usize>) -> Result<Stream> {
    let Some(number) = number else {
        // Reversed, so that the first of equals wins.
        let sounds = streams.into_iter().filter(Stream::is_sound).rev();
        let best = sounds.max_by_key(|stream| (SoundDecoder::supports(stream), stream.is_default));
        return best.ok_or_else(|| Error::format("no sound track"));
    };
    match streams.get(number) {
        None => Err(Error::invalid(format!(
            "no stream {number}: the file has {}",
            streams.len()
        ))),
        Some(stream) if !stream.is_sound() => Err(Error::format(format!(
            "stream {number} is not a sound track"
        ))),
        Some(_) => Ok(streams.swap_remove(number)),
    }
}
