//! Fetches one range of one version of an object, through lost connections and busy servers.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use reqwest::{Response, StatusCode};

use super::cache::Urgency;
use super::failure::{Failure, Outcome};
use super::network::Network;
use super::pace::Pace;
use super::reply::{Extent, Version};
use super::session::Session;

/// An attempt that brought this much is not held against the retries.
const GOOD_PROGRESS: u64 = 256 << 10;

/// What the downloads of one object share.
pub(super) struct Object {
    pub(super) session: Arc<Session>,
    pub(super) version: Version,
    /// The bytes that are the source. Downloads count from its start.
    pub(super) part: Range<u64>,
    /// Downloads may outlive the call that began them, so the next read counts what they received.
    pub(super) uncounted_bytes: AtomicU64,
}

pub(super) struct Download {
    object: Arc<Object>,
    /// What has not arrived yet, counted from the start of the whole object.
    missing: Range<u64>,
    /// Spans requests, since a server may also drip by sending a few bytes for each.
    pace: Pace,
    urgency: Urgency,
    /// A reply to begin with, in place of the first request.
    reply: Option<Response>,
}

impl Download {
    pub(super) fn new(object: &Arc<Object>, range: Range<u64>) -> Self {
        Self {
            object: Arc::clone(object),
            missing: object.part.start + range.start..object.part.start + range.end,
            pace: object.session.pace(),
            urgency: Urgency::Now,
            reply: None,
        }
    }

    /// What has not arrived yet.
    pub(super) fn missing(&self) -> Range<u64> {
        self.missing.start - self.object.part.start..self.missing.end - self.object.part.start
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
                self.pace = self.object.session.pace();
            }
        }
        Ok(())
    }

    /// Succeeds also when the server chooses to send only the first part of what is missing.
    async fn attempt(&mut self, network: &Network, deliver: &mut impl FnMut(&[u8])) -> Outcome<()> {
        let session = Arc::clone(&self.object.session);
        let mut reply = match self.reply.take() {
            Some(reply) => reply,
            None => {
                let request = session.get(network, Some(self.missing.clone()));
                self.pace.timing(request).await?
            }
        };
        let offered = self.check(&reply)?;
        let end = offered.end.min(self.missing.end);
        let mut position = offered.start;
        while position < end {
            let chunk = self.pace.next_chunk(&mut reply).await?;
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
        let (offered, len) = match Extent::of(reply) {
            Extent::Part(range, len) => (range, len),
            // Caches answer so while they fill.
            Extent::Whole(len) => (0..known.len, len.unwrap_or(known.len)),
            _ if reply.status() == StatusCode::RANGE_NOT_SATISFIABLE => return Err(changed()),
            Extent::Unknown => return Err(wrong()),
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
