//! `framepick info`

use clap::Args;
use framepick::{Metadata, Track, Video};
use framepick_draw::{clock_time, counted};
use serde_json::{Value, json};

use crate::console::{self, say_fallbacks};
use crate::failure::Result;
use crate::opening::Opening;
use crate::videos::Videos;

const EXAMPLES: &str = "\
Examples:
  framepick info talk.mp4
  framepick info *.mp4 --json";

/// Show the size, true frame count, rate, format and tracks of videos
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Info {
    #[command(flatten)]
    videos: Videos,
    /// Print one line of JSON for each video
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    opening: Opening,
}

impl Info {
    pub(super) fn run(self) -> Result {
        self.videos.for_each(&self.opening, |location| {
            let video = self.opening.open(location)?;
            let index = video.index()?.kind().as_str();
            let tracks = video.tracks()?;
            if self.json {
                return console::say_json(&as_json(&video, index, &tracks));
            }
            console::say(video.name())?;
            for (name, value) in rows(&video.metadata(), video.keyframes().len(), index) {
                console::say(&format!("  {name:<10} {value}"))?;
            }
            for track in &tracks {
                console::say(&format!("  track {:<4} {}", track.index, describe(track)))?;
            }
            say_fallbacks(&video.stats().fallbacks)
        })
    }
}

fn rows(facts: &Metadata, keyframes: usize, index: &str) -> Vec<(&'static str, String)> {
    let mut size = format!("{}x{}", facts.width, facts.height);
    if facts.rotation % 90 != 0 {
        size += &format!(
            ", not turned by the {} degrees that the file asks for",
            facts.rotation
        );
    } else if facts.rotation != 0 {
        size += &format!(", after turning by {} degrees", facts.rotation);
    }
    if facts.mirrored {
        size += ", mirrored";
    }
    let (across, down) = facts.pixel_aspect;
    if across != down {
        size += &format!(", pixel aspect {across}:{down}");
    }
    let mut frames = facts.num_frames.to_string();
    if let Some(claim) = facts
        .header_num_frames
        .filter(|&claim| claim != facts.num_frames as u64)
    {
        frames += &format!(" (the header says {claim})");
    }
    if facts.truncated {
        frames += "; the file is truncated";
    }
    let mut duration = clock_time(facts.duration);
    if facts.start_time != 0.0 {
        duration += &format!(", from {:.3} s in the container", facts.start_time);
    }
    let tags = [
        ("range", &facts.color_range),
        ("matrix", &facts.color_space),
        ("primaries", &facts.color_primaries),
        ("transfer", &facts.color_transfer),
    ];
    let tags: String = tags
        .iter()
        .filter_map(|(name, tag)| Some(format!(", {name} {}", tag.as_ref()?)))
        .collect();
    let hdr = facts
        .hdr
        .as_ref()
        .map(|kind| format!(", HDR ({kind})"))
        .unwrap_or_default();
    let bit_rate = facts
        .bit_rate
        .map(|bits| format!(", {} kbit/s", (bits + 500) / 1000))
        .unwrap_or_default();
    vec![
        ("size", size),
        ("frames", frames),
        ("keyframes", keyframes.to_string()),
        ("duration", duration),
        (
            "rate",
            format!("{} fps", (facts.fps * 1000.0).round() / 1000.0),
        ),
        (
            "codec",
            format!(
                "{} in {}, stream {}{bit_rate}",
                facts.codec, facts.container, facts.stream
            ),
        ),
        ("pixels", format!("{}{hdr}{tags}", facts.pixel_format)),
        ("index", index.to_owned()),
    ]
}

fn describe(track: &Track) -> String {
    let size = track.width.zip(track.height);
    let facts = [
        Some(track.kind.clone()),
        Some(track.codec.clone()),
        size.map(|(width, height)| format!("{width}x{height}")),
        track.sample_rate.map(|rate| format!("{rate} Hz")),
        track.channels.map(|count| counted(count, "channel")),
        track.language.clone(),
    ];
    Vec::from_iter(facts.into_iter().flatten()).join(", ")
}

fn as_json(video: &Video, index: &str, tracks: &[Track]) -> Value {
    let mut all = json!(video.metadata());
    all["source"] = json!(video.name());
    all["num_keyframes"] = json!(video.keyframes().len());
    all["index_kind"] = json!(index);
    all["tracks"] = json!(tracks);
    all["fallbacks"] = json!(video.stats().fallbacks);
    all
}
