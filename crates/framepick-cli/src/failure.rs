//! Why a command stopped early, and the exit status that goes with it.

use std::fmt::Display;
use std::path::Path;

use framepick::ErrorKind;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(crate) enum Failure {
    /// The arguments make no sense.
    Usage(String),
    /// The work could not be done.
    Failed(String),
    /// The reader of the results has gone, or a signal came. There is nothing to say.
    Stopped,
}

impl Failure {
    pub(crate) fn at(path: &Path, cause: impl Display) -> Self {
        Self::Failed(format!("{}: {cause}", path.display()))
    }
}

impl From<framepick::Error> for Failure {
    fn from(error: framepick::Error) -> Self {
        match error.kind() {
            ErrorKind::InvalidArgument if error.to_string().contains("frame_rate") => {
                Self::Usage(format!("{error} (the command's option is --frame-rate)"))
            }
            ErrorKind::InvalidArgument => Self::Usage(error.to_string()),
            ErrorKind::Cancelled => Self::Stopped,
            _ => Self::Failed(error.to_string()),
        }
    }
}
