//! The options that choose frames, and reading the chosen frames in bounded memory.

use std::num::NonZeroUsize;

use clap::Args;
use framepick::{
    Frames, Observer, Output, Rule, Sample, Selection, Stage, Times, Video, parse_time,
};
use framepick_draw::counted;

use crate::console::{self, Watcher};
use crate::failure::{Failure, Result};
use crate::lists::{self, Subscript};
use crate::opening::spelled;
use crate::signals;

/// Up to this much is read as one batch, which leaves the planner most freedom.
const BATCH_BYTES: usize = 128 << 20;

/// How much earlier a frame may be shown than one that is stored before it.
const REORDER_FRAMES: usize = 32;

const SPREAD_OPTIONS: [&str; 8] = [
    "count",
    "fps",
    "keyframes",
    "start",
    "end",
    "slack",
    "min_frames",
    "max_frames",
];

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub(crate) struct Selecting {
    /// This many frames, evenly spread, the first and last included
    #[arg(short = 'n', long, conflicts_with = "fps")]
    count: Option<NonZeroUsize>,
    /// This many frames a second
    #[arg(long, value_name = "RATE", value_parser = rate)]
    fps: Option<f64>,
    /// Frame numbers and START:STOP[:STEP] slices, as in Python: 0,10,20:40,-1; or @FILE
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, group = "list")]
    #[arg(conflicts_with = "at", conflicts_with_all = SPREAD_OPTIONS)]
    frames: Vec<String>,
    /// The frames on screen at these times: 1.5,01:02.5; or @FILE
    #[arg(long, value_name = "TIMES", group = "list", conflicts_with_all = SPREAD_OPTIONS)]
    at: Vec<String>,
    /// The heading of the column to read in @FILE, if it has several
    #[arg(long, value_name = "HEADING", requires = "list", conflicts_with_all = SPREAD_OPTIONS)]
    column: Option<String>,
    /// Only keyframes: those nearest to the targets of -n or --fps, or else all
    #[arg(long)]
    keyframes: bool,
    /// Spread frames from this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    start: Option<f64>,
    /// Spread frames up to this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    end: Option<f64>,
    /// Let each frame move this far, to the frame that is cheapest to decode
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    slack: Option<f64>,
    /// At least this many frames, with repeats if need be
    #[arg(long, value_name = "COUNT")]
    min_frames: Option<usize>,
    /// At most this many frames
    #[arg(long, value_name = "COUNT")]
    max_frames: Option<NonZeroUsize>,
    /// Which frame --at takes for a time [default: displayed]
    #[arg(long, requires = "at", conflicts_with = "frames", conflicts_with_all = SPREAD_OPTIONS)]
    #[arg(value_parser = spelled::<Rule>())]
    rule: Option<Rule>,
    #[arg(skip)]
    subscripts: Vec<Subscript>,
    #[arg(skip)]
    seconds: Vec<f64>,
}

fn rate(text: &str) -> std::result::Result<f64, &'static str> {
    let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
    match (frames.parse::<f64>(), seconds.parse::<f64>()) {
        (Ok(frames), Ok(seconds)) if (frames / seconds).is_normal() && frames / seconds > 0.0 => {
            Ok(frames / seconds)
        }
        _ => Err("expected a positive number such as 2, 0.5 or 1/60"),
    }
}

impl Selecting {
    fn is_missing(&self) -> bool {
        self.count.is_none()
            && self.fps.is_none()
            && self.frames.is_empty()
            && self.at.is_empty()
            && !self.keyframes
    }

    /// Requires a selection, and reads its list once for all the videos.
    pub(crate) fn prepare(&mut self) -> Result {
        if self.is_missing() {
            return Err(Failure::Usage(
                "choose frames with -n, --fps, --frames, --at or --keyframes".into(),
            ));
        }
        self.subscripts = lists::read(&self.frames, self.column.as_deref())?;
        self.seconds = lists::read(&self.at, self.column.as_deref())?;
        Ok(())
    }

