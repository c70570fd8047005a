//! Opening a video, with a new index or a saved one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};

use super::appearance::Appearance;
use super::{Shared, Video, Watch};
use crate::container::Container;
use crate::control::Control;
use crate::decode::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::index::{Fingerprint, Index, IndexKind, build};
use crate::options::{IndexSource, Options};
use crate::request::Limits;
use crate::request::Seek;
use crate::source::Source;
use crate::threads::ThreadCap;

impl Video {
    /// Opens a file with the default options.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        Self::open_with(Source::path(path), Options::default())
    }

    /// Opens any source, and indexes it.
    pub fn open_with(source: Source, options: Options) -> Result<Self> {
        let control = Control::new(options.observer.clone(), options.limits.timeout);
        Self::open_under(source, options, &control)
    }

    pub(super) fn open_under(
        source: Source,
        mut options: Options,
        control: &Control,
    ) -> Result<Self> {
        let name = source.name();
        let threads = ThreadCap::new(options.threads)?;
        let given = options.index.take();
        let (engine, fingerprint) =
            open(source, given, &options, threads, control).map_err(|error| error.about(&name))?;
        let appearance = Appearance::read(&engine, options.geometry, control)
            .map_err(|error| error.about(&name))?;
        let shared = Shared {
            appearance,
            name,
            options,
            engine: ArcSwap::from_pointee(engine),
            fingerprint: ArcSwapOption::from_pointee(fingerprint),
            indexing_process: Default::default(),
            stepper: Default::default(),
            sound: Default::default(),
        };
        let video = Self {
            shared: Arc::new(shared),
            threads,
            watch: Watch::default(),
            totals: Arc::default(),
        };
        video.record(control);
        Ok(video)
    }
}

fn open(
    source: Source,
    given: Option<IndexSource>,
    options: &Options,
    threads: ThreadCap,
    control: &Control,
) -> Result<(Engine, Option<Fingerprint>)> {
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
