//! A remote object, or a part of one, as an open source.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use reqwest::Url;

use super::address::Address;
use super::cache::{self, Cache, PlanId};
use super::download::{Download, Object};
use super::network::Network;
use super::opening::{self, Opened};
use super::reply::{Version, strong_etag};
use super::segment::Segment;
use super::session::Session;
use crate::control::{Control, lock};
use crate::error::Result;
use crate::fork::PerProcess;
use crate::source::bytes::{Bytes, Identity, shrank};
use crate::source::part;

/// Opens as much of `wanted` as there is, or else the whole object.
pub(crate) fn open(
    url: &str,
    storage_options: Vec<(String, String)>,
    max_spool_bytes: u64,
    wanted: Option<Range<u64>>,
    control: &Control,
) -> Result<Arc<dyn Bytes>> {
    let session = Arc::new(Session::new(Address::parse(url, storage_options)?));
    let opened = opening::open(&session, wanted.as_ref(), max_spool_bytes, control)?;
    let (len, head, reply) = match (opened, &wanted) {
        (Opened::Spooled(whole), Some(wanted)) => return Ok(part::of(whole, wanted.clone())),
        (Opened::Spooled(whole), None) => return Ok(whole),
        (Opened::Ranged { len, head, reply }, _) => (len, head, reply),
    };
    let part = part::clamp(wanted.unwrap_or(0..len), len);
    let remote = Remote {
        identity: strong_etag(reply.headers())
            .map(|tag| identity(url, reply.url(), tag, len, &part)),
        object: Arc::new(Object {
            session,
            version: Version::of(&reply, len),
            part,
            uncounted_bytes: AtomicU64::new(0),
        }),
        cache: Arc::new(PerProcess::new()),
    };
    let head = Download::new(&remote.object, 0..head.min(remote.len())).continuing(*reply);
    lock(&remote.cache.get()).insert_head(Segment::start(&Network::get()?, head));
    Ok(Arc::new(remote))
}

/// A tag counts only for the address that gave it, which redirects and S3's endpoint decide.
fn identity(url: &str, target: &Url, etag: &str, len: u64, part: &Range<u64>) -> Identity {
    // Without the query, since a redirect signs its target anew each time.
    let server = target.origin().ascii_serialization();
    let [url, server, path, etag] = [url, &server, target.path(), etag].map(str::as_bytes);
    let numbers = [len, part.start, part.end].map(u64::to_le_bytes);
    Identity::new("url", &[url, server, path, etag, numbers.as_flattened()])
}

#[derive(Clone)]
struct Remote {
    object: Arc<Object>,
    identity: Option<Identity>,
    cache: Arc<PerProcess<Mutex<Cache<Arc<Segment>>>>>,
}

impl Remote {
    /// Lends out this process's cache, with the means to start downloads.
    fn with_cache<T>(
        &self,
        action: impl FnOnce(&mut Cache<Arc<Segment>>, &mut cache::Fetch<Arc<Segment>>) -> T,
    ) -> Result<T> {
        let network = Network::get()?;
        let object = Arc::clone(&self.object);
        let mut fetch = move |range, urgency| {
            Segment::start(
                &network,
                Download::new(&object, range).with_urgency(urgency),
            )
        };
        Ok(action(&mut lock(&self.cache.get()), &mut fetch))
    }

    fn copy(&self, mut offset: u64, mut into: &mut [u8], control: &Control) -> Result<()> {
        let len = self.len();
        let end = offset.checked_add(into.len() as u64);
        let end = end.filter(|&end| end <= len).ok_or_else(shrank)?;
        while offset < end {
            let segment = self.with_cache(|cache, fetch| cache.find(offset..end, len, fetch))?;
            let copied = segment.copy(offset, into, control)?;
            into = &mut into[copied..];
            offset += copied as u64;
        }
        Ok(())
    }

    fn count_on(&self, control: &Control) {
        control.count_bytes(self.object.uncounted_bytes.swap(0, Relaxed));
    }
}

impl Bytes for Remote {
    fn len(&self) -> u64 {
        self.object.part.end - self.object.part.start
    }

    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()> {
        let outcome = self.copy(offset, into, control);
        self.count_on(control);
        outcome
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn identity(&self) -> Option<Identity> {
        self.identity
    }

    fn prefetch(&self, ranges: Vec<Range<u64>>, control: &Control) -> Option<Box<dyn Send>> {
        let plan = PlanId::fresh();
        let len = self.len();
        self.with_cache(|cache, fetch| cache.announce(plan, ranges, len, fetch))
            .ok()?;
        Some(Box::new(Prefetch {
            remote: self.clone(),
            plan,
            control: control.clone(),
        }))
    }
}

struct Prefetch {
    remote: Remote,
    plan: PlanId,
    control: Control,
}

impl Drop for Prefetch {
    fn drop(&mut self) {
        lock(&self.remote.cache.get()).withdraw(self.plan);
        self.remote.count_on(&self.control);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identity_depends_on_all_but_a_redirects_signature() {
        let of = |url, target, tag, len, part| {
            identity(url, &Url::parse(target).unwrap(), tag, len, &part)
        };
        let usual = of("a?1", "http://h/b?1", "1", 9, 0..5);
        assert_eq!(usual, of("a?1", "http://h/b?2", "1", 9, 0..5));
        for other in [
            of("a?2", "http://h/b?1", "1", 9, 0..5),
            of("a?1", "http://i/b?1", "1", 9, 0..5),
            of("a?1", "http://h/c?1", "1", 9, 0..5),
            of("a?1", "http://h/b?1", "2", 9, 0..5),
            of("a?1", "http://h/b?1", "1", 8, 0..5),
            of("a?1", "http://h/b?1", "1", 9, 1..6),
        ] {
            assert_ne!(usual, other);
        }
    }
}
