//! Indexes a sound track by reading all its packets once.

use std::collections::BTreeMap;

use framepick_ffmpeg::{Packet, SideDataKind, SoundFormat, Stream, demuxer_errors};
use xxhash_rust::xxh3::xxh3_64;

use super::builder::Builder;
use super::codecs::{ChainHeaders, Family, dvd_spare_bits};
use super::index::{Record, Signature, SoundIndex};
use super::restarts::{Restart, RestartFinder, Unwrapper};
use crate::container::{Demux, Reader};
use crate::control::{Control, Stage};
use crate::error::Result;
use crate::index::Table;

/// Sound files without stamps, for which libavformat makes some up.
const UNSTAMPED: [&str; 18] = [
    "wav", "w64", "aiff", "au", "caf", "mp3", "flac", "aac", "loas", "ac3", "eac3", "dts",
    "truehd", "mlp", "amr", "gsm", "wv", "dtshd",
];
/// Those of them that are one run of blocks, which the demuxer cuts into packets of one size.
const UNIFORM: [&str; 5] = ["wav", "w64", "aiff", "au", "caf"];
/// Formats in which a recording can follow another, with a clock of its own.
const JOINABLE: [&str; 8] = [
    "mpegts", "mpeg", "matroska", "ogg", "flv", "live_flv", "dhav", "nut",
];
/// A lace of Matroska and a page of Ogg list their packets' sizes first.
const LONGEST_HEADER: u64 = 512;
/// After this many packets in a row that do not lie whole in the file, none is looked for.
const MOST_MISSES: u32 = 16;
/// In seconds between two stamps. A parser gives a packet only when the next one begins.
const LONG_GAP: f64 = 2.0;
/// Reading through fewer costs less than a seek.
const FEW_BYTES: u64 = 512 << 10;
/// A loss shows in a packet, and the gap that it left shows by one of the next two stamps.
const STAMPS_AFTER_LOSS: u8 = 2;
/// How many packets to look through for undamaged sound.
const FIRST_PACKETS: usize = 512;

/// The index, and the restarts of the frames' clock if they are known.
pub(super) fn scan(
    demux: &mut Demux,
    stream: &Stream,
    tick: f64,
    frames: Option<&Table>,
    file_len: u64,
    control: &Control,
) -> Result<(SoundIndex, Option<Vec<Restart>>)> {
    let format = demux.demuxer.format();
    let mut restarts = frames.and_then(RestartFinder::new);
    let watched = frames.filter(|_| restarts.is_some() && JOINABLE.contains(&format));
    let watched = watched.map(|frames| frames.stream);
    let mut errors = demuxer_errors();
    let (mut scan, has_packets) = Scan::begin(demux, stream, tick)?;
    if let Some(Table { timeline, .. }) = frames {
        let bytes_a_second = file_len as f64 / timeline.seconds(timeline.end);
        scan.long_gap_bytes = ((LONG_GAP * bytes_a_second) as u64).max(FEW_BYTES);
        scan.unwrapper.last = Some(timeline.start);
    }
    let mut next = has_packets.then_some(stream.number);
    while let Some(number) = next {
        if number == stream.number {
            let has_stumbled = std::mem::replace(&mut errors, demuxer_errors()) != errors;
            scan.take(demux, has_stumbled)?;
            if scan.builder.records.len() == 2 && UNIFORM.contains(&format) {
                scan.pass_uniform_packets(demux, stream, file_len)?;
            }
            control.progress(Stage::Scanning, demux.demuxer.position(), file_len);
        } else if let Some(restarts) = restarts.as_mut().filter(|_| Some(number) == watched) {
            restarts.see(demux.demuxer.packet().0, &mut scan.unwrapper);
        } else {
            demux.demuxer.select(stream.number);
        }
        if let Some(watched) = watched {
            demux.demuxer.include(watched);
        }
        next = demux.advance()?;
    }
    let duration = (stream.duration.map(|ticks| ticks as f64 * tick)).or(demux.demuxer.duration());
    let index = SoundIndex {
        promised_end: duration.filter(|_| demuxer_errors() != errors),
        ..scan.finish()?
    };
    Ok((index, restarts.map(RestartFinder::finish)))
}

/// The codec's name, and the format of the first sound that decodes.
pub(super) fn describe(
    demux: &mut Demux,
    stream: &Stream,
) -> Result<(&'static str, Option<SoundFormat>)> {
    let (mut scan, mut has_more) = Scan::begin(demux, stream, 0.0)?;
    while has_more && scan.builder.records.len() < FIRST_PACKETS {
        scan.take(demux, false)?;
        has_more = scan.builder.format.is_none() && demux.next()?.is_some();
    }
    Ok((scan.stream.codec, scan.builder.format))
}

