//! The one error type.

use std::{fmt, io};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that treat failures differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file or object does not exist.
    NotFound,
    /// Reading or writing failed.
    Io,
    /// Not a video, no video stream, no decoder for it, or a damaged saved index.
    Format,
    /// A wanted frame has no picture.
    DamagedFrame,
    /// One of the limits was exceeded.
    Limit,
    /// The index belongs to other content.
    StaleIndex,
    /// A frame number or a time lies outside the video.
    OutOfRange,
    /// An argument makes no sense.
    InvalidArgument,
    /// The call ran past its time limit.
    Timeout,
    /// The [`Observer`](crate::Observer) asked to stop.
    Cancelled,
}

/// A failure, with the name of its source and its cause.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    subject: Option<String>,
    io: Option<io::Error>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            subject: None,
            io: None,
        }
    }

    pub(crate) fn format(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Format, message)
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// Names the video or file that the error is about, unless one is named already.
    pub(crate) fn about(mut self, subject: &str) -> Self {
        self.subject.get_or_insert_with(|| subject.to_owned());
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The name of the video or file that the error is about.
    pub fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }

    /// The I/O error behind this one, as the system or the caller's own reader returned it.
    pub fn io_error(&self) -> Option<&io::Error> {
        self.io.as_ref()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let kind = match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            io::ErrorKind::TimedOut => ErrorKind::Timeout,
            _ => ErrorKind::Io,
        };
        Self {
            kind,
            message: error.to_string(),
            subject: None,
            io: Some(error),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.subject {
            Some(subject) => write!(f, "{subject}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<framepick_ffmpeg::Error> for Error {
    fn from(error: framepick_ffmpeg::Error) -> Self {
        let kind = if error.is_out_of_memory() {
            ErrorKind::Limit
        } else {
            ErrorKind::Format
        };
        Self::new(kind, error.to_string())
    }
}
