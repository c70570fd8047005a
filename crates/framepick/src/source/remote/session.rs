//! One GET, followed to where the object really is.

use std::ops::Range;
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use reqwest::header::{ACCEPT_ENCODING, CONTENT_ENCODING, HeaderMap, HeaderValue, LOCATION, RANGE};
use reqwest::{Response, StatusCode, Url};

use super::address::{Address, Place};
use super::cookies::Cookies;
use super::failure::{Failure, LONGEST_PAUSE, Outcome};
use super::network::Network;
use super::pace::{Pace, in_time};
use super::reply::{Extent, header, requested_pause};
use super::s3::{self, S3Object};

const MAX_REDIRECTS: usize = 10;
/// Stores also keep labels such as `aws-chunked` or `utf-8` there, which change no byte.
const COMPRESSIONS: [&str; 7] = [
    "gzip",
    "x-gzip",
    "deflate",
    "br",
    "zstd",
    "compress",
    "x-compress",
];

pub(super) struct Session {
    address: Address,
    /// Where redirects last led, or the region that S3 named: either saves a round trip a request.
    redirected_to: ArcSwapOption<Url>,
    bucket_region: ArcSwapOption<String>,
    cookies: Cookies,
}

impl Session {
    pub(super) fn new(address: Address) -> Self {
        Self {
            address,
            redirected_to: ArcSwapOption::empty(),
            bucket_region: ArcSwapOption::empty(),
            cookies: Cookies::default(),
        }
    }

    pub(super) fn max_retries(&self) -> u32 {
        self.address.max_retries
    }

    /// Gives a reply whose status is 200, 206 or 416.
    pub(super) async fn get(
        &self,
        network: &Network,
        range: Option<Range<u64>>,
    ) -> Outcome<Response> {
        let mut headers = HeaderMap::new();
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let range = range.map(|range| format!("bytes={}-{}", range.start, range.end - 1));
        if let Some(Ok(range)) = range.map(HeaderValue::try_from) {
            headers.insert(RANGE, range);
        }
        let mut reply = match &self.address.place {
            Place::Http(url) => self.get_http(network, url, &headers).await?,
            Place::S3(object) => self.get_s3(network, object, &headers).await?,
        };
        if is_answer(&reply) {
            return check_body(&reply).map(|()| reply);
        }
        let document = self.pace().next_chunk(&mut reply).await.ok().flatten();
        let failure = Failure::refusal(&reply, document.as_deref().and_then(s3::error_code));
        Err(match &self.address.place {
            Place::S3(object) if reply.status() == StatusCode::FORBIDDEN && !object.is_signed() => {
                failure.with_hint("the request was unsigned, so credentials may be missing")
            }
            _ => failure,
        })
    }

    pub(super) fn pace(&self) -> Pace {
        Pace::new(self.address.timeout)
    }

    async fn get_http(
        &self,
        network: &Network,
        url: &Url,
        headers: &HeaderMap,
    ) -> Outcome<Response> {
        if let Some(target) = self.redirected_to.load_full() {
            // The targets of redirects are often signed for a few minutes only.
            match self.follow(network, url, &target, headers).await {
                Ok(reply) if is_answer(&reply) => return Ok(reply),
                // Going by way of the first server at once would end here again, too early.
                Ok(reply) if asks_to_wait(&reply) => {
                    self.redirected_to.store(None);
                    return Ok(reply);
                }
                _ => self.redirected_to.store(None),
            }
        }
        self.follow(network, url, url, headers).await
    }