struct Scan {
    builder: Builder,
    /// As the demuxer last described it.
    stream: Stream,
    tick: f64,
    is_unstamped: bool,
    unwrapper: Unwrapper,
    locator: Locator,
    /// For Ogg.
    headers: Option<ChainHeaders>,
    signatures: Vec<Signature>,
    kept: BTreeMap<usize, Vec<u8>>,
    last_packet: Vec<u8>,
    last_stamp: f64,
    /// A muxer may store the last packets of a track long after their time.
    long_gap_bytes: u64,
    stamps_after_loss: u8,
    /// What a DVD's PCM carries into the next packet.
    spare_bits: i64,
}

impl Scan {
    /// Reads the first packet, by when the stream's header is complete, and tells if there is one.
    fn begin(demux: &mut Demux, stream: &Stream, tick: f64) -> Result<(Self, bool)> {
        let format = demux.demuxer.format();
        if UNSTAMPED.contains(&format) {
            // It finds an MP3's padding by those times.
            demux.demuxer.fill_in_times();
        }
        let has_packets = demux.next()?.is_some();
        let stream = current(demux, stream)?;
        // An AVI's stamps are bytes over a rate in its header, which is often rounded or wrong.
        let is_counted = format == "avi" && Family::of(stream.codec, &[]).is_sized();
        let is_mpeg = matches!(format, "mpegts" | "mpeg");
        let scan = Self {
            builder: Builder::new(stream.clone())?,
            stream,
            tick,
            is_unstamped: is_counted || UNSTAMPED.contains(&format),
            unwrapper: Unwrapper {
                wraps: is_mpeg,
                last: None,
            },
            locator: Locator {
                misses: if is_mpeg { MOST_MISSES } else { 0 },
                ..Locator::default()
            },
            headers: (format == "ogg").then(ChainHeaders::default),
            signatures: Vec::new(),
            kept: BTreeMap::new(),
            last_packet: Vec::new(),
            last_stamp: f64::NAN,
            long_gap_bytes: u64::MAX,
            stamps_after_loss: 0,
            spare_bits: 0,
        };
        Ok((scan, has_packets))
    }

    /// Takes in the packet that the demuxer read last.
    fn take(&mut self, demux: &mut Demux, has_stumbled: bool) -> Result<()> {
        self.follow_codec(demux)?;
        let (packet, reader) = demux.demuxer.packet();
        let data = packet.data();
        if data.is_empty() || !self.follow_extradata(packet)? {
            return Ok(());
        }
        let last_position = self.signatures.last().map(|last| last.position);
        let position = packet.position().or(last_position).unwrap_or(0);
        let is_new_position = last_position != Some(position);
        let time = self.stamp(packet, is_new_position);
        let is_far =
            last_position.is_some_and(|last| position.abs_diff(last) > self.long_gap_bytes);
        if is_far || (time - self.last_stamp).abs() > LONG_GAP {
            self.keep_last_packet();
        }
        if has_stumbled || packet.is_corrupt() {
            self.stamps_after_loss = STAMPS_AFTER_LOSS;
        }
        let offset = (self.locator).find(reader, is_new_position.then_some(position), data)?;
        let family = self.builder.measurer.family;
        let record = Record {
            position: offset.unwrap_or(position),
            time,
            size: data.len() as u32,
            is_direct: offset.is_some(),
            is_entry: family.is_entry(data) && self.spare_bits == 0,
            follows_loss: self.stamps_after_loss > 0,
            ..Record::default()
        };
        let length = self.builder.measurer.measure(data)?;
        if let Some(length) = length.filter(|_| family == Family::DvdPcm) {
            self.spare_bits += dvd_spare_bits(data, length.count);
        }
        self.builder.push(record, length, packet.padding());
        if !time.is_nan() {
            self.last_stamp = time;
            self.stamps_after_loss = self.stamps_after_loss.saturating_sub(1);
        }
        let hash = if record.is_direct { 0 } else { xxh3_64(data) };
        self.signatures.push(Signature { position, hash });
        if !record.is_direct {
            data.clone_into(&mut self.last_packet);
        }
        Ok(())
    }

    fn follow_codec(&mut self, demux: &Demux) -> Result<()> {
        if demux.demuxer.has_codec_of(&self.stream) {
            return Ok(());
        }
        self.stream = current(demux, &self.stream)?;
        let (stream, family) = (&self.stream, self.builder.measurer.family);
        // A parser names these after each packet, and one decoder takes them all.
        let is_renamed = matches!(family, Family::Mpeg | Family::Ac3)
            && family == Family::of(stream.codec, stream.extradata());
        match is_renamed {
            true => Ok(()),
            false => (self.builder).reconfigure(stream.clone(), stream.extradata().to_vec()),
        }
    }

