//! The values of URLs and storage options, checked without showing them.

use std::time::Duration;

use reqwest::Url;

use crate::error::{Error, Result};

pub(super) fn parse_http_url(url: &str, what: &str) -> Result<Url> {
    match Url::parse(url) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) => Err(Error::invalid(format!("{what} has an unsupported scheme"))),
        Err(cause) => Err(Error::invalid(format!("{what} is not valid: {cause}"))),
    }
}

/// The value is left out, since it may be a secret.
pub(super) fn bad_option(key: &str, expected: &str) -> Error {
    Error::invalid(format!("the storage option {key:?} must be {expected}"))
}

pub(super) fn parse_seconds(text: &str) -> Option<Duration> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok()?;
    let duration = Duration::try_from_secs_f64(seconds).ok()?;
    (!duration.is_zero()).then_some(duration)
}
