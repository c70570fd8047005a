//! Counts what a file's boxes claim, before FFmpeg allocates for it.
//!
//! FFmpeg heeds a box almost wherever it stands, and for every track, so this looks everywhere too.

use std::collections::HashMap;

use super::boxes::{Kind, after_dates, children, rows, word};
use super::edits;
use super::nested::{Boxes, damaged, is_parent};
use crate::error::{Error, Result};
use crate::request::Limits;

/// The boxes that FFmpeg acts on outside a track too.
const COUNTED: [&Kind; 10] = [
    b"cmov", b"mvhd", b"tfhd", b"trun", b"senc", b"saiz", b"keys", b"sgpd", b"iinf", b"sidx",
];
/// Any file may list this many samples, at some 40 bytes of memory each.
const FREE_SAMPLES: u64 = 1 << 18;
/// A video's edits may repeat this many more: nine hours at 30 frames a second.
const FREE_REPEATS: u64 = 1 << 20;
/// FFmpeg steps through a track's samples for each of its edits. This many steps take seconds.
const MOST_EDIT_STEPS: u64 = 1 << 32;

/// Whether [`Claims`] must see a box, whose body begins with `start`.
pub(super) fn may_claim(kind: &Kind, start: &[u8]) -> bool {
    COUNTED.contains(&kind) || is_parent(kind, start)
}

struct TrackClaim {
    id: Option<u32>,
    is_video: bool,
    /// The rows of FFmpeg's table, before and after it applies the edit list.
    listed: u64,
    edited: u64,
}

#[derive(Default)]
pub(super) struct Claims {
    file_len: u64,
    /// The bytes that compressed tables may still take.
    inflatable: u64,
    movie_scale: u32,
    tracks: Vec<TrackClaim>,
    fragments: u64,
    fragment_track: u32,
    fragment_samples: HashMap<u32, u64>,
    /// Rows of other tables, for which FFmpeg allocates without reading them.
    other_rows: u64,
    edit_steps: u64,
}

impl Claims {
    pub(super) fn new(file_len: u64) -> Self {
        Self {
            file_len,
            inflatable: file_len
                .saturating_mul(8)
                .saturating_add(1 << 20)
                .min(1 << 30),
            ..Self::default()
        }
    }

    /// Counts one of the file's outermost boxes.
    pub(super) fn add(&mut self, kind: Kind, body: &[u8]) -> Result<()> {
        self.add_nested(kind, body, 0)
    }

    fn add_nested(&mut self, kind: Kind, body: &[u8], depth: usize) -> Result<()> {
        let mut boxes = Boxes(Vec::new());
        boxes.add(kind, body, depth)?;
        for (kind, body) in boxes.0 {
            match &kind {
                b"trak" => self.add_track(body)?,
                b"cmov" => children(&self.inflate(body)?)
                    .try_for_each(|(kind, body)| self.add_nested(kind, body, depth + 1))?,
                _ => self.count(&kind, body).ok_or_else(|| too_short(&kind))?,
            }
        }
        Ok(())
    }

    /// `None` for a box that ends before its count, which FFmpeg would take from what follows.
    fn count(&mut self, kind: &Kind, body: &[u8]) -> Option<()> {
        let mut rows = 0;
        match kind {
            b"mvhd" => self.movie_scale = after_dates(body)?,
            b"moof" => self.fragments += 1,
            b"sidx" => self.fragments += u64::from(u16::MAX),
            b"tfhd" => self.fragment_track = word(body, 4)?,
            b"trun" => {
                let samples = self.fragment_samples.entry(self.fragment_track);
                *samples.or_default() += u64::from(word(body, 4)?);
            }
            b"senc" | b"keys" => rows = word(body, 4)?,
            b"saiz" => rows = word(body, if word(body, 0)? & 1 == 0 { 5 } else { 13 })?,
            b"iinf" if *body.first()? > 0 => rows = word(body, 4)?,
            b"sgpd" if body.get(4..8)? == b"sync" => {
                rows = word(body, 8 + 4 * usize::from(body[0].min(2)))?;
            }
            _ => {}
        }
        self.other_rows += u64::from(rows);
        Some(())
    }

