//! What a reply's headers say about its body and about the object.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode};

pub(super) fn header<'a>(reply: &'a Response, name: &str) -> Option<&'a str> {
    reply.headers().get(name)?.to_str().ok()
}

fn date(headers: &HeaderMap, name: &str) -> Option<SystemTime> {
    httpdate::parse_http_date(headers.get(name)?.to_str().ok()?).ok()
}

/// `Retry-After`, in seconds or as a date. A date is on the server's clock.
pub(super) fn requested_pause(reply: &Response) -> Option<Duration> {
    match header(reply, "retry-after")?.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => {
            let now = date(reply.headers(), "date").unwrap_or_else(SystemTime::now);
            date(reply.headers(), "retry-after")?
                .duration_since(now)
                .ok()
        }
    }
}

/// What a body holds of the object.
#[derive(Debug, PartialEq)]
pub(super) enum Extent {
    /// All of it, and its size if that is known.
    Whole(Option<u64>),
    /// This range, of an object of this size.
    Part(Range<u64>, u64),
    /// Nothing, or a part of an unknown place or size.
    Unknown,
}

impl Extent {
    /// Some servers send a part with status 200, so `Content-Range` counts whatever the status.
    pub(super) fn of(reply: &Response) -> Self {
        let names_range = reply.headers().contains_key("content-range");
        let body_len = reply.content_length();
        match (reply.status(), content_range(reply)) {
            (StatusCode::OK, None) if !names_range => Self::Whole(body_len),
            (StatusCode::OK, Some((range, len))) if range == (0..len) || body_len == Some(len) => {
                Self::Whole(Some(len))
            }
            (StatusCode::OK | StatusCode::PARTIAL_CONTENT, Some((range, len))) => {
                Self::Part(range, len)
            }
            _ => Self::Unknown,
        }
    }
}

/// The range that a reply names, and the object's size, if the server knows it.
pub(super) fn content_range(reply: &Response) -> Option<(Range<u64>, u64)> {
    let text = header(reply, "content-range")?.strip_prefix("bytes")?;
    let (range, len) = text.trim_start_matches([' ', '=']).split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let (first, last, len) = (first.parse().ok()?, last.parse().ok()?, len.parse().ok()?);
    (first <= last && last < len).then(|| (first..last + 1, len))
}

/// What tells one content of an object from another.
pub(super) struct Version {
    pub(super) len: u64,
    etag: Option<String>,
    modified: Option<String>,
}

impl Version {
    pub(super) fn of(reply: &Response, len: u64) -> Self {
        let etag = header(reply, "etag").map(|tag| tag.trim_start_matches("W/"));
        Self {
            len,
            etag: etag.map(str::to_owned),
            modified: header(reply, "last-modified").map(str::to_owned),
        }
    }

    pub(super) fn differs_from(&self, other: &Self) -> bool {
        let differ = |a: &Option<String>, b: &Option<String>| Some(a.as_ref()? != b.as_ref()?);
        // Copies on mirrors have one tag but their own dates, so the date is the last resort.
        let stamps = differ(&self.etag, &other.etag).or(differ(&self.modified, &other.modified));
        self.len != other.len || stamps == Some(true)
    }
}

/// The ETag, if it stands for exactly these bytes.
///
/// nginx makes its tags from a date in seconds, so one from the current second may yet be reused.
pub(super) fn strong_etag(headers: &HeaderMap) -> Option<&str> {
    let dates = date(headers, "last-modified").zip(date(headers, "date"));
    let is_fresh = dates.is_some_and(|(modified, now)| modified >= now);
    let tag = headers.get("etag")?.to_str().ok()?;
    (tag.len() > 2 && tag.starts_with('"') && !is_fresh).then_some(tag)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_strong_tag_from_an_earlier_second_counts() {
        let (earlier, now) = (
            "Sun, 06 Nov 1994 08:49:36 GMT",
            "Sun, 06 Nov 1994 08:49:37 GMT",
        );
        for (tag, modified, counts) in [
            ("\"1\"", earlier, true),
            ("\"1\"", now, false),
            ("W/\"1\"", earlier, false),
            ("\"\"", earlier, false),
        ] {
            let mut headers = HeaderMap::new();
            for (name, value) in [("etag", tag), ("last-modified", modified), ("date", now)] {
                headers.insert(name, value.parse().unwrap());
            }
            assert_eq!(strong_etag(&headers).is_some(), counts, "{tag} {modified}");
        }
    }
}
