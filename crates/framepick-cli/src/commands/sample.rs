//! `framepick sample`

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};
use framepick::{ArrayType, Output, Video};
use framepick_draw::{counted, readable_bytes};

use crate::comparing::contradicts;
use crate::console::{self, say_fallbacks};
use crate::encode::{ImageKind, frame_shape, npy_header};
use crate::extensions::{extension, require_folder_name};
use crate::failure::{Failure, Result};
use crate::folder::{Folder, IfUsed};
use crate::manifest::{Subject, picture_name};
use crate::naming::Naming;
use crate::opening::Opening;
use crate::reading::Chosen;
use crate::selecting::Selecting;
use crate::shaping::{Shaping, Values};
use crate::staging::{Destination, StagedFile};
use crate::videos::Videos;

const EXAMPLES: &str = "\
Examples:
  framepick sample talk.mp4 -n 8 -o frames
  framepick sample talk.mp4 --fps 2 --size 448x252 -o talk.npy
  framepick sample talk.mp4 --frames 0,10,20:40 --image jpeg -o photos
  framepick sample talk.mp4 --at 01:02.5 -o still.png
  framepick sample *.mp4 -n 8 -o 'arrays/{name}.npy'

With several videos, OUT gets a folder for each, unless it has {name}, {ext} or {folder} in it.";

/// Save chosen frames as pictures or as a NumPy array
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Sample {
    #[command(flatten)]
    videos: Videos,
    /// A folder for pictures and a manifest, a .npy file, or a .png or .jpg file for one frame
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::AnyPath)]
    output: PathBuf,
    /// Add to the folder's earlier sample
    #[arg(long, conflicts_with = "overwrite")]
    append: bool,
    /// Replace the folder's earlier sample, and files that -o does not name in full
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    shaping: Shaping,
    /// The kind of picture in a folder [default: png]
    #[arg(long, value_name = "KIND")]
    image: Option<ImageKind>,
    /// JPEG quality, 1 to 100
    #[arg(long, default_value_t = 95, value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: u8,
    #[command(flatten)]
    values: Values,
    #[command(flatten)]
    opening: Opening,
}

#[derive(Clone, Copy)]
enum Target {
    Array,
    Image(ImageKind),
    Folder(ImageKind),
}

impl Target {
    fn check_holds(self, array: &ArrayType) -> Result {
        if let Self::Image(kind) | Self::Folder(kind) = self
            && let Some(option) = kind.unsuitable_option(array)
        {
            let kind = kind.extension();
            return Err(Failure::Usage(format!(
                "a .{kind} file cannot hold {option}; a .npy file can"
            )));
        }
        Ok(())
    }
}

/// One video's frames, and where they go.
struct Job<'a> {
    video: Video,
    chosen: Chosen,
    output: &'a Output,
    /// Of one frame.
    array: ArrayType,
    destination: Destination,
}

impl Job<'_> {
    fn report(&self, written: usize) -> Result {
        let (stats, frames) = (self.video.stats(), counted(written, "frame"));
        let mut wrote = format!("wrote {frames} to {}", self.destination.path.display());
        if written < self.chosen.count {
            wrote += &format!(", which had the other {}", self.chosen.count - written);
        }
        console::say(&wrote)?;
        let mut work = format!(
            "decoded {} and read {}",
            counted(stats.pictures_decoded, "picture"),
            readable_bytes(stats.bytes_read)
        );
        if stats.frames_from_cache > 0 {
            work += &format!(
                "; took {} from the cache",
                counted(stats.frames_from_cache, "frame")
            );
        }
        // Planning the whole selection again would read all its packets a second time.
        if let Ok(plan) = self.video.plan(&self.chosen.ending) {
            work += &format!(
                "; a serial decode takes {}",
                counted(plan.serial_pictures, "picture")
            );
        }
        console::say(&work)?;
        say_fallbacks(&stats.fallbacks)
    }
}

