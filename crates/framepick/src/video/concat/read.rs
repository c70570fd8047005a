//! Reading frames from the files that hold them.

use std::collections::BTreeMap;
use std::sync::Arc;

use framepick_ffmpeg::Plane;

use super::{Concat, Joined, Visit, across};
use crate::convert::{Output, Recipe};
use crate::error::{Error, Result};
use crate::frames::{FrameInfo, Frames};
use crate::select::{Footage, Selection, frame_number};
use crate::threads::ThreadCap;
use crate::video::cursor::Cursor;
use crate::video::iter::check_iterable;
use crate::video::read::{Target, Way, describe, needs_numbers};
use crate::video::result::{Memory, New, Request};
use crate::video::{FrameIter, Video};

impl Concat {
    /// See [`Video::frame_shape`].
    pub fn frame_shape(&self, output: &Output) -> Result<[usize; 3]> {
        Ok(self.call(|visit| visit.recipe(output))?.0.shape())
    }

    /// See [`Video::read`]. Several files are read side by side.
    pub fn read(&self, selection: &Selection, output: &Output) -> Result<Frames> {
        self.read_to(selection, output, Way::Planned, New)
    }

    /// See [`Video::read_into`].
    pub fn read_into(
        &self,
        selection: &Selection,
        output: &Output,
        into: &mut [u8],
    ) -> Result<FrameInfo> {
        self.read_to(selection, output, Way::Planned, into)
    }

    /// See [`Video::serial`]. Each file is decoded from its own start.
    pub fn serial(&self, selection: &Selection, output: &Output) -> Result<Frames> {
        self.read_to(selection, output, Way::Serial, New)
    }

    /// See [`Video::serial_into`].
    pub fn serial_into(
        &self,
        selection: &Selection,
        output: &Output,
        into: &mut [u8],
    ) -> Result<FrameInfo> {
        self.read_to(selection, output, Way::Serial, into)
    }

    /// See [`Video::frame`].
    pub fn frame(&self, number: i64, output: &Output) -> Result<Frames> {
        let (mut frames, stats) = self.call(|visit| {
            let (part, frame) = visit
                .joined
                .locate(frame_number(number, visit.joined.len())?);
            visit.one(part, self.threads, output, |video| {
                video.frame(frame as i64, output)
            })
        })?;
        frames.info.stats = stats;
        Ok(frames)
    }

    /// See [`Video::planes`].
    pub fn planes(&self, number: i64) -> Result<Vec<Plane>> {
        let planes = self.call(|visit| {
            let (part, frame) = visit
                .joined
                .locate(frame_number(number, visit.joined.len())?);
            visit.part(part, self.threads, |video| video.planes(frame as i64))
        });
        Ok(planes?.0)
    }

    /// See [`Video::iter`].
    pub fn iter(&self, selection: &Selection, output: &Output) -> Result<ConcatIter> {
        let (cursor, _) = self.call(|visit| {
            check_iterable(&visit.recipe(output)?, &self.shared.parts.options.limits)?;
            Cursor::new(
                selection,
                &*visit.joined,
                visit.joined.size(),
                &self.shared.parts.options.limits,
            )
        })?;
        Ok(ConcatIter {
            concat: self.clone(),
            output: output.clone(),
            cursor,
            stretch: None,
        })
    }

    fn read_to<M: Memory>(
        &self,
        selection: &Selection,
        output: &Output,
        way: Way,
        mut memory: M,
    ) -> Result<M::Filled> {
        let limits = &self.shared.parts.options.limits;
        let (filled, stats) = self.call(|visit| {
            let frames = selection.resolve(&*visit.joined, limits)?;
            let request =
                Request::new(visit.recipe(output)?, Some(selection), frames.len(), limits)?;
            let mut by_part = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
            for (position, &frame) in frames.iter().enumerate() {
                let (part, frame) = visit.joined.locate(frame);
                by_part.entry(part).or_default().extend([(frame, position)]);
            }
            let by_part = Vec::from_iter(by_part);
            memory.fill_from(&request, |places| {
                let infos = across(by_part.len(), self.threads, visit.control, |at, threads| {
                    let (part, (frames, positions)) = &by_part[at];
                    let mut info = visit.part(*part, threads, |video| {
                        let recipe = visit.recipe_of(video, output)?;
                        let filled = video.call(|engine, control| {
                            needs_numbers(engine, way)?;
                            let target = Target {
                                recipe: &recipe,
                                places,
                                positions: Some(positions),
                            };
                            let outcomes = video.fill(engine, frames, target, way, control)?;
                            Ok(describe(engine, &outcomes))
                        });
                        Ok(filled?.0)
                    })?;
                    visit.joined.translate(*part, &mut info);
                    Ok(info)
                })?;
                let positions = by_part.iter().flat_map(|(_, (_, positions))| positions);
                Ok::<_, Error>(in_order(&infos, positions))
            })
        })?;
        Ok(M::with_stats(filled, stats))
    }
}

