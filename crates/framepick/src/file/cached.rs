//! A file's frames in the frame cache: their keys, and what is kept of each.

use std::sync::Arc;

use framepick_ffmpeg::Picture;

use super::state::{Content, File};
use crate::cache::{Entry, FrameCache, Key, Writer};
use crate::control::Control;
use crate::convert::{Place, Recipe, convert};
use crate::decode::{Engine, Shown};
use crate::error::{Error, ErrorKind, Result};
use crate::fallback::Fallback;
use crate::index::Map;
use crate::source::Bytes;

/// Content that has no identity is known by a digest of all of it, up to this size.
const LARGEST_DIGESTED: u64 = 1 << 30;
const PIECE: u64 = 256 << 10;

/// The frame cache, as one stream with one index uses it for some recipes.
pub(super) struct Cached {
    cache: FrameCache,
    bytes: Arc<dyn Bytes>,
    had_identity: bool,
    map: Arc<Map>,
    stream: Key,
    pixel_format: String,
    picture_bytes: usize,
    /// Where the resized frame is kept in place of the picture: how to make it, and its key.
    resized: Option<(Recipe, Key)>,
}

/// A frame from the cache, or on its way there.
pub(super) struct Kept<'a> {
    pub damaged: bool,
    pixels: Form<'a>,
}

enum Form<'a> {
    Picture(Picture),
    Resized(&'a Recipe, Entry),
}

impl File {
    /// `None` without a cache, or if it cannot serve this file. All of `recipes` are for one read.
    pub(super) fn cached(
        &self,
        engine: &Engine,
        recipes: &[Recipe],
        control: &Control,
    ) -> Result<Option<Cached>> {
        let Some(cache) = self.frame_cache.clone() else {
            return Ok(None);
        };
        let refuse = |cause| {
            control.note_fallback(Fallback::NotCached(cause));
            Ok(None)
        };
        let Some(map) = engine.table.map().cloned() else {
            return refuse("an estimated index has no true frame numbers");
        };
        let (bytes, description) = (engine.container.bytes.clone(), &engine.table.description);
        let content = match self.content.load_full() {
            Some(known) if known.len == bytes.len() => *known,
            Some(_) => return refuse("the file is still growing"),
            None => match identify(&*bytes, control)? {
                Some(found) => found,
                None => return refuse("the source cannot tell whether it has changed"),
            },
        };
        self.content.store(Some(Arc::new(content)));
        let facts = (engine.table.stream, map.kind, map.unsettled, description);
        let (stream, had_identity) = (
            content.key.and(format!("{facts:?}").as_bytes()),
            content.has_identity,
        );
        let (format, width, height) = (
            &description.pixel_format,
            description.width,
            description.height,
        );
        let picture_bytes = Picture::packed_len(format, width, height).unwrap_or(usize::MAX);
        // Where there is a crop, the next read is likely to have another.
        let first_stage = (recipes.iter().all(|recipe| !recipe.crops))
            .then(|| recipes.first()?.first_stage(format))
            .flatten();
        let resized = first_stage
            .filter(|first| first.frame_bytes() < picture_bytes)
            .map(|first| {
                let key = stream.and(format!("{first:?}").as_bytes());
                (first, key)
            });
        Ok(Some(Cached {
            cache,
            bytes,
            had_identity,
            map,
            stream,
            pixel_format: format.clone(),
            picture_bytes,
            resized,
        }))
    }
}

fn identify(bytes: &dyn Bytes, control: &Control) -> Result<Option<Content>> {
    let content = |has_identity: bool, digest: &[u8]| {
        let key = Key::of_build().and(&[has_identity.into()]).and(digest);
        Ok(Some(Content {
            key,
            len: bytes.len(),
            has_identity,
        }))
    };
    if let Some(identity) = bytes.identity() {
        return content(true, identity.as_bytes());
    }
    if bytes.is_remote() || bytes.len() > LARGEST_DIGESTED {
        return Ok(None);
    }
    let (mut digest, mut piece) = (blake3::Hasher::new(), vec![0; PIECE as usize]);
    for offset in (0..bytes.len()).step_by(PIECE as usize) {
        control.check()?;
        let piece = &mut piece[..PIECE.min(bytes.len() - offset) as usize];
        bytes.read_at(offset, piece, control)?;
        digest.update(piece);
    }
    content(false, digest.finalize().as_bytes())
}

impl Cached {
    /// An index can come from the caller, so a frame is known by all that the index says of it.
    fn key(&self, base: Key, frame: usize) -> Key {
        let map = &self.map;
        let entry = map.entries[map.entry_for(frame)];
        let mut facts = Vec::from((frame as u64).to_le_bytes());
        for packet in [map.frames[frame], entry.packet] {
            let record = map.packets.records[packet.at()];
            let fields = [packet.at() as u64, record.position, record.size.into()];
            facts.extend(fields.into_iter().flat_map(u64::to_le_bytes));
        }
        facts.extend(&map.preambles[entry.preamble as usize]);
        base.and(&facts)
    }

