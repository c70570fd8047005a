//! Prints the seconds that a bare, single-threaded decoder needs for the pictures planned for
//! `COUNT` evenly spread frames. The benchmark divides it by the cores to get its floor.

use std::collections::VecDeque;
use std::error::Error;
use std::time::Instant;

use framepick::{Sample, Video};
use framepick_bitstream::{Codec, Inspector, Keep, Pruner};
use framepick_ffmpeg::{Decoder, DecoderSettings, Demuxer, Input};

const REPEATS: usize = 5;

struct Memory(Vec<u8>);

impl Input for Memory {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&mut self, offset: u64, into: &mut [u8]) -> Option<usize> {
        into.copy_from_slice(self.0.get(offset as usize..)?.get(..into.len())?);
        Some(into.len())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [path, count]: [String; 2] = std::env::args()
        .skip(1)
        .collect::<Vec<_>>()
        .try_into()
        .map_err(|_| "usage: floor VIDEO COUNT")?;
    let video = Video::open(&path)?;
    let plan = video.plan(Sample::count(count.parse()?))?;
    let mut demuxer = Demuxer::open(Memory(std::fs::read(&path)?))?;
    let stream = demuxer.streams()?.swap_remove(video.metadata().stream);
    let mut packets = Vec::new();
    while let Some(number) = demuxer.advance()? {
        let packet = demuxer.packet().0;
        if number == stream.number {
            packets.push((packet.presentation_time(), packet.data().to_vec()));
        }
    }
    let mut times: Vec<_> = packets.iter().map(|(time, _)| *time).collect();
    times.sort_unstable();

    let codec = Codec::from_ffmpeg_name(stream.codec);
    let (mut runs, mut pictures) = (Vec::new(), 0);
    for run in &plan.runs {
        let packets = &packets[run.packets.clone()];
        let mut pruner = Pruner::new(Inspector::new(codec, stream.extradata()));
        let is_wanted = |(time, data): &(_, Vec<u8>)| {
            pruner.push(data);
            run.wanted.iter().any(|&frame| times[frame] == *time)
        };
        let wanted: Vec<_> = packets.iter().map(is_wanted).collect();
        let verdicts = pruner.finish(&wanted);
        pictures += verdicts
            .iter()
            .map(|verdict| u64::from(verdict.pictures))
            .sum::<u64>();
        let kept = packets
            .iter()
            .zip(verdicts)
            .map(|((_, data), verdict)| match verdict.keep {
                Keep::All => data.clone(),
                Keep::Nothing => Vec::new(),
                Keep::Parts(parts) => parts
                    .into_iter()
                    .flat_map(|part| &data[part])
                    .copied()
                    .collect(),
            });
        runs.push(kept.collect::<Vec<_>>());
    }
    assert_eq!(
        pictures, plan.pictures,
        "these must be the planned pictures"
    );

    let settings = DecoderSettings {
        threads: 1,
        max_pixels: u64::MAX,
        allocator: codec.traits().has_plain_planes.then(Default::default),
        shows_all: true,
        ..Default::default()
    };
    let (mut decoder, mut output) = (Decoder::open(&stream, settings)?, VecDeque::new());
    let mut seconds = Vec::new();
    for _ in 0..REPEATS {
        let started = Instant::now();
        for run in &runs {
            for (tag, data) in (0..).zip(run) {
                decoder.decode(data, tag, tag == 0, &[], &mut output)?;
                output.clear();
            }
            decoder.drain(&mut output)?;
            output.clear();
            decoder.reset();
        }
        seconds.push(started.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    println!("{}", seconds[REPEATS / 2]);
    Ok(())
}
