//! Reads windows of a source's sound.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use arc_swap::{ArcSwap, ArcSwapOption};
use framepick_ffmpeg::{Mix, Resampler};

use super::canvas::{Canvas, Target};
use super::clock::{Clock, LARGEST_TIME, Piece};
use super::frames::IndexedFrames;
use super::packets::Packets;
use super::player::Player;
use super::soundtrack::Soundtrack;
use super::{Audio, AudioOptions, RATES};
use crate::container::{Container, Media};
use crate::control::{Control, lock};
use crate::error::{Error, ErrorKind, Result};
use crate::index::Table;
use crate::threads::{ThreadCap, run_lanes};

/// Seconds decoded before a window, for overlapping transforms, MP3's bit reservoir and Opus's
/// predictors to settle.
const PREROLL: f64 = 0.3;

/// Spans of one length.
#[derive(Clone, Copy)]
pub(crate) struct Windows<'a> {
    pub starts: &'a [f64],
    pub duration: f64,
}

/// The sound in a source. What is learnt about it is kept without locks, which a fork could copy.
pub(crate) struct Sound {
    pub(super) media: Media,
    pub(super) frames: Option<IndexedFrames>,
    clock: ArcSwapOption<Clock>,
    /// By the number that they were asked for under.
    tracks: ArcSwap<Vec<(Option<usize>, Arc<Soundtrack>)>>,
}

impl Sound {
    pub(super) fn new(media: Media, frames: Option<IndexedFrames>) -> Self {
        Self {
            media,
            frames,
            clock: ArcSwapOption::empty(),
            tracks: ArcSwap::default(),
        }
    }

    pub(crate) fn beside(
        container: &Arc<Container>,
        table: &Arc<Table>,
        control: &Control,
    ) -> Result<Self> {
        let frames = IndexedFrames {
            container: container.clone(),
            table: table.clone(),
        };
        Ok(Self::new(Media::of(container, control)?, Some(frames)))
    }

    pub(crate) fn is_beside(&self, container: &Arc<Container>, table: &Arc<Table>) -> bool {
        self.frames.as_ref().is_some_and(|own| {
            Arc::ptr_eq(&own.container, container) && Arc::ptr_eq(&own.table, table)
        })
    }

    pub(super) fn track(
        &self,
        number: Option<usize>,
        control: &Control,
    ) -> Result<Arc<Soundtrack>> {
        let mut known = self.tracks.load().to_vec();
        let fits = |(asked, track): &&(_, Arc<Soundtrack>)| {
            *asked == number || Some(track.supply.stream.number) == number
        };
        if let Some((_, track)) = known.iter().find(fits) {
            return Ok(track.clone());
        }
        let track = Arc::new(Soundtrack::open(
            &self.media,
            number,
            self.frames.as_ref(),
            control,
        )?);
        known.push((number, track.clone()));
        self.tracks.store(Arc::new(known));
        Ok(track)
    }

    /// From the caller's clock to the container's. Without frames, the sound begins at time 0.
    fn clock(&self, track: &Soundtrack, control: &Control) -> Result<Arc<Clock>> {
        let Some(frames) = &self.frames else {
            return Ok(Arc::new(Clock::shifted(track.begin_in_container())));
        };
        if let Some(known) = self.clock.load_full() {
            return Ok(known);
        }
        let clock = Arc::new(frames.clock(self.media.mp4.as_deref(), control)?);
        self.clock.store(Some(clock.clone()));
        Ok(clock)
    }

    pub(crate) fn read(
        &self,
        Windows { starts, duration }: Windows,
        options: &AudioOptions,
        threads: ThreadCap,
        control: &Control,
    ) -> Result<Audio> {
        if let Some(time) = (starts.iter().chain([&duration])).find(|time| !is_sane(**time)) {
            return Err(Error::invalid(format!("{time} s is not a usable time")));
        }
        if duration < 0.0 {
            return Err(Error::invalid("the sound would end before it starts"));
        }
        let track = self.track(options.stream, control)?;
        let target = target(&track, options)?;
        let samples = (duration * f64::from(target.rate)).round_ties_even() as usize;
        let clip_len = samples * target.channels;
        let limits = &self.media.limits;
        let mut data = silence(limits.check_output(starts.len(), clip_len * size_of::<f32>())?)?;
        let reading = Reading {
            clock: self.clock(&track, control)?,
            frames: self.frames.as_ref(),
            track: &track,
            target,
            control,
            damaged: Mutex::default(),
        };
        let clips = Mutex::new(starts.iter().zip(data.chunks_exact_mut(clip_len.max(1))));
        let next_clip = || lock(&clips).next();
        let lease = threads.lease();
        run_lanes(
            lease.threads.min(starts.len()),
            control,
            || (),
            |_| std::iter::from_fn(next_clip).try_for_each(|(&at, clip)| reading.fill(at, clip)),
        )?;
        let damaged = merged(std::mem::take(&mut lock(&reading.damaged)));
        Ok(Audio {
            data,
            shape: [starts.len(), target.channels, samples],
            sample_rate: target.rate,
            starts: starts.to_vec(),
            damaged,
            stats: Default::default(),
        })
    }
}

