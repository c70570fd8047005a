//! Why a request failed, in words that hold no address and so no secret.

use std::time::Duration;

use reqwest::{Response, StatusCode};

use super::reply::requested_pause;
use super::tls::certificate_problem;
use crate::error::{Error, ErrorKind};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub(super) type Outcome<T> = Result<T, Failure>;

/// Unlike [`Error`], it can be handed to every reader that waits for the same bytes.
#[derive(Clone, Debug)]
pub(super) struct Failure {
    kind: ErrorKind,
    message: String,
    /// The least pause before another attempt, if one could succeed.
    retry_after: Option<Duration>,
}

impl Failure {
    pub(super) fn lasting(message: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::Io,
            message: message.into(),
            retry_after: None,
        }
    }

    pub(super) fn passing(message: impl Into<String>) -> Self {
        Self {
            retry_after: Some(Duration::ZERO),
            ..Self::lasting(message)
        }
    }

    pub(super) fn silence(timeout: Duration) -> Self {
        let seconds = timeout.as_secs_f64();
        Self {
            kind: ErrorKind::Timeout,
            ..Self::passing(format!("the server was silent for {seconds} s"))
        }
    }

    pub(super) fn slowness(least_rate: u64) -> Self {
        Self {
            kind: ErrorKind::Timeout,
            ..Self::passing(format!(
                "the server sent less than {least_rate} bytes a second"
            ))
        }
    }

    /// Such a body may not begin where its range does.
    pub(super) fn overlong() -> Self {
        Self::lasting("the server sent more bytes than the range that it named")
    }

    /// An unwelcome status. `code` is S3's name for the cause.
    pub(super) fn refusal(reply: &Response, code: Option<&str>) -> Self {
        let status = reply.status();
        let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
        let mut failure = Self::lasting(format!("the server answered {status}{code}"));
        match status {
            StatusCode::NOT_FOUND | StatusCode::GONE => failure.kind = ErrorKind::NotFound,
            StatusCode::NOT_IMPLEMENTED => {}
            _ if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                failure.retry_after = Some(requested_pause(reply).unwrap_or_default());
            }
            _ => {}
        }
        failure
    }

    pub(super) fn with_hint(mut self, hint: &str) -> Self {
        self.message = format!("{}; {hint}", self.message);
        self
    }

    /// How long to wait after this many attempts, or the failure to report if they were the last.
    pub(super) fn pause(mut self, attempts: u32, max_retries: u32) -> Outcome<Duration> {
        match self.retry_after {
            Some(least) if attempts <= max_retries => {
                let backoff = FIRST_PAUSE * 2_u32.pow(attempts.saturating_sub(1).min(10));
                // Requests that failed together should not return together.
                let jittered = backoff.mul_f64(0.5 + fastrand::f64());
                Ok(jittered.max(least).min(LONGEST_PAUSE))
            }
            _ => {
                if attempts > 1 {
                    self.message = format!("{} (after {attempts} attempts)", self.message);
                }
                Err(self)
            }
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let mut cause: &dyn std::error::Error = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        if let Some(problem) = certificate_problem(&error) {
            Self::lasting(problem)
        } else if error.is_builder() {
            Self::lasting(format!("cannot make the request: {cause}"))
        } else if error.is_connect() {
            Self::passing(format!("cannot connect: {cause}"))
        } else {
            Self::passing(format!("the connection failed: {cause}"))
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::new(failure.kind, failure.message)
    }
}
