//! Tells URLs from paths, and `file://` URLs from those that need a server.

use std::path::PathBuf;

use framepick_platform::path_in_url;
use percent_encoding::percent_decode_str;

use crate::error::{Error, Result};

/// The scheme in lower case, and what follows `://`.
pub(super) fn split_url(text: &str) -> Option<(String, &str)> {
    let (scheme, rest) = text.split_once("://")?;
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    is_scheme.then(|| (scheme.to_ascii_lowercase(), rest))
}

pub(super) fn is_remote(scheme: &str) -> bool {
    matches!(scheme, "http" | "https" | "s3")
}

/// The file that a URL names which is not remote.
pub(super) fn local_path(scheme: &str, rest: &str) -> Result<PathBuf> {
    if scheme != "file" {
        return Err(Error::invalid(format!(
            "the URL scheme {scheme:?} is not supported; use http, https, s3 or file, \
             or pass an open file"
        )));
    }
    let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    if !host.is_empty() && !host.eq_ignore_ascii_case("localhost") {
        let message = "a file URL must name no other host: write file:///path/to/video";
        return Err(Error::invalid(message));
    }
    let escaped = path.split(['?', '#']).next().unwrap_or(path);
    let decoded = path_in_url(percent_decode_str(escaped).collect());
    // People also paste a path after "file://" as it is.
    let pasted = path_in_url(path.into());
    let is_pasted = !decoded.exists() && pasted.exists();
    Ok(if is_pasted { pasted } else { decoded })
}
