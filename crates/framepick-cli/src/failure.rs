//! Why a command stopped early, and the exit status that goes with it.

use std::fmt::Display;
use std::path::Path;

use framepick::ErrorKind;

use crate::console;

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

    /// Prints the message and returns the exit status.
    pub(crate) fn report(&self) -> u8 {
        let (message, status) = match self {
            Self::Usage(message) => (message, 2),
            Self::Failed(message) => (message, 1),
            Self::Stopped => return 0,
        };
        console::complain("error", message);
        status
    }
}

impl From<framepick::Error> for Failure {
    fn from(error: framepick::Error) -> Self {
        match error.kind() {
            ErrorKind::InvalidArgument => Self::Usage(error.to_string()),
            ErrorKind::Cancelled => Self::Stopped,
            _ => Self::Failed(error.to_string()),
        }
    }
}