    /// Returns whether the packet holds sound, and not a header.
    fn follow_extradata(&mut self, packet: &Packet) -> Result<bool> {
        let mut side_data = packet.side_data().into_iter();
        let announced = side_data.find(|side| side.kind == SideDataKind::Extradata);
        let announced = announced.map(|side| side.bytes);
        let extradata = match &mut self.headers {
            Some(headers) => match headers.take(self.builder.measurer.family, packet.data()) {
                true => return Ok(false),
                false => headers.finish().or(announced),
            },
            // Streams repeat their header for those who join late.
            None => announced.filter(|bytes| **bytes != *self.builder.config().extradata),
        };
        if let Some(extradata) = extradata {
            self.builder.reconfigure(self.stream.clone(), extradata)?;
        }
        Ok(true)
    }

    /// In seconds, or NaN. Packets that share a lace or a page have only guesses after the first.
    fn stamp(&mut self, packet: &Packet, is_new_position: bool) -> f64 {
        let is_first = (self.builder.records.last()).is_none_or(|last| last.count == 0);
        let is_stamped = match self.is_unstamped {
            true => self.builder.records.is_empty(),
            false => is_new_position || is_first,
        };
        let stamp = packet.presentation_time().or(packet.decode_time());
        match stamp.filter(|_| is_stamped) {
            Some(stamp) => self.unwrapper.ticks(stamp) as f64 * self.tick,
            None => f64::NAN,
        }
    }

    fn keep_last_packet(&mut self) {
        let records = &self.builder.records;
        if records.last().is_some_and(|last| !last.is_direct) {
            (self.kept).insert(records.len() - 1, self.last_packet.clone());
        }
    }

    /// Lists all but the last packets of a file such as a WAV without reading them.
    fn pass_uniform_packets(
        &mut self,
        demux: &mut Demux,
        stream: &Stream,
        file_len: u64,
    ) -> Result<()> {
        let &[first, last] = &self.builder.records[..] else {
            return Ok(());
        };
        let size = u64::from(last.size);
        let is_uniform = self.builder.measurer.family.is_sized()
            && (first.is_direct && last.is_direct && !last.is_guessed && last.count > 0)
            && (first.position + size, first.size) == (last.position, last.size);
        if !is_uniform {
            return Ok(());
        }
        // Tags may follow the sound, and the header may promise more than there is.
        let by_header = |ticks| (ticks as f64 * self.tick / last.seconds()) as u64;
        let packets =
            ((file_len - first.position) / size).min(stream.duration.map_or(u64::MAX, by_header));
        let Some(passed) = packets.checked_sub(4) else {
            return Ok(());
        };
        let position_of = |nth: u64| last.position + nth * size;
        let target = position_of(passed + 1);
        let is_there = demux.seek_to_byte(target)?
            && demux.next()?.is_some_and(|(packet, _)| {
                packet.position() == Some(target) && packet.data().len() as u64 == size
            });
        let passed = if is_there { passed } else { 0 };
        for position in (1..=passed).map(position_of) {
            self.builder.records.push(Record { position, ..last });
            self.signatures.push(Signature { position, hash: 0 });
        }
        demux.seek_to_byte(position_of(passed + 1)).map(drop)
    }

    fn finish(mut self) -> Result<SoundIndex> {
        self.keep_last_packet();
        let records = &mut self.builder.records;
        // What ends a sound file and does not decode is a tag, or the rest of a cut.
        if self.is_unstamped && records.len() > 1 {
            records.pop_if(|last| last.is_guessed);
        }
        if records.iter().all(|record| record.is_direct) {
            self.signatures = Vec::new();
        }
        Ok(SoundIndex {
            signatures: self.signatures,
            kept: self.kept,
            ..self.builder.finish()?
        })
    }
}

fn current(demux: &Demux, stream: &Stream) -> Result<Stream> {
    let own = demux.demuxer.streams()?.into_iter().nth(stream.number);
    Ok(own.unwrap_or_else(|| stream.clone()))
}

/// Finds packets' bytes in the file, so that reading them again takes no demuxer.
#[derive(Default)]
struct Locator {
    /// Where the last packet ended.
    end: u64,
    /// How far behind its position the last packet with one of its own began.
    header: u64,
    misses: u32,
}

impl Locator {
    /// A packet without a position of its own is looked for after the last one.
    fn find(
        &mut self,
        reader: &mut Reader,
        position: Option<u64>,
        data: &[u8],
    ) -> Result<Option<u64>> {
        if self.misses >= MOST_MISSES {
            return Ok(None);
        }
        let (base, likely) = position.map_or((self.end, 0), |position| (position, self.header));
        for header in std::iter::once(likely).chain(0..LONGEST_HEADER) {
            if reader.holds(base + header, data)? {
                self.header = position.map_or(self.header, |_| header);
                (self.end, self.misses) = (base + header + data.len() as u64, 0);
                return Ok(Some(base + header));
            }
        }
        self.misses += 1;
        Ok(None)
    }
}
