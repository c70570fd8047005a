//! Reads the chosen frames in bounded memory.

use framepick::{Frames, Observer, Output, Selection, Stage, Video};
use framepick_draw::counted;

use crate::console::{self, Watcher};
use crate::failure::{Failure, Result};
use crate::signals;

/// Up to this much is read as one batch, which leaves the planner most freedom.
const BATCH_BYTES: usize = 128 << 20;

/// How much earlier a frame may be shown than one that is stored before it.
const REORDER_FRAMES: usize = 32;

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
    pub(crate) fn new(selection: Selection, video: &Video) -> Result<Self> {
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
        Ok(Self {
            selection,
            count: numbers.len(),
            ending,
        })
    }

    /// Hands over the frames in order, and warns of concealed damage and of a file cut short.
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
        if video.metadata().truncated {
            let name = video.name();
            let message =
                format!("{name}: the file is truncated; it holds less than its header describes");
            console::complain("warning", &message);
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
