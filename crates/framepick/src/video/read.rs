//! Reading frames into memory.

use framepick_ffmpeg::Plane;

use super::handle::Video;
use super::joined::Joined;
use super::parts::across;
use crate::convert::{Batch, Places, Recipe};
use crate::error::{Error, Result};
use crate::file::{Call, File, Mode, Outcome, Target};
use crate::frames::{ArrayType, FrameInfo, Frames};
use crate::pixels::Pixels;
use crate::request::{Output, Selection};

/// A read that is known to be possible and within the limits.
struct Request {
    joined: std::sync::Arc<Joined>,
    frames: Vec<usize>,
    batch: Batch,
    /// One for all frames, or one for each clip.
    outputs: Vec<Output>,
    /// Has the shape and the type that every frame must have.
    outline: Recipe,
    array: ArrayType,
}

impl Video {
    /// Reads the selected frames: plans the fewest packets, and decodes them on all threads.
    ///
    /// ```
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/clip.mp4");
    /// use framepick::{Clips, Output, Size, Video};
    ///
    /// let small = Output::new().size(Size::Exact { height: 8, width: 12 });
    /// let clips = Video::open(path)?.read(Clips::new([0, 10], 3).stride(2), &small)?;
    /// assert_eq!(clips.array.shape, [2, 3, 8, 12, 3]);
    /// assert_eq!(clips.info.indices, [0, 2, 4, 10, 12, 14]);
    /// # Ok::<(), framepick::Error>(())
    /// ```
    pub fn read(&self, selection: impl Into<Selection>, output: &Output) -> Result<Frames> {
        self.read_new(&selection.into(), output, Mode::Planned)
    }

    /// Like [`read`](Self::read), into memory of exactly the size that
    /// [`array_type`](Self::array_type) gives.
    pub fn read_into(
        &self,
        selection: impl Into<Selection>,
        output: &Output,
        into: &mut [u8],
    ) -> Result<FrameInfo> {
        self.fill(
            &self.request(&selection.into(), output)?,
            Mode::Planned,
            into,
        )
    }

    /// The same frames as [`read`](Self::read), by one serial decode of each file from its start.
    /// This is the reference that every other way of reading equals.
    pub fn serial(&self, selection: impl Into<Selection>, output: &Output) -> Result<Frames> {
        self.read_new(&selection.into(), output, Mode::Serial)
    }

    /// Like [`serial`](Self::serial), into the caller's memory.
    pub fn serial_into(
        &self,
        selection: impl Into<Selection>,
        output: &Output,
        into: &mut [u8],
    ) -> Result<FrameInfo> {
        self.fill(
            &self.request(&selection.into(), output)?,
            Mode::Serial,
            into,
        )
    }

    /// One frame, for stepping through a video.
    ///
    /// A step forwards continues the open decoder. A step back decodes the frames before it too,
    /// and keeps them within [`Options::cache_bytes`](crate::Options::cache_bytes).
    pub fn frame(&self, frame: usize, output: &Output) -> Result<Frames> {
        self.read_new(&[frame].into(), output, Mode::Stepping)
    }

    /// One frame's planes as the decoder made them: unpadded, unrotated and unconverted.
    pub fn planes(&self, frame: usize) -> Result<Vec<Plane>> {
        let (part, frame) = self.locate(frame)?;
        let copy =
            |file: &File, call: Call| Ok(file.picture(frame, call)?.picture.copy_planes()?);
        Ok(self
            .call(|call| self.shared.parts.with(part, call, |file| copy(file, call)))?
            .0)
    }

    /// The shape and the type that a read would give, without decoding.
    pub fn array_type(
        &self,
        selection: impl Into<Selection>,
        output: &Output,
    ) -> Result<ArrayType> {
        Ok(self.request(&selection.into(), output)?.array)
    }

    fn read_new(&self, selection: &Selection, output: &Output, mode: Mode) -> Result<Frames> {
        let request = self.request(selection, output)?;
        let mut data =
            Pixels::new(request.array.bytes()).map_err(|error| error.about(self.name()))?;
        let info = self.fill(&request, mode, &mut data)?;
        let array = request.array;
        Ok(Frames { data, array, info })
    }

