//! The options that choose frames.

use std::num::NonZeroUsize;

use clap::Args;
use framepick::{Rule, Sample, Selection, Times, Video, parse_time};

use crate::failure::{Failure, Result};
use crate::lists::{self, Subscript};
use crate::opening::{rate, spelled};
use crate::reading::Chosen;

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
    /// The unit of the times in @FILE: ns, us, ms, s, min or h [default: its heading's, or s]
    #[arg(long, value_parser = lists::unit, requires = "at", conflicts_with = "frames")]
    #[arg(conflicts_with_all = SPREAD_OPTIONS)]
    unit: Option<f64>,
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
        if self.unit.is_some() && !self.at.iter().all(|list| list.starts_with('@')) {
            return Err(Failure::Usage(
                "--unit is for the times in @FILE; typed ones are in seconds".into(),
            ));
        }
        self.subscripts = lists::read(&self.frames, self.column.as_deref(), None)?;
        self.seconds = lists::read(&self.at, self.column.as_deref(), self.unit)?;
        Ok(())
    }

    pub(crate) fn default_to(&mut self, count: usize) {
        if self.is_missing() {
            self.count = NonZeroUsize::new(count);
        }
    }

    pub(crate) fn resolve(&self, video: &Video) -> Result<Chosen> {
        Chosen::new(self.selection(Some(video))?, video)
    }

    /// A selection that is the same for all videos, and by default every frame.
    pub(crate) fn for_every_video(&mut self) -> Result<Selection> {
        if self.is_missing() && self.start.is_none() && self.end.is_none() {
            return Ok((..).into());
        }
        self.prepare()?;
        self.selection(None)
    }

    fn selection(&self, video: Option<&Video>) -> Result<Selection> {
        if let [Subscript::Slice(slice)] = self.subscripts[..] {
            return Ok(slice.into());
        }
        if !self.subscripts.is_empty() {
            let usage = || Failure::Usage("here --frames takes one slice, such as 0:100:2".into());
            let (video, mut numbers) = (video.ok_or_else(usage)?, Vec::new());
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