impl Sample {
    pub(super) fn run(mut self) -> Result {
        self.selecting.prepare()?;
        let output = self.values.added_to(self.shaping.output()?)?;
        let mut naming = Naming::new(&self.output, self.overwrite, &self.videos, "{name}")?;
        let target = self.target(naming.pattern())?;
        if self.append && !matches!(target, Target::Folder(_)) {
            return Err(Failure::Usage("--append needs a folder after -o".into()));
        }
        self.videos.for_each(&self.opening, |location| {
            let destination = naming.output_for(location)?;
            let video = self.opening.open(location)?;
            let array = video.array_type([0], &output)?;
            target.check_holds(&array)?;
            let job = Job {
                chosen: self.selecting.resolve(&video)?,
                video,
                output: &output,
                array,
                destination,
            };
            let written = match target {
                Target::Array => self.write_array(&job).map(|()| job.chosen.count),
                Target::Image(kind) => self.write_image(&job, kind).map(|()| 1),
                Target::Folder(kind) => self.write_folder(&job, kind),
            }?;
            console::even_if_unheard(job.report(written))
        })
    }

    fn target(&self, path: &Path) -> Result<Target> {
        let usage = |message: &str| Err(Failure::Usage(message.to_owned()));
        let extension = extension(path);
        let target = match (ImageKind::from_str(&extension, false), self.image) {
            _ if path == Path::new("-") => {
                return usage("frames cannot go to stdout; give -o a folder or a file");
            }
            (_, None) if extension == "npy" => return Ok(Target::Array),
            (Ok(kind), image) if image.is_none_or(|image| image == kind) => Target::Image(kind),
            (Err(_), image) if extension != "npy" => {
                require_folder_name(path)?;
                Target::Folder(image.unwrap_or(ImageKind::Png))
            }
            _ => {
                return usage(&format!(
                    "--image contradicts the output's extension, .{extension}"
                ));
            }
        };
        Ok(target)
    }

    fn write_array(&self, job: &Job) -> Result {
        let mut file = StagedFile::create(&job.destination)?;
        let shape = [&[job.chosen.count], &job.array.shape[1..]].concat();
        file.write(&npy_header(&shape, job.array.dtype))?;
        job.chosen
            .read(&job.video, job.output, |frame| file.write(frame.pixels))?;
        file.finish()
    }

    fn write_image(&self, job: &Job, kind: ImageKind) -> Result {
        let path = &job.destination.path;
        if job.chosen.count > 1 {
            let (name, count) = (path.display(), job.chosen.count);
            return Err(Failure::Usage(format!(
                "{name} can hold one frame, not {count}; give -o a folder, or use `framepick sheet`"
            )));
        }
        let mut file = StagedFile::create(&job.destination)?;
        job.chosen.read(&job.video, job.output, |frame| {
            let image = kind.encode(frame.pixels, &job.array, self.quality);
            file.write(&image.map_err(|error| Failure::at(path, error))?)
        })?;
        file.finish()
    }

    /// Returns the number of frames that were not there already.
    fn write_folder(&self, job: &Job, kind: ImageKind) -> Result<usize> {
        let (video, path) = (&job.video, &job.destination.path);
        let [height, width, _] = frame_shape(&job.array);
        let subject = Subject {
            source: video.name().to_owned(),
            fingerprint: video.index()?.fingerprint(),
            stream: video.metadata().stream,
            width,
            height,
        };
        let if_used = match (self.append, self.overwrite) {
            (true, _) => IfUsed::Append,
            (_, true) => IfUsed::Overwrite,
            _ => IfUsed::Refuse,
        };
        let mut folder = Folder::create(path, subject, if_used, |pictures| {
            contradicts(path, pictures, video, job.output)
        })?;
        job.chosen.read(video, job.output, |frame| {
            let name = picture_name(frame.number, video.len(), kind.extension());
            folder.add(&frame, name, || {
                kind.encode(frame.pixels, &job.array, self.quality)
            })
        })?;
        folder.finish()
    }
}
