//! Gives up a server that is silent, or that sends just enough never to be.

use std::time::{Duration, Instant};

use bytes::Bytes;
use reqwest::Response;
use tokio::time::timeout;

use super::failure::{Failure, Outcome};

/// Many requests may share a slow link, and each of them still gets more than this.
const LEAST_BYTES_A_SECOND: u64 = 512;

/// The time that was spent waiting for a server since it last kept up, and what it sent meanwhile.
pub(super) struct Pace {
    timeout: Duration,
    waited: Duration,
    received: u64,
}

impl Pace {
    pub(super) fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            waited: Duration::ZERO,
            received: 0,
        }
    }

    /// Counts the time that `work` takes as waiting.
    pub(super) async fn timing<T>(&mut self, work: impl Future<Output = T>) -> T {
        let started = Instant::now();
        let outcome = work.await;
        // One slow step is for the limit on silence to judge.
        self.waited += started.elapsed().min(self.timeout / 2);
        outcome
    }

    pub(super) async fn next_chunk(&mut self, reply: &mut Response) -> Outcome<Option<Bytes>> {
        if self.waited > self.timeout {
            return Err(Failure::slowness(LEAST_BYTES_A_SECOND));
        }
        let chunk = self.timing(in_time(self.timeout, reply.chunk())).await??;
        self.received += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        if self.received as f64 >= LEAST_BYTES_A_SECOND as f64 * self.timeout.as_secs_f64() {
            *self = Self::new(self.timeout);
        }
        Ok(chunk)
    }
}

pub(super) async fn in_time<T>(limit: Duration, work: impl Future<Output = T>) -> Outcome<T> {
    let outcome = timeout(limit, work).await;
    outcome.map_err(|_| Failure::silence(limit))
}
