//! Frames one by one, in bounded memory.

use std::sync::Arc;

use super::handle::Video;
use super::joined::Joined;
use crate::convert::{Batch, Recipe};
use crate::error::{ErrorKind, Result};
use crate::file::{Call, FileIter};
use crate::frames::{ArrayType, FrameInfo, Frames};
use crate::request::{Output, Selection};

/// Gives the selected frames one by one. See [`Video::iter`].
///
/// After [`ErrorKind::DamagedFrame`] it goes on with the next frame. After any other error, a
/// timeout or a cancellation too, it ends.
pub struct FrameIter {
    video: Video,
    joined: Arc<Joined>,
    output: Output,
    outline: Recipe,
    /// The frames after those of `current`.
    rest: std::vec::IntoIter<usize>,
    /// The next frames, as far as they are in one file, and that file's number.
    current: Option<(usize, FileIter)>,
}

impl Video {
    /// The selected frames one by one, decoded ahead on all threads within bounded memory.
    ///
    /// ```
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/clip.mp4");
    /// use framepick::{Format, Output, Video};
    ///
    /// let video = Video::open(path)?;
    /// for (number, frame) in video.iter(.., &Output::new().format(Format::Gray))?.enumerate() {
    ///     assert_eq!(frame?.info.indices, [number]);
    /// }
    /// # Ok::<(), framepick::Error>(())
    /// ```
    pub fn iter(&self, selection: impl Into<Selection>, output: &Output) -> Result<FrameIter> {
        let (selection, joined) = (selection.into(), self.joined());
        let started = self.call(|_| {
            output.check_frames_apart()?;
            if matches!(&selection, Selection::Clips(clips) if clips.crops.is_some() || clips.flips.is_some()) {
                return Err(crate::error::Error::invalid("an iterator takes one crop and flip for all clips"));
            }
            let outline = self.shared.parts.last.outline(output)?;
            self.limits().check_output(1, outline.frame_bytes())?;
            Ok(FrameIter {
                video: self.clone(),
                rest: selection.resolve(&*joined, self.limits())?.into_iter(),
                joined,
                output: output.clone(),
                outline,
                current: None,
            })
        });
        Ok(started?.0)
    }
}

impl FrameIter {
    fn produce(&mut self, call: Call) -> Result<Frames> {
        let (part, mut frames) = match self.current.take() {
            Some(current) => current,
            None => self.enter_next_file(call)?,
        };
        let (frame, array) = (
            frames.next(call),
            ArrayType::new(&frames.recipe, Batch::of(1)),
        );
        self.current = (!frames.is_done()).then_some((part, frames));
        let (data, outcome) = frame?;
        let info = self.joined.describe(&[(part, outcome)]);
        Ok(Frames { data, array, info })
    }

    fn enter_next_file(&mut self, call: Call) -> Result<(usize, FileIter)> {
        let mut located = self
            .rest
            .as_slice()
            .iter()
            .map(|&frame| self.joined.locate(frame))
            .peekable();
        let part = located.peek().map_or(0, |&(part, _)| part);
        let own =
            Vec::from_iter(located.map_while(|(other, frame)| (other == part).then_some(frame)));
        self.rest.nth(own.len() - 1);
        self.video.shared.parts.with(part, call, |file| {
            let recipe = self
                .video
                .recipe_like(&self.outline, file, &self.output, call)?;
            Ok((part, FileIter::new(file.clone(), own, recipe)))
        })
    }
}

impl Iterator for FrameIter {
    type Item = Result<Frames>;

    fn next(&mut self) -> Option<Result<Frames>> {
        if self.current.is_none() && self.rest.len() == 0 {
            return None;
        }
        let outcome = self.video.clone().call(|call| self.produce(call));
        if (outcome.as_ref()).is_err_and(|error| error.kind() != ErrorKind::DamagedFrame) {
            (self.current, self.rest) = Default::default();
        }
        Some(outcome.map(|(frames, stats)| Frames {
            info: FrameInfo {
                stats,
                ..frames.info
            },
            ..frames
        }))
    }
}
