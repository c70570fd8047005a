//! Bytes at an offset, from files, memory, readers, streams and servers.

mod file;
mod location;
mod memory;
mod pictures;
mod reader;
mod redact;
#[cfg(feature = "remote")]
pub(crate) mod remote;
mod spool;
#[cfg(test)]
mod tests;
mod witness;

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::control::Control;
use crate::error::Result;

/// An opened source. Shared by threads, and still usable in a forked child.
pub(crate) trait Bytes: Send + Sync {
    /// The size when it was opened.
    fn len(&self) -> u64;

    /// Fills all of `into`, which lies within `len()`, and counts what it fetched on `control`.
    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()>;

    /// Whether each read costs a round trip, so that few large reads beat many small ones.
    fn is_remote(&self) -> bool {
        false
    }

    /// The same source at its present size, if that is larger.
    fn grown(&self) -> Result<Option<Arc<dyn Bytes>>> {
        let message = "only a local file can be refreshed, given by its path or opened plainly";
        Err(crate::Error::invalid(message))
    }

    /// Announces ranges in the order in which they will be read, until the guard is dropped.
    fn prefetch(&self, _ranges: Vec<Range<u64>>, _control: &Control) -> Option<Box<dyn Send>> {
        None
    }
}

/// Takes the most bytes that may be spooled.
type Opener = Box<dyn FnOnce(u64, &Control) -> Result<Arc<dyn Bytes>> + Send>;

/// Where a video's bytes come from. Nothing is read until the video is opened.
///
/// ```
/// use framepick::Source;
///
/// assert_eq!(Source::path("talk.mp4").name(), "talk.mp4");
/// assert_eq!(Source::bytes(vec![0; 16]).named("upload").name(), "upload");
/// ```
pub struct Source {
    name: String,
    opener: Opener,
}

impl Source {
    fn new(
        name: impl Into<String>,
        opener: impl FnOnce(u64, &Control) -> Result<Arc<dyn Bytes>> + Send + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            opener: Box::new(opener),
        }
    }

    /// A file. A pipe or a device is first copied to a temporary file.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self::new(path.display().to_string(), move |limit, control| {
            file::open(&path, limit, control)
        })
    }

    /// An open file, read from its start. Its position stays, except on Windows.
    ///
    /// A pipe or a device is first copied to a temporary file.
    pub fn file(file: File) -> Self {
        Self::new("<file>", |limit, control| file::adopt(file, limit, control))
    }

    /// A whole video in memory. It is not copied.
    pub fn bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self::new("<bytes>", |_, _| Ok(Arc::new(memory::Memory(bytes))))
    }

    /// A reader whose video starts at position 0.
    ///
    /// It is called from any thread, one at a time. Its errors come back from
    /// [`Error::io_error`](crate::Error::io_error).
    pub fn reader(reader: impl Read + Seek + Send + 'static) -> Self {
        Self::new("<reader>", |limit, control| {
            reader::open(reader, limit, control)
        })
    }

    /// A reader that cannot seek. Opening copies the rest of it to a temporary file.
    ///
    /// Cancellation and the time limit are checked between reads. A reader that may stall
    /// should fail with `WouldBlock` or `Interrupted` meanwhile; it is then asked again.
    pub fn stream(stream: impl Read + Send + 'static) -> Self {
        Self::new("<stream>", |limit, control| {
            spool::copy(stream, limit, control)
        })
    }

    /// An `http://`, `https://` or `s3://` address, read in ranges, or a `file://` URL.
    ///
    /// A server that has no ranges is copied to a temporary file. The source's name and its
    /// errors leave out the address's user, password and query.
    ///
    /// | option | meaning |
    /// | --- | --- |
    /// | `timeout` | seconds that the server may stay silent; 30 by default |
    /// | `max_retries` | further attempts after a lost connection or a 408, 429 or 5xx reply; 4 by default |
    /// | `header.NAME` | a header for each request, never sent on to another server |
    /// | `endpoint`, `region`, `virtual_hosted_style_request` | where the S3 service is |
    /// | `access_key_id`, `secret_access_key`, `session_token` | S3 credentials |
    /// | `web_identity_token_file`, `role_arn` | an S3 role to assume |
    /// | `instance_credentials` | `true` to ask the cloud's metadata service for credentials |
    /// | `skip_signature`, `request_payer` | `true` to ignore credentials; `true` to pay for requests |
    ///
    /// S3 options default to the usual `AWS_*` variables. Without credentials, requests are unsigned.
    ///
    /// ```
    /// let source = framepick::Source::url("https://me:pw@example.com/a.mp4?sig=1", Vec::new());
    /// assert_eq!(source.name(), "https://example.com/a.mp4");
    /// ```
    #[cfg(feature = "remote")]
    pub fn url(url: &str, storage_options: Vec<(String, String)>) -> Self {
        if let Some(source) = Self::local_url(url) {
            return source;
        }
        let url = url.to_owned();
        Self::new(redact::without_secrets(&url), move |limit, control| {
            remote::open(&url, storage_options, limit, control)
        })
    }

    /// `None` for a remote URL, and for text that is no URL.
    fn local_url(url: &str) -> Option<Self> {
        let (scheme, rest) = location::split_url(url)?;
        (!location::is_remote(&scheme)).then(|| match location::local_path(&scheme, rest) {
            Ok(path) => Self::path(path),
            Err(error) => Self::new(redact::without_secrets(url), |_, _| Err(error)),
        })
    }

    /// A URL if `location` begins with a scheme and `://`, and otherwise a path.
    pub fn locate(location: &OsStr) -> Self {
        let is_url = |text: &&str| {
            location::split_url(text).is_some_and(|(scheme, _)| {
                location::is_remote(&scheme) || !Path::new(text).exists()
            })
        };
        match location.to_str().filter(is_url) {
            None => Self::path(location),
            #[cfg(feature = "remote")]
            Some(url) => Self::url(url, Vec::new()),
            #[cfg(not(feature = "remote"))]
            Some(url) => Self::local_url(url).unwrap_or_else(|| {
                let message = "URLs need a build of framepick with the feature \"remote\"";
                Self::new(redact::without_secrets(url), move |_, _| {
                    Err(crate::Error::invalid(message))
                })
            }),
        }
    }

    /// Sets how errors name the source.
    #[must_use]
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// How errors name the source.
    pub fn name(&self) -> String {
        self.name.clone()
    }

    pub(crate) fn open(self, max_spool_bytes: u64, control: &Control) -> Result<Arc<dyn Bytes>> {
        (self.opener)(max_spool_bytes, control).map_err(|error| error.about(&self.name))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name).finish()
    }
}

/// The source ended before the size that it had when it was opened.
fn shrank() -> crate::Error {
    let message = "it has become shorter since it was opened";
    crate::Error::new(crate::ErrorKind::Io, message)
}
