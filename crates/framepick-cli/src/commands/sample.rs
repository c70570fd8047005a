//! `framepick sample`

use std::io;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};
use framepick::{Dtype, Format, Layout, Output, Video};
use framepick_draw::{counted, readable_bytes};

use super::say_fallbacks;
use crate::console;
use crate::encode::{self, ImageKind};
use crate::failure::{Failure, Result};
use crate::folder::Folder;
use crate::opening::{Opening, one_of};
use crate::selecting::{Chosen, Selecting};
use crate::shaping::Shaping;
use crate::extensions::{extension, require_folder_name};
use crate::staging::StagedFile;

const EXAMPLES: &str = "\
Examples:
  framepick sample talk.mp4 -n 8 -o frames
  framepick sample talk.mp4 --fps 2 --size 448x252 -o talk.npy
  framepick sample talk.mp4 --frames 0,10,20:40 --image jpeg -o frames
  framepick sample talk.mp4 --at 01:02.5 -o still.png";

/// Save chosen frames as pictures or as a NumPy array
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Sample {
    /// A file, a URL, or - for stdin
    #[arg(value_hint = ValueHint::FilePath)]
    video: PathBuf,
    /// A folder for pictures and a manifest, a .npy file, or a .png or .jpg file for one frame
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::AnyPath)]
    output: PathBuf,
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
    /// The channels; for PNG or JPEG see --image
    #[arg(long, default_value = "rgb", value_parser = one_of::<Format>(&["rgb", "bgr", "rgba", "gray"]))]
    format: Format,
    /// The type of each value; uint16 makes 16-bit PNG files
    #[arg(long, default_value = "uint8", value_parser = one_of::<Dtype>(&["uint8", "uint16", "float32"]))]
    dtype: Dtype,
    /// The order of a .npy file's axes
    #[arg(long, default_value = "NHWC", value_parser = one_of::<Layout>(&["NHWC", "NCHW"]))]
    layout: Layout,
    #[command(flatten)]
    opening: Opening,
}

#[derive(Clone, Copy)]
enum Target {
    Array,
    Image(ImageKind),
    Folder(ImageKind),
}

impl Sample {
    pub(super) fn run(self) -> Result {
        self.selecting.require()?;
        let mut output = self.shaping.output();
        (output.format, output.dtype, output.layout) = (self.format, self.dtype, self.layout);
        let target = self.target(&output)?;
        let video = self.opening.open(&self.video)?;
        let chosen = self.selecting.resolve(&video)?;
        match target {
            Target::Array => self.write_array(&video, &chosen, &output),
            Target::Image(kind) => self.write_image(&video, &chosen, &output, kind),
            Target::Folder(kind) => self.write_folder(&video, &chosen, &output, kind),
        }?;

        let stats = video.stats();
        console::say(&format!(
            "wrote {} to {}",
            counted(chosen.count, "frame"),
            self.output.display()
        ))?;
        let mut work = format!(
            "decoded {} and read {}",
            counted(stats.pictures_decoded, "picture"),
            readable_bytes(stats.bytes_read)
        );
        // Planning the whole selection again would read all its packets a second time.
        if let Ok(plan) = video.plan(&chosen.ending) {
            work += &format!(
                "; a serial decode takes {}",
                counted(plan.serial_pictures, "picture")
            );
        }
        console::say(&work)?;
        say_fallbacks(&stats.fallbacks)
    }

    fn target(&self, output: &Output) -> Result<Target> {
        let usage = |message: &str| Err(Failure::Usage(message.to_owned()));
        let extension = extension(&self.output);
        let target = match (ImageKind::from_str(&extension, false), self.image) {
            _ if self.output == Path::new("-") => {
                return usage("frames cannot go to stdout; give -o a folder or a file");
            }
            (_, None) if extension == "npy" => return Ok(Target::Array),
            (Ok(kind), image) if image.is_none_or(|image| image == kind) => Target::Image(kind),
            (Err(_), image) if extension != "npy" => {
                require_folder_name(&self.output)?;
                Target::Folder(image.unwrap_or(ImageKind::Png))
            }
            _ => {
                return usage(&format!(
                    "--image contradicts the output's extension, .{extension}"
                ));
            }
        };
        if let Target::Image(kind) | Target::Folder(kind) = target
            && let Some(option) = kind.unsuitable_option(output)
        {
            return usage(&format!(
                "a .{} file cannot hold {option}; a .npy file can",
                kind.extension()
            ));
        }
        Ok(target)
    }

    fn encode(&self, kind: ImageKind, pixels: &[u8], shape: [usize; 3]) -> io::Result<Vec<u8>> {
        match kind {
            ImageKind::Png => encode::png(pixels, shape, self.dtype),
            ImageKind::Jpeg => encode::jpeg(pixels, shape, self.quality),
        }
    }

    fn write_array(&self, video: &Video, chosen: &Chosen, output: &Output) -> Result {
        let header = encode::npy_header(chosen.count, video.frame_shape(output)?, self.dtype);
        let mut file = StagedFile::create(&self.output, &self.video)?;
        file.write(&header)?;
        chosen.read(video, output, |frame| file.write(frame.pixels))?;
        file.finish()
    }

    fn write_image(
        &self,
        video: &Video,
        chosen: &Chosen,
        output: &Output,
        kind: ImageKind,
    ) -> Result {
        if chosen.count > 1 {
            let (name, count) = (self.output.display(), chosen.count);
            return Err(Failure::Usage(format!(
                "{name} can hold one frame, not {count}; give -o a folder, or use `framepick sheet`"
            )));
        }
        let shape = video.frame_shape(output)?;
        let mut file = StagedFile::create(&self.output, &self.video)?;
        chosen.read(video, output, |frame| {
            let image = self.encode(kind, frame.pixels, shape);
            file.write(&image.map_err(|error| Failure::at(&self.output, error))?)
        })?;
        file.finish()
    }

    fn write_folder(
        &self,
        video: &Video,
        chosen: &Chosen,
        output: &Output,
        kind: ImageKind,
    ) -> Result {
        let shape @ [height, width, _] = video.frame_shape(output)?;
        let digits = video.len().to_string().len().max(6);
        let mut folder = Folder::create(&self.output)?;
        chosen.read(video, output, |frame| {
            folder.add(&frame, digits, kind.extension(), || {
                self.encode(kind, frame.pixels, shape)
            })
        })?;
        folder.finish(&[
            ("source", video.name().into()),
            ("width", width.into()),
            ("height", height.into()),
        ])
    }
}