/// Merges what the parts said, given each of their frames' position in the request.
fn in_order<'a>(infos: &[FrameInfo], positions: impl Iterator<Item = &'a usize>) -> FrameInfo {
    let rows = infos
        .iter()
        .flat_map(|info| (0..info.indices.len()).map(move |at| (info, at)));
    let mut rows: Vec<_> = positions.zip(rows).collect();
    rows.sort_by_key(|&(position, _)| position);
    let rows = || rows.iter().map(|&(_, row)| row);
    FrameInfo {
        indices: rows().map(|(info, at)| info.indices[at]).collect(),
        timestamps: rows().map(|(info, at)| info.timestamps[at]).collect(),
        durations: rows().map(|(info, at)| info.durations[at]).collect(),
        damaged: rows().map(|(info, at)| info.damaged[at]).collect(),
        ..Default::default()
    }
}

impl Visit<'_> {
    /// The last file's, which is always open.
    fn recipe(&self, output: &Output) -> Result<Recipe> {
        let last = self.shared.parts.last(self.control, self.tally);
        last.recipe(&last.engine(), output)
    }

    /// A file's own, since it may be stored turned, if it gives what the others' give.
    fn recipe_of(&self, video: &Video, output: &Output) -> Result<Recipe> {
        let (own, common) = (video.recipe(&video.engine(), output)?, self.recipe(output)?);
        if (own.shape(), own.dtype()) != (common.shape(), common.dtype()) {
            let last = self.shared.parts.last(self.control, self.tally);
            let message = format!("its frames differ in depth from those of {}", last.name());
            return Err(Error::invalid(message).about(video.name()));
        }
        Ok(own)
    }

    fn one(
        &self,
        part: usize,
        threads: ThreadCap,
        output: &Output,
        read: impl FnOnce(&Video) -> Result<Frames>,
    ) -> Result<Frames> {
        let mut frames = self.part(part, threads, |video| {
            self.recipe_of(video, output)?;
            read(video)
        })?;
        self.joined.translate(part, &mut frames.info);
        Ok(frames)
    }
}

/// Gives the selected frames one by one, as [`FrameIter`] does. See [`Concat::iter`].
pub struct ConcatIter {
    concat: Concat,
    output: Output,
    cursor: Cursor,
    stretch: Option<Stretch>,
}

/// The next frames, as far as they are in one file.
struct Stretch {
    joined: Arc<Joined>,
    part: usize,
    frames: FrameIter,
}

impl ConcatIter {
    fn produce(&mut self, visit: &Visit) -> Result<Option<Frames>> {
        let joined = &visit.joined;
        self.cursor
            .follow(&**joined, joined.size(), &visit.shared.parts.options.limits);
        let Some(&next) = self.cursor.rest().first() else {
            return Ok(None);
        };
        let (part, _) = joined.locate(frame_number(next as i64, joined.len())?);
        self.stretch
            .take_if(|old| old.part != part || !Arc::ptr_eq(&old.joined, joined));
        let frames = visit.one(part, self.concat.threads, &self.output, |video| {
            let stretch = match &mut self.stretch {
                Some(stretch) => stretch,
                empty => {
                    let located = self.cursor.rest().iter().map(|&frame| joined.locate(frame));
                    let own = located.take_while(|&(other, _)| other == part);
                    let selection = Selection::Frames(own.map(|(_, frame)| frame as i64).collect());
                    let frames = video.iter(&selection, &self.output)?;
                    empty.insert(Stretch {
                        joined: joined.clone(),
                        part,
                        frames,
                    })
                }
            };
            // Each step is part of another call.
            stretch.frames.video = video.clone();
            stretch
                .frames
                .next()
                .unwrap_or_else(|| Err(Error::invalid("no frames are left")))
        });
        frames.map(Some)
    }
}

impl Iterator for ConcatIter {
    type Item = Result<Frames>;

    fn next(&mut self) -> Option<Result<Frames>> {
        self.cursor.rest().first()?;
        let result = self.concat.clone().call(|visit| self.produce(visit));
        let result = self.cursor.advance(result);
        if self.cursor.rest().is_empty() {
            self.stretch = None;
        }
        result
    }
}
