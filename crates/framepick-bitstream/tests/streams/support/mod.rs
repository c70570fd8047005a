//! Makes, takes apart and decodes tiny clips with the `ffmpeg` command.

pub mod h264;
mod matroska;
pub mod writer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, process};

use framepick_bitstream::{Codec, Entry, Facts, Inspector, Keep, Pruner, Shows, Verdict};

pub const X264: &str = "-c:v libx264 -preset veryfast -g 16 -sc_threshold 0 -b_strategy 0";
pub const X265: &str =
    "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none:scenecut=0:b-adapt=0";
pub const MPEG2: &str = "-c:v mpeg2video -g 12 -bf 2 -sc_threshold 1000000000";
pub const MPEG4: &str = "-c:v mpeg4 -g 12 -bf 2 -sc_threshold 1000000000";
pub const SVT: &str = "-c:v libsvtav1 -g 33 -svtav1-params lp=1";

/// A folder that is removed when dropped.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let name = format!(
            "bits-{}-{}",
            process::id(),
            NEXT.fetch_add(1, Ordering::Relaxed)
        );
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    /// Runs `program` here and returns what it printed.
    pub fn run(&self, program: &str, args: &str) -> String {
        let output = Command::new(program)
            .args(["-v", "error"])
            .args(args.split_whitespace())
            .current_dir(&self.0)
            .output()
            .expect("these tests need the ffmpeg and ffprobe commands");
        assert!(
            output.status.success(),
            "{args}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn write(&self, name: &str, data: &[u8]) {
        fs::write(self.0.join(name), data).unwrap();
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).ok();
    }
}

/// A stream as a demuxer gives it.
#[derive(Clone)]
pub struct Clip {
    pub codec: Codec,
    pub extradata: Vec<u8>,
    pub packets: Vec<Vec<u8>>,
    /// The container's presentation time and keyframe flag of each packet.
    pub times: Vec<i64>,
    pub keyframes: Vec<bool>,
    /// What ffprobe says of the stream.
    pub probe: BTreeMap<String, String>,
}

impl Clip {
    /// Encodes `frames` test pictures with `args` into a file that ends in `extension`.
    pub fn encode(frames: usize, args: &str, extension: &str) -> Self {
        let scratch = Scratch::new();
        let source = format!("-y -f lavfi -i testsrc2=96x64:rate=25 -frames:v {frames} -threads 1");
        if args.contains("-pass 2") {
            scratch.run(
                "ffmpeg",
                &format!("{source} {} -f null -", args.replace("-pass 2", "-pass 1")),
            );
        }
        scratch.run("ffmpeg", &format!("{source} {args} clip.{extension}"));
        Self::demux(&scratch, &format!("clip.{extension}"))
    }

    pub fn demux(scratch: &Scratch, name: &str) -> Self {
        let args = format!("-select_streams V:0 -show_packets -show_streams -show_data {name}");
        let (mut packets, mut extradata) = (Vec::<Vec<u8>>::new(), Vec::new());
        let (mut times, mut keyframes, mut probe) = (Vec::new(), Vec::new(), BTreeMap::new());
        let mut in_stream = false;
        for line in scratch.run("ffprobe", &args).lines() {
            in_stream |= line == "[STREAM]";
            if line.get(8..10) == Some(": ") {
                let hex: Vec<u8> = line[10..50].bytes().filter(u8::is_ascii_hexdigit).collect();
                let byte = |pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap();
                let data = if in_stream {
                    &mut extradata
                } else {
                    packets.last_mut().unwrap()
                };
                data.extend(hex.chunks(2).map(byte));
                continue;
            }
            match line.split_once('=') {
                Some((key, value)) if in_stream => _ = probe.insert(key.into(), value.into()),
                Some(("pts", value)) => times.push(value.parse().unwrap_or(i64::MIN)),
                Some(("flags", value)) => keyframes.push(value.contains('K')),
                Some(("size", _)) => packets.push(Vec::new()),
                _ => {}
            }
        }
        let name: &String = &probe["codec_name"];
        let codec = Codec::from_ffmpeg_name(name);
        Self {
            codec,
            extradata,
            packets,
            times,
            keyframes,
            probe,
        }
    }

    pub fn inspector(&self) -> Inspector {
        Inspector::new(self.codec, &self.extradata)
    }

    pub fn scan(&self) -> Vec<Facts> {
        let mut inspector = self.inspector();
        self.packets
            .iter()
            .map(|packet| inspector.inspect(packet))
            .collect()
    }

    /// The numbers of the irregular packets.
    pub fn irregular(&self) -> Vec<usize> {
        positions(&self.scan(), |facts| facts.irregular.is_some())
    }

    pub fn entries(&self) -> Vec<usize> {
        positions(&self.scan(), |facts| facts.entry != Entry::No)
    }

    /// The packet that shows each frame, by the headers.
    pub fn display_order(&self) -> Vec<usize> {
        let facts = self.scan();
        let mut packets = positions(&facts, |facts| facts.shows == Shows::Frame);
        packets.sort_by_key(|&packet| facts[packet].order);
        packets
    }

