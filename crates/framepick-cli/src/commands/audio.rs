//! `framepick audio`

use std::path::PathBuf;

use clap::{Args, ValueHint};
use framepick::{AudioOptions, Dtype, parse_time};
use framepick_draw::{clock_time, counted};

use crate::encode::npy_header;
use crate::extensions::extension;
use crate::failure::{Failure, Result};
use crate::naming::Naming;
use crate::opening::Opening;
use crate::staging::{Destination, StagedFile};
use crate::videos::Videos;
use crate::{console, signals, wav};

const EXAMPLES: &str = "\
Examples:
  framepick audio talk.mp4 -o talk.wav
  framepick audio talk.mp4 --start 2 --end 0:10 -o part.wav
  framepick audio talk.mp4 --sample-rate 16000 --channels 1 -o talk.npy

Times count from frame 0. There is silence wherever the track has no sound.";

/// Save the sound, in step with the frames, as WAV or .npy
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Audio {
    #[command(flatten)]
    videos: Videos,
    /// The .wav or .npy file to write; for several videos, a folder or a name with {name} in it
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// Also replace files that -o does not name in full
    #[arg(long)]
    overwrite: bool,
    /// From this time [default: frame 0]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    start: Option<f64>,
    /// Up to this time [default: the end of the last frame]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    end: Option<f64>,
    /// Samples a second [default: the track's]
    #[arg(long, value_name = "HZ")]
    sample_rate: Option<u32>,
    /// Mix into this many channels [default: the track's]
    #[arg(long, value_name = "COUNT")]
    channels: Option<usize>,
    /// The sound track, by the number that `info` shows [default: the main one]
    #[arg(long, value_name = "NUMBER")]
    track: Option<usize>,
    /// Write a WAV of 32-bit floats, as .npy has, and not of 16-bit integers
    #[arg(long)]
    float: bool,
    #[command(flatten)]
    opening: Opening,
}

impl Audio {
    pub(super) fn run(self) -> Result {
        let mut naming = Naming::new(&self.output, self.overwrite, &self.videos, "{name}.wav")?;
        let kind = extension(naming.pattern());
        if kind != "wav" && kind != "npy" {
            return Err(Failure::Usage(format!(
                "{}: the output's name must end in .wav or .npy",
                self.output.display()
            )));
        }
        self.videos.for_each(&self.opening, |location| {
            self.save(&naming.output_for(location)?, kind == "wav")
        })
    }

    fn save(&self, destination: &Destination, is_wav: bool) -> Result {
        let (video, path) = (self.opening.open(&destination.video)?, &destination.path);
        let mut file = StagedFile::create(destination)?;
        let options = AudioOptions::new()
            .sample_rate(self.sample_rate)
            .channels(self.channels)
            .stream(self.track);
        let audio = video.audio_stream(self.start.unwrap_or(0.0), self.end, &options)?;
        let (channels, samples) = (audio.channels(), audio.samples());
        let too_long = || Failure::at(path, "WAV holds at most 4 GiB; write .npy instead");
        let (header, width) = match is_wav {
            true => (
                wav::header(&audio, self.float).ok_or_else(too_long)?,
                wav::width(self.float),
            ),
            false => (
                npy_header(&[channels, samples], Dtype::F32),
                size_of::<f32>(),
            ),
        };
        let offset_of = |value: usize| (header.len() + value * width) as u64;
        file.write(&header)?;
        let damaged = audio.for_each(|first, rows| {
            signals::check()?;
            if is_wav {
                let bytes = wav::interleaved(rows, self.float);
                return file.write_at(offset_of(first * channels), &bytes);
            }
            rows.iter().enumerate().try_for_each(|(channel, row)| {
                let bytes = Vec::from_iter(row.iter().flat_map(|value| value.to_ne_bytes()));
                file.write_at(offset_of(channel * samples + first), &bytes)
            })
        })?;
        file.set_len(offset_of(channels * samples))?;
        file.finish()?;
        if let Some(first) = damaged.first() {
            let places = counted(damaged.len(), "place");
            let (name, time) = (video.name(), clock_time(first.start));
            let message = format!("{name}: damaged sound became silence in {places}, from {time}");
            console::complain("warning", &message);
        }
        console::even_if_unheard(console::say(&format!(
            "wrote {} of sound, {} at {} Hz, to {}",
            clock_time(samples as f64 / f64::from(audio.sample_rate())),
            counted(channels, "channel"),
            audio.sample_rate(),
            path.display()
        )))
    }
}