    async fn follow(
        &self,
        network: &Network,
        origin: &Url,
        first: &Url,
        headers: &HeaderMap,
    ) -> Outcome<Response> {
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut headers = headers.clone();
            if url.origin() == origin.origin() {
                headers.extend(self.address.headers.clone());
                if url.username().is_empty() {
                    // An absolute redirect to the same server drops these. HTTP URLs accept them.
                    let _ = url.set_username(origin.username());
                    let _ = url.set_password(origin.password());
                }
            }
            self.cookies.add_to(&mut headers, &url);
            let reply = self.send(network, &url, headers).await?;
            self.cookies.take_from(&reply);
            match redirect_target(&reply, &url)? {
                Some(target) => {
                    wait_as_asked(&reply).await;
                    url = target;
                }
                None => {
                    if url != *first && is_answer(&reply) {
                        self.redirected_to.store(Some(Arc::new(url)));
                    }
                    return Ok(reply);
                }
            }
        }
        Err(Failure::lasting("the server redirects without end"))
    }

    async fn get_s3(
        &self,
        network: &Network,
        object: &S3Object,
        headers: &HeaderMap,
    ) -> Outcome<Response> {
        let known = self.bucket_region.load_full();
        let region = known.as_deref().map_or(object.region(), String::as_str);
        let reply = self.get_in(region, network, object, headers).await?;
        match header(&reply, "x-amz-bucket-region") {
            Some(actual) if actual != region && !is_answer(&reply) => {
                let reply = self.get_in(actual, network, object, headers).await?;
                if is_answer(&reply) {
                    self.bucket_region.store(Some(Arc::new(actual.to_owned())));
                }
                Ok(reply)
            }
            _ => Ok(reply),
        }
    }

    async fn get_in(
        &self,
        region: &str,
        network: &Network,
        object: &S3Object,
        headers: &HeaderMap,
    ) -> Outcome<Response> {
        let url = object.url(region);
        let url = url.map_err(|_| Failure::lasting("the server named an invalid region"))?;
        let signing = object.sign(&url, region, self.address.headers.clone());
        let mut signed = in_time(self.address.timeout, signing).await??;
        signed.extend(headers.clone());
        let reply = self.send(network, &url, signed).await?;
        match redirect_target(&reply, &url)? {
            // A gateway that hands out signed URLs. A bucket elsewhere needs a new signature instead.
            Some(target) if header(&reply, "x-amz-bucket-region").is_none() => {
                self.cookies.take_from(&reply);
                wait_as_asked(&reply).await;
                self.follow(network, &url, &target, headers).await
            }
            _ => Ok(reply),
        }
    }

    async fn send(&self, network: &Network, url: &Url, headers: HeaderMap) -> Outcome<Response> {
        let request = network.client(url)?.get(url.clone()).headers(headers);
        Ok(in_time(self.address.timeout, request.send()).await??)
    }
}

fn is_answer(reply: &Response) -> bool {
    matches!(reply.status().as_u16(), 200 | 206 | 416)
}

fn asks_to_wait(reply: &Response) -> bool {
    let status = reply.status();
    status == StatusCode::TOO_MANY_REQUESTS
        || status.is_server_error() && requested_pause(reply).is_some()
}

/// A redirect may say how long to wait before it is followed.
async fn wait_as_asked(redirect: &Response) {
    if let Some(pause) = requested_pause(redirect) {
        tokio::time::sleep(pause.min(LONGEST_PAUSE)).await;
    }
}

/// Fails for a body that is not the object's bytes, as its headers place them.
fn check_body(reply: &Response) -> Outcome<()> {
    let labels = reply.headers().get_all(CONTENT_ENCODING).iter();
    let mut codings = labels
        .filter_map(|label| label.to_str().ok())
        .flat_map(|label| label.split(','));
    let compression = |coding: &str| {
        COMPRESSIONS
            .into_iter()
            .find(|known| coding.trim().eq_ignore_ascii_case(known))
    };
    if let Some(coding) = codings.find_map(compression) {
        return Err(Failure::lasting(format!(
            "the server sends it compressed (Content-Encoding: {coding}), which cannot be read in \
             parts; store it plain, or download it first"
        )));
    }
    match (Extent::of(reply), reply.content_length()) {
        (Extent::Part(range, _), Some(len)) if len > range.end - range.start => {
            Err(Failure::overlong())
        }
        _ => Ok(()),
    }
}

fn redirect_target(reply: &Response, from: &Url) -> Outcome<Option<Url>> {
    let location = reply.headers().get(LOCATION);
    let Some(location) = location.filter(|_| reply.status().is_redirection()) else {
        return Ok(None);
    };
    match from.join(&String::from_utf8_lossy(location.as_bytes())) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(url)),
        _ => Err(Failure::lasting(
            "the server redirects to an invalid address",
        )),
    }
}