    /// The preamble that a scan records before `entry`.
    pub fn preamble(&self, entry: usize) -> Vec<u8> {
        let mut inspector = self.inspector();
        self.packets[..entry]
            .iter()
            .for_each(|packet| _ = inspector.inspect(packet));
        inspector.preamble()
    }

    /// A run from `entry` to the last of the `wanted` packets, pruned.
    pub fn plan(&self, entry: usize, wanted: &[usize]) -> Run {
        let (preamble, mut inspector) = (self.preamble(entry), self.inspector());
        inspector.prime(&preamble);
        assert_eq!(inspector.preamble(), preamble);
        let mut pruner = Pruner::new(inspector.clone());
        let last = *wanted.iter().max().unwrap();
        let partner = self
            .scan()
            .get(last + 1)
            .is_some_and(|next| next.shows == Shows::SecondField);
        let span = entry..=last + usize::from(partner);
        for number in span.clone() {
            assert_eq!(
                pruner.push(&self.packets[number]).irregular,
                None,
                "packet {number} from {entry}"
            );
        }
        let flags: Vec<bool> = span
            .clone()
            .map(|packet| wanted.contains(&packet))
            .collect();
        let verdicts = pruner.finish(&flags);
        let kept = span.zip(&verdicts).filter_map(|(number, verdict)| {
            let packet = &self.packets[number];
            match &verdict.keep {
                Keep::All => Some(packet.clone()),
                Keep::Nothing => None,
                Keep::Parts(parts) => Some(
                    parts
                        .iter()
                        .flat_map(|part| &packet[part.clone()])
                        .copied()
                        .collect(),
                ),
            }
        });
        let mut packets: Vec<Vec<u8>> = kept.collect();
        packets[0] = inspector.join(&preamble, &packets[0]);
        Run {
            entry,
            wanted: wanted.to_vec(),
            verdicts,
            packets,
        }
    }

    /// The hashes of the frames that a fresh decoder makes of each list of packets.
    pub fn decode(&self, lists: &[&[Vec<u8>]]) -> Vec<Vec<String>> {
        let scratch = Scratch::new();
        let (mut inputs, mut outputs) = (String::new(), String::new());
        for (number, packets) in lists.iter().enumerate() {
            scratch.write(&format!("{number}.mkv"), &matroska::wrap(self, packets));
            // After an open entry, FFmpeg's H.264 decoder withholds frames at a drain unless told not to.
            inputs += &format!(" -threads 1 -strict strict -flags +output_corrupt -i {number}.mkv");
            outputs +=
                &format!(" -map {number} -vsync passthrough -noautoscale -f framemd5 {number}.txt");
        }
        scratch.run("ffmpeg", &format!("-filter_threads 1 {inputs} {outputs}"));
        let hashes = |number| {
            let text = fs::read_to_string(scratch.0.join(format!("{number}.txt"))).unwrap();
            let lines = text.lines().filter(|line| !line.starts_with('#'));
            lines
                .map(|line| line.split(',').nth(5).unwrap().to_owned())
                .collect()
        };
        (0..lists.len()).map(hashes).collect()
    }

    /// Asserts that each run gives its wanted frames as a serial decode does, and from its entry's
    /// frame on exactly the frames that its verdicts promise.
    pub fn assert_exact(&self, runs: &[Run]) {
        let lists: Vec<_> = [&self.packets[..]]
            .into_iter()
            .chain(runs.iter().map(|run| &run.packets[..]))
            .collect();
        let decoded = self.decode(&lists);
        let (serial, order) = (&decoded[0], self.display_order());
        assert_eq!(serial.len(), order.len(), "the number of frames");
        for (run, hashes) in runs.iter().zip(&decoded[1..]) {
            let shows = |packet: usize| {
                let verdict = packet
                    .checked_sub(run.entry)
                    .and_then(|at| run.verdicts.get(at));
                verdict.is_some_and(|verdict| verdict.shows_frame)
            };
            assert!(run.wanted.iter().all(|&packet| shows(packet)));
            let from_entry = order
                .iter()
                .zip(serial)
                .skip_while(|(packet, _)| **packet != run.entry);
            let expected: Vec<_> = from_entry
                .filter(|(packet, _)| shows(**packet))
                .map(|(_, hash)| hash.clone())
                .collect();
            let leading = hashes.len().saturating_sub(expected.len());
            assert_eq!(
                hashes[leading..],
                expected,
                "packets {:?} from {}",
                run.wanted,
                run.entry
            );
            let promised = run
                .verdicts
                .iter()
                .filter(|verdict| verdict.shows_frame)
                .count();
            assert!(hashes.len() <= promised);
        }
    }
}

pub struct Run {
    pub entry: usize,
    pub wanted: Vec<usize>,
    pub verdicts: Vec<Verdict>,
    pub packets: Vec<Vec<u8>>,
}

pub fn positions<T>(items: &[T], test: impl Fn(&T) -> bool) -> Vec<usize> {
    (0..items.len()).filter(|&at| test(&items[at])).collect()
}

/// A seeded xorshift generator.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, end: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 16) as usize % end
    }
}
