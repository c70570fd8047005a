//! Files, and the pipes and devices that a path may also name.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use framepick_platform as platform;

use super::bytes::Bytes;
use super::regular_file::RegularFile;
use super::{pictures, spool};
use crate::control::{Control, POLL_INTERVAL};
use crate::error::Result;

pub(super) fn open(path: &Path, max_spool_bytes: u64, control: &Control) -> Result<Arc<dyn Bytes>> {
    let file = platform::open(path).and_then(|file| platform::is_regular(&file).map(|_| file));
    let file = file.map_err(|error| pictures::explain(path, error))?;
    adopt(file, max_spool_bytes, control)
}

pub(super) fn adopt(file: File, max_spool_bytes: u64, control: &Control) -> Result<Arc<dyn Bytes>> {
    if platform::is_regular(&file)? {
        return Ok(Arc::new(RegularFile::open(file)?));
    }
    // A silent writer must not hold a call.
    let pipe = platform::impatient(file, POLL_INTERVAL)?;
    spool::copy(pipe, max_spool_bytes, control)
}
