//! `framepick sheet`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use framepick::{Output, Size, Video};
use framepick_draw::counted;

use crate::console;
use crate::encode::frame_shape;
use crate::extensions::require_extension;
use crate::failure::{Failure, Result};
use crate::naming::Naming;
use crate::opening::Opening;
use crate::selecting::Selecting;
use crate::shaping::Shaping;
use crate::staging::{Destination, StagedFile};
use crate::videos::Videos;

const DEFAULT_COUNT: usize = 16;
const TILE_SIDE: f64 = 320.0;

const EXAMPLES: &str = "\
Examples:
  framepick sheet talk.mp4 -o sheet.png
  framepick sheet talk.mp4 --fps 1/10 --columns 4 --size 240 -o sheet.png

By default it has 16 tiles, each at most 320 pixels a side.";

/// Draw a contact sheet, each tile labelled with its frame number and time
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Sheet {
    #[command(flatten)]
    videos: Videos,
    /// The PNG file to write; for several videos, a folder or a name with {name} in it
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// The tiles in a row [default: to suit a screen]
    #[arg(long, value_name = "COUNT")]
    columns: Option<NonZeroUsize>,
    /// The heading [default: the video's name]
    #[arg(long)]
    title: Option<String>,
    /// Also replace files that -o does not name in full
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    shaping: Shaping,
    #[command(flatten)]
    opening: Opening,
}

impl Sheet {
    pub(super) fn run(mut self) -> Result {
        self.selecting.default_to(DEFAULT_COUNT);
        self.selecting.prepare()?;
        let mut naming = Naming::new(&self.output, self.overwrite, &self.videos, "{name}.png")?;
        require_extension(naming.pattern(), "png")?;
        self.videos.for_each(&self.opening, |location| {
            self.draw(&naming.output_for(location)?)
        })
    }

    fn draw(&self, destination: &Destination) -> Result {
        let (video, path) = (self.opening.open(&destination.video)?, &destination.path);
        let chosen = self.selecting.resolve(&video)?;
        let mut output = self.shaping.output()?;
        if !self.shaping.resizes() {
            let longest = if self.shaping.crops_center() {
                f64::MAX
            } else {
                TILE_SIDE
            };
            let size = shown_size(&video, &output.clone().center_crop(None), longest)?;
            output = output.size(size);
        }
        let [height, width, _] = frame_shape(&video.array_type([0], &output)?);
        let (title, columns) = (
            self.title.as_deref().unwrap_or(video.name()),
            self.columns.map(NonZeroUsize::get),
        );
        let failure = |error| Failure::at(path, error);
        let mut sheet = framepick_draw::Sheet::new(title, chosen.count, height, width, columns)
            .map_err(failure)?;
        let mut file = StagedFile::create(destination)?;
        chosen.read(&video, &output, |frame| {
            sheet
                .add(frame.pixels, frame.number, frame.time, frame.damaged)
                .map_err(failure)
        })?;
        file.write(&sheet.png().map_err(failure)?)?;
        file.finish()?;
        let frames = counted(chosen.count, "frame");
        console::even_if_unheard(console::say(&format!(
            "drew {frames} on {}",
            path.display()
        )))
    }
}

/// A sheet is for looking at, so it has the proportions that a player shows.
fn shown_size(video: &Video, output: &Output, longest: f64) -> Result<Size> {
    let array = video.array_type([0], output)?;
    let [height, width, _] = frame_shape(&array).map(|length| length as f64);
    let (across, down) = array.pixel_aspect;
    let width = width * f64::from(across.max(1)) / f64::from(down.max(1));
    let scale = (longest / width.max(height)).min(1.0);
    let [height, width] = [height, width].map(|length| (length * scale).round().max(1.0) as usize);
    Ok(Size::Exact { height, width })
}
