//! Where an S3 object is, and how requests for it are signed.

use object_store::aws::{AmazonS3ConfigKey as Key, AwsAuthorizer};
use object_store::client::{HttpRequest, HttpRequestBody};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use reqwest::header::HeaderMap;

use super::credentials::credential;
use super::options::{ENDPOINTS, REGIONS, S3Options};
use crate::error::{Error, Result};
use crate::source::remote::failure::{Failure, Outcome};
use crate::source::remote::values::{bad_option, parse_http_url};

const DEFAULT_REGION: &str = "us-east-1";

/// Signatures cover the path in exactly this encoding.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'/');

pub(crate) struct S3Object {
    bucket: String,
    escaped_key: String,
    options: S3Options,
}

impl S3Object {
    /// `location` is `bucket/key`. As in AWS's own tools, the key is taken literally.
    pub(crate) fn new(location: &str, options: S3Options) -> Result<Self> {
        let (bucket, key) = location.split_once('/').unwrap_or((location, ""));
        if !is_plain_name(bucket) || key.is_empty() {
            let message = "expected s3://BUCKET/KEY, with any credentials in the storage options";
            return Err(Error::invalid(message));
        }
        // A URL would fold these away, and so name another object.
        if key.split('/').any(|part| matches!(part, "." | "..")) {
            return Err(Error::invalid("a key cannot have . or .. as a part"));
        }
        options.check_identity()?;
        let object = Self {
            bucket: bucket.to_owned(),
            escaped_key: utf8_percent_encode(key, ESCAPED).to_string(),
            options,
        };
        object.url(object.region())?;
        Ok(object)
    }

    pub(crate) fn region(&self) -> &str {
        self.options.first_of(&REGIONS).unwrap_or(DEFAULT_REGION)
    }

    pub(crate) fn is_signed(&self) -> bool {
        self.options.signs()
    }

    pub(crate) fn url(&self, region: &str) -> Result<Url> {
        if !is_plain_name(region) {
            return Err(bad_option("region", "a name such as us-east-1"));
        }
        let bucket = &self.bucket;
        let endpoint = self.options.first_of(&ENDPOINTS);
        let endpoint = endpoint.map(|endpoint| endpoint.trim_end_matches('/'));
        let base = match (endpoint, self.options.flag(Key::VirtualHostedStyleRequest)) {
            (Some(endpoint), true) => endpoint.to_owned(),
            (Some(endpoint), false) => format!("{endpoint}/{bucket}"),
            (None, true) => format!("https://{bucket}.s3.{region}.amazonaws.com"),
            (None, false) => format!("https://s3.{region}.amazonaws.com/{bucket}"),
        };
        parse_http_url(&format!("{base}/{}", self.escaped_key), "the S3 endpoint")
    }

    /// Adds the signature, and the headers that it covers, if there are credentials.
    pub(crate) async fn sign(
        &self,
        url: &Url,
        region: &str,
        headers: HeaderMap,
    ) -> Outcome<HeaderMap> {
        if !self.is_signed() {
            return Ok(headers);
        }
        let credential = credential(&self.options).await?;
        let unsignable = || Failure::lasting("cannot sign the request");
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        *request.uri_mut() = url.as_str().parse().map_err(|_| unsignable())?;
        *request.headers_mut() = headers;
        AwsAuthorizer::new(&credential, "s3", region)
            .with_request_payer(self.options.flag(Key::RequestPayer))
            .try_authorize(&mut request, None)
            .map_err(|_| unsignable())?;
        Ok(request.into_parts().0.headers)
    }
}

fn is_plain_name(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(is_plain)
}

/// The `<Code>` of an S3 error document. The rest of it may repeat the request's secrets.
pub(crate) fn error_code(document: &[u8]) -> Option<&str> {
    let text = document.utf8_chunks().next()?.valid();
    let (code, _) = text.split_once("<Code>")?.1.split_once("</Code>")?;
    (code.len() <= 64 && is_plain_name(code)).then_some(code)
}