    fn inflate(&mut self, cmov: &[u8]) -> Result<Vec<u8>> {
        // A box that names the method, and one with the plain length and the data.
        let len = word(cmov, 20).ok_or_else(|| too_short(b"cmov"))?;
        self.inflatable = self.inflatable.checked_sub(len.into()).ok_or_else(|| {
            Error::format(format!(
                "its compressed tables claim {len} bytes, too many for a file of {} bytes",
                self.file_len
            ))
        })?;
        miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&cmov[24..], len as usize)
            .map_err(|_| damaged("its compressed tables cannot be unpacked"))
    }

    fn add_track(&mut self, trak: &[u8]) -> Result<()> {
        let mut boxes = Boxes(Vec::new());
        boxes.add_children(trak, 0)?;
        let mut samples = 0;
        for (kind, body) in &boxes.0 {
            match kind {
                b"trak" | b"cmov" => return Err(damaged("a track lies within another")),
                b"stsz" | b"stz2" => {
                    samples = samples.max(word(body, 8).ok_or_else(|| too_short(kind))?.into());
                }
                _ => self.count(kind, body).ok_or_else(|| too_short(kind))?,
            }
        }
        let handlers: Vec<_> = boxes
            .all(b"hdlr")
            .filter_map(|body| body.get(8..12))
            .collect();
        let has_handler = |kinds: &[&Kind]| kinds.iter().any(|kind| handlers.contains(&&kind[..]));
        let is_sound = has_handler(&[b"soun"]) && !has_handler(&[b"vide", b"subp", b"clcp"]);
        let listed = table_rows(&boxes, samples, is_sound).ok_or_else(|| damaged("bad tables"))?;
        let edits = boxes.all(b"elst").map(|body| body.len() as u64 / 12).max();
        let edits = edits.unwrap_or(0);
        if edits > 2 {
            self.edit_steps = self.edit_steps.saturating_add(edits.saturating_mul(listed));
        }
        if self.edit_steps > MOST_EDIT_STEPS {
            return Err(Error::format(format!(
                "a track has {edits} edits of {listed} samples, too many to apply"
            )));
        }
        let at_most = edits.max(1).saturating_mul(listed);
        let shares = edits::samples_of_each(&boxes, samples, self.movie_scale, is_sound);
        let edited = shares.filter(|_| samples > 0).map_or(at_most, |shares| {
            let rows = |share: u64| share.saturating_mul(listed).div_ceil(samples);
            shares.into_iter().map(rows).fold(0, u64::saturating_add)
        });
        self.tracks.push(TrackClaim {
            id: boxes.only(b"tkhd").and_then(after_dates),
            is_video: has_handler(&[b"vide", b"pict"]),
            listed,
            edited: edited.max(listed),
        });
        Ok(())
    }

    pub(super) fn check(&self, limits: Limits) -> Result<()> {
        let mut total = self.fragments.saturating_mul(self.tracks.len() as u64);
        total = total.saturating_add(self.other_rows + self.fragment_samples.values().sum::<u64>());
        let mut most_repeats = 0;
        for track in &self.tracks {
            let in_fragments = track.id.and_then(|id| self.fragment_samples.get(&id));
            let rows = track.edited.saturating_add(*in_fragments.unwrap_or(&0));
            if track.is_video {
                limits.check_packets(rows)?;
                most_repeats = most_repeats.max(track.edited - track.listed);
            } else {
                // Real sound may have any number of packets for each frame, but pays in bytes.
                limits.check_packets(rows.saturating_sub(self.file_len / 8))?;
            }
            total = total.saturating_add(track.edited);
        }
        // A video may loop by its edits, and those frames have no bytes of their own.
        if total - most_repeats.min(FREE_REPEATS) > self.file_len / 2 + FREE_SAMPLES {
            return Err(Error::format(format!(
                "its tables and edits claim {total} samples, too many for a file of {} bytes",
                self.file_len
            )));
        }
        Ok(())
    }
}

/// The most rows that FFmpeg makes for a track of this many samples. `None` if it cannot be told.
fn table_rows(track: &Boxes, samples: u64, is_sound: bool) -> Option<u64> {
    let sum = |rows: &[[u8; 8]]| rows.iter().map(|row| u64::from_be_bytes(*row) >> 32).sum();
    let mut most = samples;
    // For HEVC's open groups, these two tables are unrolled whatever the number of samples.
    for groups in track
        .all(b"sbgp")
        .filter(|body| body.get(4..8) == Some(b"sync"))
    {
        most = most.max(sum(rows(
            groups.get(if groups[0] == 1 { 8 } else { 4 }..)?,
        )?));
        for delays in track.all(b"ctts") {
            most = most.max(sum(rows(delays)?));
        }
    }
    let ticks_once = |times: &[u8]| word(times, 4) == Some(1) && word(times, 12) == Some(1);
    if !is_sound || !track.all(b"stts").any(ticks_once) {
        return Some(most);
    }
    // Uncompressed sound gets a row for 160 samples or more, going by the chunks alone.
    let offsets = track.all(b"stco").chain(track.all(b"co64"));
    let chunks = offsets.map(|body| body.len() as u64 / 4).max().unwrap_or(0);
    let mut chunked = 0;
    for layouts in track.all(b"stsc") {
        let mut end = chunks + 1;
        for layout in rows::<12>(layouts)?.iter().rev() {
            let (first, in_chunk) = (u64::from(word(layout, 0)?), u64::from(word(layout, 4)?));
            let run = end.saturating_sub(first).max(1);
            chunked = run
                .saturating_mul(in_chunk / 160 + 1)
                .saturating_add(chunked);
            end = end.min(first);
        }
    }
    let is_plain = track.only(b"stts").is_some() && track.all(b"ctts").next().is_none();
    Some(if is_plain { chunked } else { chunked.max(most) })
}

fn too_short(kind: &Kind) -> Error {
    damaged(&format!("a {} box is too short", kind.escape_ascii()))
}
