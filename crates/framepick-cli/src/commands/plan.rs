//! `framepick plan`

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use framepick::Run;
use framepick_draw::{counted, plan_svg, readable_bytes};
use serde_json::{Value, json};

use crate::console::{self, abridged, say_fallbacks};
use crate::extensions::require_extension;
use crate::failure::Result;
use crate::naming::Naming;
use crate::opening::Opening;
use crate::selecting::Selecting;
use crate::staging::{Destination, StagedFile};
use crate::videos::Videos;

const EXAMPLES: &str = "\
Examples:
  framepick plan talk.mp4 -n 8
  framepick plan talk.mp4 --fps 2 --json
  framepick plan talk.mp4 -n 8 -o plan.svg";

/// Show what reading some frames would take, without decoding them
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Plan {
    #[command(flatten)]
    videos: Videos,
    /// Print the plan as JSON
    #[arg(long, conflicts_with = "output")]
    json: bool,
    /// Draw the timeline in an SVG file; for several videos, a folder or a name with {name} in it
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Also replace files that -o does not name in full
    #[arg(long, requires = "output")]
    overwrite: bool,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    opening: Opening,
}

impl Plan {
    pub(super) fn run(mut self) -> Result {
        self.selecting.prepare()?;
        let naming = |output| Naming::new(output, self.overwrite, &self.videos, "{name}.svg");
        let mut naming = self.output.as_deref().map(naming).transpose()?;
        naming
            .iter()
            .try_for_each(|naming| require_extension(naming.pattern(), "svg"))?;
        self.videos
            .for_each(&self.opening, |location| match &mut naming {
                Some(naming) => {
                    let destination = naming.output_for(location)?;
                    console::even_if_unheard(self.show(location, Some(&destination)))
                }
                None => self.show(location, None),
            })
    }

    fn show(&self, location: &Path, drawing: Option<&Destination>) -> Result {
        let video = self.opening.open(location)?;
        let plan = video.plan(&self.selecting.resolve(&video)?.selection)?;
        if self.json {
            return console::say_json(&as_json(&plan, video.name()));
        }
        if let Some(destination) = drawing {
            let mut file = StagedFile::create(destination)?;
            file.write(plan_svg(&plan, video.name()).as_bytes())?;
            file.finish()?;
            console::say(&format!("drew the plan on {}", destination.path.display()))?;
        } else {
            if self.videos.are_several() {
                console::say(video.name())?;
            }
            say_runs(&plan.runs)?;
        }
        console::say(&format!(
            "{} in {}: {} to decode and {} to read; a serial decode takes {}",
            counted(plan.wanted.len(), "frame"),
            counted(plan.runs.len(), "run"),
            counted(plan.pictures, "picture"),
            readable_bytes(plan.bytes),
            counted(plan.serial_pictures, "picture"),
        ))?;
        say_fallbacks(&plan.fallbacks)
    }
}

fn say_runs(runs: &[Run]) -> Result {
    let row = |[packets, pictures, skipped, bytes, threads, wanted]: [String; 6]| {
        console::say(&format!(
            "{packets:<15} {pictures:>8} {skipped:>8} {bytes:>10} {threads:>8}  {wanted}"
        ))
    };
    row([
        "packets",
        "pictures",
        "skipped",
        "read",
        "threads",
        "frames wanted",
    ]
    .map(String::from))?;
    runs.iter().try_for_each(|run| {
        row([
            format!("{}:{}", run.packets.start, run.packets.end),
            run.pictures.to_string(),
            run.skipped.len().to_string(),
            readable_bytes(run.bytes),
            run.threads.to_string(),
            abridged(&run.wanted),
        ])
    })
}

fn as_json(plan: &framepick::Plan, name: &str) -> Value {
    let run = |run: &Run| {
        json!({
            "packets": [run.packets.start, run.packets.end],
            "wanted": run.wanted,
            "decoded": run.decoded,
            "skipped": run.skipped,
            "pictures": run.pictures,
            "bytes": run.bytes,
            "threads": run.threads,
        })
    };
    json!({
        "source": name,
        "num_frames": plan.num_frames,
        "pictures": plan.pictures,
        "serial_pictures": plan.serial_pictures,
        "bytes": plan.bytes,
        "wanted": plan.wanted,
        "keyframes": plan.keyframes,
        "runs": plan.runs.iter().map(run).collect::<Vec<_>>(),
        "fallbacks": plan.fallbacks,
    })
}