    fn request(&self, selection: &Selection, output: &Output) -> Result<Request> {
        let checked = || {
            let (joined, outputs) = (self.joined(), outputs_for(selection, output)?);
            let outline = self.shared.parts.last.outline(&outputs[0])?;
            let frames = selection.resolve(&*joined, self.limits())?;
            let batch = match selection {
                Selection::Clips(clips) => Batch {
                    clips: Some(clips.starts.len()),
                    length: clips.length,
                },
                _ => Batch::of(frames.len()),
            };
            for other in &outputs[1..] {
                if self.shared.parts.last.outline(other)?.shape() != outline.shape() {
                    return Err(Error::invalid(
                        "the crops differ in size, so the clips need one size",
                    ));
                }
            }
            let array = ArrayType::new(&outline, batch);
            self.limits().check_output(1, array.bytes())?;
            Ok(Request {
                joined,
                frames,
                batch,
                outputs,
                outline,
                array,
            })
        };
        checked().map_err(|error| error.about(self.name()))
    }

    /// Reads the files that hold the frames side by side.
    fn fill(&self, request: &Request, mode: Mode, memory: &mut [u8]) -> Result<FrameInfo> {
        let (info, stats) = self.call(|call| {
            let (needed, given) = (request.array.bytes(), memory.len());
            if given != needed {
                return Err(Error::invalid(format!(
                    "the output needs {needed} bytes, not {given}"
                )));
            }
            let places = &Places::of_result(&request.outline, request.batch, memory);
            let shares = request.joined.split(&request.frames);
            let outcomes = across(shares.len(), call, |at, call| {
                let share = &shares[at];
                self.shared.parts.with(share.part, call, |file| {
                    let recipe = |output| self.recipe_like(&request.outline, file, output, call);
                    let recipes = request
                        .outputs
                        .iter()
                        .map(recipe)
                        .collect::<Result<Vec<_>>>()?;
                    let target = Target {
                        places,
                        positions: &share.positions,
                        recipes: &recipes,
                        clip_length: request.batch.length,
                    };
                    file.fill(&share.frames, &target, mode, call)
                })
            })?;
            let mut rows = vec![(0, Outcome::default()); request.frames.len()];
            for (share, outcomes) in shares.iter().zip(outcomes) {
                for (&position, outcome) in share.positions.iter().zip(outcomes) {
                    rows[position] = (share.part, outcome);
                }
            }
            Ok(request.joined.describe(&rows))
        })?;
        Ok(FrameInfo { stats, ..info })
    }

    /// A file's own recipe, since it may be stored turned, if it gives what the others' give.
    pub(super) fn recipe_like(
        &self,
        outline: &Recipe,
        file: &File,
        output: &Output,
        call: Call,
    ) -> Result<Recipe> {
        let own = file.recipe(output, call)?;
        let difference = match () {
            () if own.dtype() != outline.dtype() => "depth",
            () if own.shape() != outline.shape() => "proportions",
            () => return Ok(own),
        };
        let last = &self.shared.parts.last.name;
        Err(Error::invalid(format!(
            "its frames differ in {difference} from those of {last}"
        )))
    }
}

/// One output for all frames, or one for each clip where clips have crops or flips of their own.
fn outputs_for(selection: &Selection, output: &Output) -> Result<Vec<Output>> {
    let Selection::Clips(clips) = selection else {
        return Ok(vec![output.clone()]);
    };
    let (count, crops, flips) = (
        clips.starts.len(),
        clips.crops.as_ref(),
        clips.flips.as_ref(),
    );
    for (name, given) in [
        ("crops", crops.map(Vec::len)),
        ("flips", flips.map(Vec::len)),
    ] {
        if let Some(given) = given.filter(|&given| given != count) {
            return Err(Error::invalid(format!(
                "there are {count} clips, but {given} {name}"
            )));
        }
    }
    if count == 0 || (crops.is_none() && flips.is_none()) {
        return Ok(vec![output.clone()]);
    }
    let own = |clip: usize| Output {
        crop: crops.map(|crops| crops[clip]).or(output.crop),
        flip: flips.map_or(output.flip, |flips| flips[clip]),
        ..output.clone()
    };
    Ok((0..count).map(own).collect())
}