fn is_sane(time: f64) -> bool {
    time.abs() <= LARGEST_TIME
}

fn target(track: &Soundtrack, options: &AudioOptions) -> Result<Target> {
    let own = track.format;
    let target = Target {
        rate: options.sample_rate.unwrap_or(own.rate),
        channels: options.channels.unwrap_or(own.channels),
        mix: match options.unscaled_mix {
            true => Mix::Unscaled,
            false => Mix::Scaled,
        },
    };
    if !RATES.contains(&target.rate) {
        return Err(Error::invalid(format!(
            "sample_rate must be from {} to {}, not {}",
            RATES.start(),
            RATES.end(),
            target.rate
        )));
    }
    // At the track's own rate no filter is built, so this is quick.
    let mixing = Target {
        rate: own.rate,
        ..target
    };
    if !(1..=Resampler::MOST_CHANNELS).contains(&target.channels)
        || mixing.resampler(own)?.is_none()
    {
        return Err(Error::invalid(format!(
            "there is no mix from the track's {} channels into {}",
            own.channels, target.channels
        )));
    }
    Ok(target)
}

fn silence(bytes: usize) -> Result<Vec<f32>> {
    let (mut data, len) = (Vec::new(), bytes / size_of::<f32>());
    data.try_reserve_exact(len).map_err(|_| {
        let message = format!("no memory for an output of {bytes} bytes");
        Error::new(ErrorKind::Limit, message)
    })?;
    data.resize(len, 0.0);
    Ok(data)
}

/// In order, and joined where they touch.
fn merged(mut spans: Vec<Range<f64>>) -> Vec<Range<f64>> {
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    spans.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end + 1e-6;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    spans
}

/// One call's work.
struct Reading<'a> {
    track: &'a Soundtrack,
    frames: Option<&'a IndexedFrames>,
    clock: Arc<Clock>,
    target: Target,
    control: &'a Control,
    damaged: Mutex<Vec<Range<f64>>>,
}

impl Reading<'_> {
    /// Fills a clip, whose channels follow each other, piece by piece of the clock.
    fn fill(&self, start: f64, clip: &mut [f32]) -> Result<()> {
        let target = self.target;
        let (first, samples) = (target.sample_at(start), clip.len() / target.channels);
        let end = first + samples as i64;
        let window = target.time_of(first)..target.time_of(end);
        for mut piece in self.clock.then(&self.track.edits, window) {
            piece.shift = self.track.unrounded(piece.shift);
            let [from, until] = [piece.span.start, piece.span.end]
                .map(|time| target.sample_at(time).clamp(first, end));
            if from < until {
                let part = (from - first) as usize..(until - first) as usize;
                let rows = clip.chunks_exact_mut(samples);
                let rows = rows.map(|row| &mut row[part.clone()]).collect();
                let canvas = Canvas::new(target, rows, from..until, piece.shift);
                self.play(&piece, target.time_of(from)..target.time_of(until), canvas)?;
            }
        }
        Ok(())
    }

    fn play(&self, piece: &Piece, span: Range<f64>, mut canvas: Canvas) -> Result<()> {
        let (track, shift) = (self.track, piece.shift);
        let reach = self.target.reach(track.format.rate);
        let needed = span.start + shift - reach - PREROLL..span.end + shift + reach;
        let note_damage = |from: f64, until: f64| {
            let damaged = (from - shift).max(span.start)..(until - shift).min(span.end);
            if damaged.end - damaged.start > 1e-6 {
                lock(&self.damaged).push(damaged);
            }
        };
        let packets = Packets::covering(
            &track.supply,
            needed.clone(),
            piece,
            self.frames,
            self.control,
        )?;
        let mut heard_until = packets.first_time();
        let mut player = Player::new(packets, track.grid)?;
        while heard_until < needed.end {
            let Some((time, block)) = player.next()? else {
                note_damage(
                    heard_until,
                    player.packets.cut_off_until().unwrap_or(heard_until),
                );
                break;
            };
            if block.content.follows_loss {
                note_damage(heard_until, time);
            }
            heard_until = time + block.seconds();
            let is_sound = match &block.content.samples {
                Some(samples) => canvas.put(time, samples)?,
                None => false,
            };
            if !is_sound {
                note_damage(time, heard_until);
            }
        }
        player.packets.finish();
        canvas.finish()
    }
}
