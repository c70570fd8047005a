//! Opening a video, with a new index or a saved one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};

use super::state::{Caches, Call, File};
use super::steppers::StepperSlot;
use crate::container::Container;
use crate::control::Control;
use crate::decode::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::index::{Fingerprint, Index, IndexKind, build};
use crate::request::{Limits, Options, Seek};
use crate::source::Source;

/// An index made earlier.
#[derive(Clone, Debug)]
pub enum IndexSource {
    /// One in memory.
    Loaded(Index),
    /// The path of a saved one, which is written if it is missing.
    File(PathBuf),
}

impl File {
    pub(crate) fn open(
        source: Source,
        index: Option<IndexSource>,
        options: Options,
        caches: &Caches,
        call: Call,
    ) -> Result<Self> {
        let name = source.name();
        let (engine, fingerprint) =
            open(source, index, &options, call).map_err(|error| error.about(&name))?;
        Ok(Self {
            name,
            options,
            engine: ArcSwap::from_pointee(engine),
            indexing: Default::default(),
            stepper: StepperSlot::new(caches.steppers.clone()),
            fingerprint: ArcSwapOption::from_pointee(fingerprint),
            peak_light: Default::default(),
            frame_cache: caches.frames.clone(),
            content: Default::default(),
            sound: Default::default(),
        })
    }

    /// The first call reads a few pieces of the file, to tie the index to them.
    pub(crate) fn index(&self, control: &Control) -> Result<Index> {
        let engine = self.engine();
        let fingerprint = match self.fingerprint.load_full() {
            // A refresh makes the file another.
            Some(known) if known.size == engine.container.bytes.len() => *known,
            _ => Fingerprint::of(&*engine.container.bytes, control)?,
        };
        self.fingerprint.store(Some(Arc::new(fingerprint)));
        let table = engine.table.clone();
        Ok(Index { table, fingerprint })
    }
}

fn open(
    source: Source,
    given: Option<IndexSource>,
    options: &Options,
    Call { threads, control }: Call,
) -> Result<(Engine, Option<Fingerprint>)> {
    if (options.frame_rate).is_some_and(|rate| !rate.is_finite() || rate <= 0.0) {
        return Err(Error::invalid("frame_rate must be above 0"));
    }
    let bytes = source.open(options.limits.max_spool_bytes, control)?;
    let fingerprint = given
        .as_ref()
        .map(|_| Fingerprint::of(&*bytes, control))
        .transpose()?;
    let (saved, path) = match given {
        None => (None, None),
        Some(IndexSource::Loaded(index)) => (Some(index), None),
        Some(IndexSource::File(path)) => (load_if_present(&path, options.limits)?, Some(path)),
    };
    if let (Some(index), Some(fingerprint)) = (&saved, fingerprint) {
        check_belongs(index, fingerprint, options.stream)?;
    }
    let stream = saved
        .as_ref()
        .map(|index| index.table.stream)
        .or(options.stream);
    let (container, table, path) = match saved.filter(|index| suffices(index.kind(), options.seek))
    {
        Some(Index { table, .. }) => {
            let container = Container::open_indexed(bytes, table.stream, options.limits, control)?;
            (Arc::new(container), table, None)
        }
        None => {
            let (container, opening) = Container::open(bytes, stream, options.limits, control)?;
            let container = Arc::new(container);
            let table = build(&container, opening, options.seek, threads, control)?;
            (container, Arc::new(table), path)
        }
    };
    options.limits.check_frames(table.len() as u64)?;
    options.limits.check_picture(
        table.description.width as usize,
        table.description.height as usize,
    )?;
    if let (Some(path), Some(fingerprint)) = (path, fingerprint) {
        Index {
            table: table.clone(),
            fingerprint,
        }
        .save(path)?;
    }
    let table = table.at_rate(&container, options.frame_rate);
    Ok((Engine::new(container, table), fingerprint))
}

fn load_if_present(path: &Path, limits: Limits) -> Result<Option<Index>> {
    match Index::load_within(path, limits) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(_)
            if path
                .metadata()
                .is_ok_and(|file| file.is_file() && file.len() == 0) =>
        {
            Ok(None)
        }
        loaded => loaded.map(Some),
    }
}

fn check_belongs(index: &Index, video: Fingerprint, stream: Option<usize>) -> Result<()> {
    let (then, now) = (index.fingerprint.size, video.size);
    let cause = if then != now {
        format!("it was made for {then} bytes, and this video has {now}")
    } else if index.fingerprint != video {
        "it was made for other content".to_owned()
    } else if let Some(stream) = stream.filter(|&stream| stream != index.table.stream) {
        format!(
            "it was made for stream {}, not {stream}",
            index.table.stream
        )
    } else {
        return Ok(());
    };
    Err(Error::new(
        ErrorKind::StaleIndex,
        format!("the index is stale: {cause}"),
    ))
}

/// Whether a saved index is as sure as the one that `seek` asks for.
fn suffices(kind: IndexKind, seek: Seek) -> bool {
    match seek {
        Seek::Approximate => true,
        Seek::Exact => kind != IndexKind::Estimated,
        Seek::Verified => kind == IndexKind::Decoded,
    }
}
