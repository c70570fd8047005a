//! `framepick verify`

use clap::Args;
use framepick_draw::{clock_time, counted};

use crate::console::{self, abridged, say_fallbacks};
use crate::failure::{Failure, Result};
use crate::opening::Opening;
use crate::videos::Videos;

const EXAMPLES: &str = "\
Examples:
  framepick verify talk.mp4
  framepick verify *.mp4 --threads 2

A frame or a window of sound that differs is a failure. Damage is reported, and is none.";

/// Check that seeking and skipping give the same frames as a serial decode
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Verify {
    #[command(flatten)]
    videos: Videos,
    #[command(flatten)]
    opening: Opening,
}

impl Verify {
    pub(super) fn run(self) -> Result {
        self.videos.for_each(&self.opening, |location| {
            let video = self.opening.open(location)?;
            let (name, found) = (video.name(), video.verify()?);
            if !found.mismatches.is_empty() {
                let frames = abridged(&found.mismatches);
                return Err(Failure::Failed(format!(
                    "{name}: these frames differ from a serial decode: {frames}"
                )));
            }
            if let Some(&first) = found.sound_mismatches.first() {
                let (windows, time) = (
                    counted(found.sound_mismatches.len(), "window"),
                    clock_time(first),
                );
                return Err(Failure::Failed(format!(
                    "{name}: the sound differs from a serial decode in {windows}, from {time}"
                )));
            }
            let (frames, requests) = (
                counted(found.frames, "frame"),
                counted(found.requests, "request"),
            );
            console::say(&format!(
                "{name}: ok, {frames} and {requests} agree with a serial decode"
            ))?;
            if found.sound_windows > 0 {
                let windows = counted(found.sound_windows, "window");
                console::say(&format!("  {windows} of sound agree too"))?;
            }
            if !found.damaged.is_empty() {
                console::say(&format!("  damaged frames: {}", abridged(&found.damaged)))?;
            }
            say_fallbacks(&found.fallbacks)
        })
    }
}
