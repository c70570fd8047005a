//! A URL and its storage options, checked.

use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::s3::{S3Object, S3Options};
use super::values::{bad_option, parse_http_url, parse_seconds};
use crate::error::Result;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_MAX_RETRIES: u32 = 4;

pub(super) struct Address {
    pub(super) place: Place,
    pub(super) headers: HeaderMap,
    /// How long the server may stay silent.
    pub(super) timeout: Duration,
    pub(super) max_retries: u32,
}

pub(super) enum Place {
    Http(Url),
    S3(S3Object),
}

impl Address {
    pub(super) fn parse(url: &str, options: Vec<(String, String)>) -> Result<Self> {
        let mut headers = HeaderMap::new();
        let mut timeout = DEFAULT_TIMEOUT;
        let mut max_retries = DEFAULT_MAX_RETRIES;
        let mut s3_options = S3Options::default();
        for (key, value) in options {
            let key = key.to_ascii_lowercase();
            if let Some(name) = key.strip_prefix("header.") {
                let bad = || bad_option(&key, "a valid HTTP header");
                let name = HeaderName::try_from(name).map_err(|_| bad())?;
                headers.append(name, HeaderValue::try_from(value).map_err(|_| bad())?);
            } else if key == "timeout" {
                timeout = parse_seconds(&value)
                    .ok_or_else(|| bad_option(&key, "a positive number of seconds"))?;
            } else if key == "max_retries" {
                let parsed = value.parse();
                max_retries = parsed.map_err(|_| bad_option(&key, "a whole number"))?;
            } else {
                s3_options.set(&key, &value)?;
            }
        }
        let place = match url.split_once("://") {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("s3") => {
                Place::S3(S3Object::new(rest, s3_options.or_environment()?)?)
            }
            _ => Place::Http(parse_http_url(url, "the URL")?),
        };
        Ok(Self {
            place,
            headers,
            timeout,
            max_retries,
        })
    }
}