    pub(crate) fn default_to(&mut self, count: usize) {
        if self.is_missing() {
            self.count = NonZeroUsize::new(count);
        }
    }

    pub(crate) fn resolve(&self, video: &Video) -> Result<Chosen> {
        let selection = self.selection(video)?;
        let numbers = video.select(&selection)?;
        let Some(&last) = numbers.iter().max() else {
            let all = counted(video.len(), "frame");
            return Err(Failure::Failed(format!(
                "{}: the selection holds none of its {all}",
                video.name()
            )));
        };
        let ending = numbers
            .iter()
            .filter(|&&number| last - number <= REORDER_FRAMES);
        let ending = Selection::Frames(ending.copied().collect());
        Ok(Chosen {
            selection,
            count: numbers.len(),
            ending,
        })
    }

    fn selection(&self, video: &Video) -> Result<Selection> {
        if let [Subscript::Slice(slice)] = self.subscripts[..] {
            return Ok(slice.into());
        }
        if !self.subscripts.is_empty() {
            let mut numbers = Vec::new();
            for &subscript in &self.subscripts {
                match subscript {
                    Subscript::One(number) => numbers.push(video.frame_number(number)?),
                    Subscript::Slice(slice) => numbers.extend(slice.numbers(video.len())),
                }
            }
            return Ok(numbers.into());
        }
        if !self.at.is_empty() {
            let times = Times::new(self.seconds.clone());
            return Ok(times.rule(self.rule.unwrap_or_default()).into());
        }
        let sample = match (self.fps, self.count) {
            (Some(fps), _) => Sample::fps(fps),
            (_, Some(count)) => Sample::count(count.get()),
            _ => Sample::keyframes(),
        };
        let sample = sample
            .keyframes_only(self.keyframes)
            .start(self.start)
            .end(self.end)
            .slack(self.slack.unwrap_or_default())
            .min_frames(self.min_frames.unwrap_or_default())
            .max_frames(self.max_frames.map(NonZeroUsize::get));
        Ok(sample.into())
    }
}

/// A selection that holds at least one frame.
pub(crate) struct Chosen {
    pub(crate) selection: Selection,
    pub(crate) count: usize,
    /// The frames that may be stored last, and so decide what a serial decode would cost.
    pub(crate) ending: Selection,
}

/// One frame on its way to a file.
pub(crate) struct Frame<'a> {
    pub(crate) pixels: &'a [u8],
    pub(crate) number: usize,
    pub(crate) time: f64,
    pub(crate) duration: f64,
    pub(crate) damaged: bool,
}

impl Chosen {
    /// Hands over the frames in order, and warns of concealed damage.
    pub(crate) fn read(
        &self,
        video: &Video,
        output: &Output,
        mut take: impl FnMut(Frame) -> Result,
    ) -> Result {
        let frame_bytes = video.array_type([0], output)?.bytes();
        let (watcher, mut done, mut damaged) = (Watcher::new(), 0, 0);
        let mut take_all = |frames: Frames| -> Result {
            let info = &frames.info;
            for (n, &number) in info.indices.iter().enumerate() {
                signals::check()?;
                let (time, duration) = (info.timestamps[n], info.durations[n]);
                take(Frame {
                    pixels: frames.frame(n),
                    number,
                    time,
                    duration,
                    damaged: info.damaged[n],
                })?;
                damaged += usize::from(info.damaged[n]);
                done += 1;
                watcher.progress(Stage::Decoding, done, self.count as u64);
            }
            Ok(())
        };
        if frame_bytes.saturating_mul(self.count) <= BATCH_BYTES || self.count == 1 {
            take_all(video.read(&self.selection, output)?)?;
        } else {
            video
                .iter(&self.selection, output)?
                .try_for_each(|frames| take_all(frames?))?;
        }
        if damaged > 0 {
            console::complain(
                "warning",
                &format!(
                    "{}: damage was concealed in {}",
                    video.name(),
                    counted(damaged, "frame")
                ),
            );
        }
        Ok(())
    }
}
