//! The options that open a video.

use std::io::{IsTerminal, stdin};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use framepick::{
    FrameCache, GeometryMode, IndexSource, Limits, OnDamage, Opener, Options, Seek, Source,
    Spelled, Video,
};

use crate::console::Watcher;
use crate::failure::{Failure, Result};

/// Frames are written one by one, and NumPy's files have no bfloat16.
const NOT_OFFERED: [&str; 2] = ["CNHW", "bfloat16"];

/// Parses one of a setting's spellings, which help and completions then list.
pub(crate) fn spelled<T>() -> impl TypedValueParser<Value = T>
where
    T: Spelled + std::str::FromStr<Err = framepick::Error> + Send + Sync,
{
    let names = T::SPELLINGS.iter().map(|&(name, _)| name);
    let names = names.filter(|name| !NOT_OFFERED.contains(name));
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

pub(crate) fn rate(text: &str) -> std::result::Result<f64, &'static str> {
    let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
    match (frames.parse::<f64>(), seconds.parse::<f64>()) {
        (Ok(frames), Ok(seconds)) if (frames / seconds).is_normal() && frames / seconds > 0.0 => {
            Ok(frames / seconds)
        }
        _ => Err("expected a positive number such as 2, 0.5 or 30000/1001"),
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Opening")]
pub(crate) struct Opening {
    /// The stream to read [default: the best video stream]
    #[arg(long, value_name = "NUMBER")]
    stream: Option<usize>,
    /// The most threads to decode with [default: all cores]
    #[arg(long, value_name = "COUNT")]
    threads: Option<NonZeroUsize>,
    /// How frames are counted: the cheapest sure way, by decoding all, or by estimate [default: exact]
    #[arg(long, value_name = "MODE", value_parser = spelled::<Seek>())]
    pub(crate) seek: Option<Seek>,
    /// A saved index to use; it is written there if missing
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub(crate) index: Option<PathBuf>,
    /// The frames a second of a stream that records no rate, such as raw MJPEG
    #[arg(long, value_name = "RATE", value_parser = rate)]
    frame_rate: Option<f64>,
    /// For a frame with no picture: fail, or take the nearest good frame [default: raise]
    #[arg(long, value_name = "ACTION", value_parser = spelled::<OnDamage>())]
    on_damage: Option<OnDamage>,
    /// The container's crop, every stored pixel, or the crop with square pixels [default: cropped]
    #[arg(long, value_name = "MODE", value_parser = spelled::<GeometryMode>())]
    geometry: Option<GeometryMode>,
    /// A frame cache, in which frames are looked for and kept
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    frame_cache: Option<PathBuf>,
    /// Give up when opening or decoding takes longer than this
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
}

fn duration(text: &str) -> std::result::Result<Duration, String> {
    let seconds = framepick::parse_time(text).map_err(|error| error.to_string())?;
    Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string())
}

impl Opening {
    pub(crate) fn open(&self, location: &Path) -> Result<Video> {
        let source = if location != Path::new("-") {
            Source::locate(location.as_os_str())
        } else if stdin().is_terminal() {
            return Err(Failure::Usage(
                "stdin is a terminal; pipe a video into it".into(),
            ));
        } else {
            let file = framepick_platform::standard_input();
            Source::file(file.map_err(|error| Failure::at(Path::new("stdin"), error))?)
                .named("stdin")
        };
        Ok(self
            .opener()?
            .open_indexed(source, self.index.clone().map(IndexSource::File))?)
    }

    pub(crate) fn opener(&self) -> Result<Opener> {
        let cache = self
            .frame_cache
            .as_ref()
            .map(|folder| FrameCache::new(folder, None));
        let options = Options::new()
            .stream(self.stream)
            .threads(self.threads.map(NonZeroUsize::get))
            .seek(self.seek.unwrap_or_default())
            .frame_rate(self.frame_rate)
            .on_damage(self.on_damage.unwrap_or_default())
            .geometry(self.geometry.unwrap_or_default())
            .limits(Limits::new().timeout(self.timeout));
        let opener = Opener::new(options).observer(Arc::new(Watcher::new()));
        Ok(opener.frame_cache(cache.transpose()?))
    }
}