    /// The keys under which a frame may be, the cheapest to use first.
    fn keys(&self, frame: usize) -> impl Iterator<Item = (Option<&Recipe>, Key)> {
        let resized = self.resized.iter().map(|(first, key)| (Some(first), *key));
        let bases = resized.chain([(None, self.stream)]);
        bases.map(move |(first, base)| (first, self.key(base, frame)))
    }

    pub(super) fn has(&self, frame: usize) -> bool {
        self.keys(frame).any(|(_, key)| self.cache.has(key))
    }

    pub(super) fn get(&self, frame: usize) -> Option<Kept<'_>> {
        self.keys(frame).find_map(|(first, key)| {
            let mut entry = self.cache.get(key)?;
            let damaged = entry.body.pop()? != 0;
            let pixels = match first {
                Some(first) => Form::Resized(first, entry),
                None => Form::Picture(Picture::unpack(&entry.body).ok()?),
            };
            Some(Kept { damaged, pixels })
        })
    }

    /// The room that one frame takes.
    pub(super) fn room_for_frame(&self) -> u64 {
        let resized = self.resized.as_ref().map(|(first, _)| first.frame_bytes());
        FrameCache::room_for(resized.unwrap_or(self.picture_bytes.min(u32::MAX as usize)) + 1)
    }

    /// For a read whose first missing frame is this one.
    pub(super) fn writer(&self, frame: usize) -> Writer {
        let read = self.keys(frame).next().map_or(self.stream, |(_, key)| key);
        Writer::new(self.cache.clone(), read)
    }

    /// Stores a decoded frame, and gives it in the form that saves converting it twice.
    pub(super) fn keep(&self, shown: &Shown, writer: &Writer) -> Result<Kept<'_>> {
        let (picture, mut kept) = (&shown.picture, Kept::of(shown));
        // Its mark would be lost, and with it the refusal of its colours.
        let can_be_kept = !picture.is_dolby_vision_only() && self.is_unchanged();
        let is_usual = picture.pixel_format() == self.pixel_format;
        let mut keys = self
            .keys(shown.frame)
            .filter(|_| can_be_kept && !writer.has_stopped());
        let Some((first, key)) = keys.find(|(first, _)| first.is_none() || is_usual) else {
            return Ok(kept);
        };
        let mut entry = Entry::empty();
        match first {
            Some(first) => {
                entry.body.resize(first.frame_bytes(), 0);
                convert(first, picture, &mut entry.body.as_mut_slice().into())?;
            }
            None => picture.pack(&mut entry.body)?,
        }
        entry.body.push(shown.damaged.into());
        writer.store(key, &mut entry);
        if let Some(first) = first {
            entry.body.pop();
            kept.pixels = Form::Resized(first, entry);
        }
        Ok(kept)
    }

    /// A fact about the stream that only decoding tells, from the cache or else from `find`.
    pub(super) fn fact(&self, name: &str, find: impl FnOnce() -> Result<u32>) -> Result<u32> {
        let key = self.stream.and(name.as_bytes());
        if let Some(bytes) = self
            .cache
            .get(key)
            .and_then(|entry| entry.body.first_chunk().copied())
        {
            return Ok(u32::from_le_bytes(bytes));
        }
        let (value, mut entry) = (find()?, Entry::empty());
        entry.body.extend(value.to_le_bytes());
        if self.is_unchanged() {
            Writer::new(self.cache.clone(), key).store(key, &mut entry);
        }
        Ok(value)
    }

    /// A source loses its identity when it is written to.
    fn is_unchanged(&self) -> bool {
        !self.had_identity || self.bytes.identity().is_some()
    }
}

impl<'a> Kept<'a> {
    /// A decoded frame, which is stored on the way if there is a cache.
    pub(super) fn stored(shown: &Shown, cache: Option<(&'a Cached, &Writer)>) -> Result<Self> {
        cache.map_or_else(
            || Ok(Self::of(shown)),
            |(cached, writer)| cached.keep(shown, writer),
        )
    }

    fn of(shown: &Shown) -> Self {
        Self {
            damaged: shown.damaged,
            pixels: Form::Picture(shown.picture.clone()),
        }
    }

    pub(super) fn write(&self, recipe: &Recipe, place: &mut Place) -> Result<()> {
        match &self.pixels {
            Form::Picture(picture) => convert(recipe, picture, place),
            Form::Resized(first, entry) => {
                let unaligned =
                    "the output array has the wrong size, or is not aligned for its type";
                (recipe.second_stage(first, &entry.body, place))
                    .ok_or_else(|| Error::new(ErrorKind::InvalidArgument, unaligned))
            }
        }
    }
}

/// Says why frames were not stored, unless the cache was merely full.
pub(super) fn report(writer: &Writer, control: &Control) {
    use std::io::ErrorKind::{
        PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, ResourceBusy, StorageFull,
    };
    let cause = match writer.failure() {
        None => return,
        Some(StorageFull | QuotaExceeded) => "its disk is full",
        Some(PermissionDenied | ReadOnlyFilesystem) => "its folder is read-only",
        Some(ResourceBusy) => "another process keeps it locked",
        Some(_) => "its folder cannot be written",
    };
    control.note_fallback(Fallback::NotCached(cause));
}
