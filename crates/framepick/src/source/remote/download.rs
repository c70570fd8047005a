//! Fetches one range of one version of an object, through lost connections and busy servers.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use reqwest::{Response, StatusCode};

use super::Object;
use super::cache::Urgency;
use super::failure::{Failure, Outcome};
use super::network::Network;
use super::session::header;

/// An attempt that brought this much is not held against the retries.
const GOOD_PROGRESS: u64 = 256 << 10;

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

    fn differs_from(&self, other: &Self) -> bool {
        let differ = |a: &Option<String>, b: &Option<String>| Some(a.as_ref()? != b.as_ref()?);
        // Copies on mirrors have one tag but their own dates, so the date is the last resort.
        let stamps = differ(&self.etag, &other.etag).or(differ(&self.modified, &other.modified));
        self.len != other.len || stamps == Some(true)
    }
}

/// The range that a 206 reply holds, and the object's size, if the server knows it.
pub(super) fn content_range(reply: &Response) -> Option<(Range<u64>, u64)> {
    let text = header(reply, "content-range")?.strip_prefix("bytes")?;
    let (range, len) = text.trim_start_matches([' ', '=']).split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let (first, last, len) = (first.parse().ok()?, last.parse().ok()?, len.parse().ok()?);
    (first <= last && last < len).then(|| (first..last + 1, len))
}

pub(super) struct Download {
    object: Arc<Object>,
    /// What has not arrived yet.
    pub(super) missing: Range<u64>,
    urgency: Urgency,
    /// A reply to begin with, in place of the first request.
    reply: Option<Response>,
}

impl Download {
    pub(super) fn new(object: &Arc<Object>, range: Range<u64>) -> Self {
        Self {
            object: Arc::clone(object),
            missing: range,
            urgency: Urgency::Now,
            reply: None,
        }
    }

    pub(super) fn with_urgency(self, urgency: Urgency) -> Self {
        Self { urgency, ..self }
    }

    pub(super) fn continuing(self, reply: Response) -> Self {
        let reply = Some(reply);
        Self { reply, ..self }
    }

    /// Hands every byte of the range to `deliver`, once and in order.
    pub(super) async fn run(
        mut self,
        network: &Network,
        mut deliver: impl FnMut(&[u8]),
    ) -> Outcome<()> {
        let _slot = match self.urgency {
            Urgency::Now => None,
            Urgency::Soon => network.background_slots.acquire().await.ok(),
        };
        let mut attempts = 0_u32;
        while !self.missing.is_empty() {
            let start = self.missing.start;
            let outcome = self.attempt(network, &mut deliver).await;
            if self.missing.start - start >= GOOD_PROGRESS {
                attempts = 0;
            }
            if let Err(failure) = outcome {
                attempts = attempts.saturating_add(1);
                let pause = failure.pause(attempts, self.object.session.max_retries())?;
                tokio::time::sleep(pause).await;
            }
        }
        Ok(())
    }

    /// Succeeds also when the server chooses to send only the first part of what is missing.
    async fn attempt(&mut self, network: &Network, deliver: &mut impl FnMut(&[u8])) -> Outcome<()> {
        let session = Arc::clone(&self.object.session);
        let mut reply = match self.reply.take() {
            Some(reply) => reply,
            None => session.get(network, Some(self.missing.clone())).await?,
        };
        let offered = self.check(&reply)?;
        let end = offered.end.min(self.missing.end);
        let mut position = offered.start;
        while position < end {
            let chunk = session.next_chunk(&mut reply).await?;
            let chunk = chunk.ok_or_else(|| Failure::passing("the reply ended early"))?;
            let len = chunk.len() as u64;
            self.object.uncounted_bytes.fetch_add(len, Relaxed);
            if len > offered.end - position {
                return Err(Failure::overlong());
            }
            let within_chunk = |offset: u64| offset.saturating_sub(position).min(len) as usize;
            let wanted = &chunk[within_chunk(self.missing.start)..within_chunk(end)];
            deliver(wanted);
            self.missing.start += wanted.len() as u64;
            position += len;
        }
        Ok(())
    }

    /// The range that the reply holds, provided that it is of use.
    fn check(&self, reply: &Response) -> Outcome<Range<u64>> {
        let known = &self.object.version;
        let changed = || Failure::lasting("the object has changed since it was opened");
        let wrong = || Failure::lasting("the server sent another range than the one asked for");
        let (offered, len) = match reply.status() {
            StatusCode::PARTIAL_CONTENT => content_range(reply).ok_or_else(wrong)?,
            // Caches answer so while they fill.
            StatusCode::OK => (0..known.len, reply.content_length().unwrap_or(known.len)),
            _ => return Err(changed()),
        };
        if known.differs_from(&Version::of(reply, len)) {
            Err(changed())
        } else if offered.contains(&self.missing.start) {
            Ok(offered)
        } else {
            Err(wrong())
        }
    }
}
