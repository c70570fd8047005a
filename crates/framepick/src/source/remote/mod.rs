//! `http(s)://` and `s3://` objects, read in ranges.
//!
//! `object_store` supplies S3's settings, credentials and signatures. The requests are made here,
//! because its stores cannot keep the reply of a server without ranges, remember a redirect,
//! follow a bucket to its region, or keep a URL's secrets out of their errors.
//!
//! ```text
//! read_at -> cache (which ranges to hold) -> segment (one range, as it arrives)
//!         -> download (retries, checks) -> session (redirects, signing) -> network
//! ```

mod address;
mod cache;
mod cookies;
mod download;
mod failure;
#[cfg(feature = "fuzzing")]
pub(crate) mod fuzzing;
mod network;
mod opening;
mod s3;
mod segment;
mod session;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use self::address::Address;
use self::cache::{Cache, PlanId};
use self::download::{Download, Version};
use self::network::Network;
use self::opening::Opened;
use self::segment::Segment;
use self::session::Session;
use super::{Bytes, shrank};
use crate::control::{Control, lock};
use crate::error::Result;
use crate::fork::PerProcess;

pub(super) fn open(
    url: &str,
    storage_options: Vec<(String, String)>,
    max_spool_bytes: u64,
    control: &Control,
) -> Result<Arc<dyn Bytes>> {
    let session = Arc::new(Session::new(Address::parse(url, storage_options)?));
    let (version, head, reply) = match opening::open(&session, max_spool_bytes, control)? {
        Opened::Spooled(bytes) => return Ok(bytes),
        Opened::Ranged(version, head, reply) => (version, head, reply),
    };
    let remote = Remote {
        object: Arc::new(Object {
            session,
            version,
            uncounted_bytes: AtomicU64::new(0),
        }),
        cache: Arc::new(PerProcess::new()),
    };
    let head = Download::new(&remote.object, head).continuing(*reply);
    lock(&remote.cache.get()).insert_head(Segment::start(&Network::get()?, head));
    Ok(Arc::new(remote))
}

/// What downloads share.
struct Object {
    session: Arc<Session>,
    version: Version,
    /// Downloads may outlive the call that began them, so the next read counts what they received.
    uncounted_bytes: AtomicU64,
}

#[derive(Clone)]
struct Remote {
    object: Arc<Object>,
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
        self.object.version.len
    }

    fn read_at(&self, offset: u64, into: &mut [u8], control: &Control) -> Result<()> {
        let outcome = self.copy(offset, into, control);
        self.count_on(control);
        outcome
    }

    fn is_remote(&self) -> bool {
        true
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
