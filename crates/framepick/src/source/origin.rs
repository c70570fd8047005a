//! `Source`: where a video's bytes come from, before anything is read.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bytes::Bytes;
#[cfg(feature = "remote")]
use super::remote;
use super::{file, location, memory, part, reader, redact, spool};
use crate::control::Control;
use crate::error::Result;

/// Takes the most bytes that may be spooled, and the part that is wanted, if not all.
type Opener = Box<dyn FnOnce(u64, Option<Range<u64>>, &Control) -> Result<Arc<dyn Bytes>> + Send>;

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
    pub(super) fn new(
        name: impl Into<String>,
        opener: impl FnOnce(u64, &Control) -> Result<Arc<dyn Bytes>> + Send + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            opener: Box::new(|limit, wanted, control| {
                let whole = opener(limit, control)?;
                Ok(match wanted {
                    Some(range) => part::of(whole, range),
                    None => whole,
                })
            }),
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
    /// [`Error::io_error`](crate::Error::io_error). A forked child shares the position of any file
    /// behind it, so a program that forks should use [`Source::file`].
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
    /// | `timeout` | seconds that the server may stay silent, or send under 512 bytes a second; 30 by default |
    /// | `max_retries` | further attempts after a lost connection or a 408, 429 or 5xx reply; 4 by default |
    /// | `header.NAME` | a header for each request, never sent on to another server |
    /// | `endpoint`, `region`, `virtual_hosted_style_request` | where the S3 service is |
    /// | `access_key_id`, `secret_access_key`, `session_token` | S3 credentials |
    /// | `web_identity_token_file`, `role_arn` | an S3 role to assume; both are needed |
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
        Self {
            name: redact::without_secrets(&url),
            opener: Box::new(move |limit, wanted, control| {
                remote::open(&url, storage_options, limit, wanted, control)
            }),
        }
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

    /// The `size` bytes from `offset`, which hold a whole video. They are read in place.
    ///
    /// ```
    /// let video = framepick::Source::path("packed.bin").part(4096, 1_000_000);
    /// assert_eq!(video.name(), "packed.bin");
    /// ```
    #[must_use]
    pub fn part(self, offset: u64, size: u64) -> Self {
        Self::new(self.name(), move |limit, control| {
            let bytes = self.open_part(offset..offset.saturating_add(size), limit, control)?;
            match bytes.len() == size {
                true => Ok(bytes),
                false => Err(part::beyond_end()),
            }
        })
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
        (self.opener)(max_spool_bytes, None, control).map_err(|error| error.about(&self.name))
    }

    /// As much of `range` as there is. Of a remote object, nothing else is fetched.
    pub(super) fn open_part(
        self,
        range: Range<u64>,
        max_spool_bytes: u64,
        control: &Control,
    ) -> Result<Arc<dyn Bytes>> {
        (self.opener)(max_spool_bytes, Some(range), control)
    }
}

/// Text is a path too, never a URL; [`Source::locate`] takes either.
impl<P: Into<PathBuf>> From<P> for Source {
    fn from(path: P) -> Self {
        Self::path(path)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name).finish()
    }
}
