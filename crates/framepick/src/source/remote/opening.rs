//! The first request, which tells the size and whether the server has ranges.

use std::ops::Range;
use std::sync::Arc;

use reqwest::{Response, StatusCode};

use super::download::{Version, content_range};
use super::failure::{Failure, Outcome};
use super::network::Network;
use super::session::Session;
use crate::control::Control;
use crate::error::Result;
use crate::source::Bytes;
use crate::source::spool::Spool;

/// Holds most containers' headers and first pictures.
const HEAD: Range<u64> = 0..256 << 10;

pub(super) enum Opened {
    /// The head of the object, and the reply that is still bringing it.
    Ranged(Version, Range<u64>, Box<Response>),
    Spooled(Arc<dyn Bytes>),
}

pub(super) fn open(
    session: &Arc<Session>,
    max_spool_bytes: u64,
    control: &Control,
) -> Result<Opened> {
    let network = Network::get()?;
    let mut range = Some(HEAD);
    let mut attempts = 0_u32;
    loop {
        let (asked, asking, through) = (range.clone(), Arc::clone(session), Arc::clone(&network));
        let request = async move { asking.get(&through, asked).await };
        let failure = match network.run(request, control)? {
            Ok(reply) if reply.status() == StatusCode::OK => {
                match spool(reply, session, &network, max_spool_bytes, control)? {
                    Ok(bytes) => return Ok(Opened::Spooled(bytes)),
                    Err(failure) => failure,
                }
            }
            Ok(reply) => match (content_range(&reply), range.take()) {
                (Some((_, len)), _) => {
                    let version = Version::of(&reply, len);
                    return Ok(Opened::Ranged(version, 0..len.min(HEAD.end), reply.into()));
                }
                // The object is empty, or the server does not know its size: ask for all of it.
                (None, Some(_)) => continue,
                (None, None) => Failure::refusal(&reply, None),
            },
            Err(failure) => failure,
        };
        attempts = attempts.saturating_add(1);
        let pause = failure.pause(attempts, session.max_retries())?;
        network.run(async move { tokio::time::sleep(pause).await }, control)?;
    }
}

/// The inner failure is the server's, and may pass; the outer error is final.
fn spool(
    mut reply: Response,
    session: &Arc<Session>,
    network: &Network,
    limit: u64,
    control: &Control,
) -> Result<Outcome<Arc<dyn Bytes>>> {
    let mut spool = Spool::new(reply.content_length(), limit, control)?;
    loop {
        let session = Arc::clone(session);
        let next = async move { (session.next_chunk(&mut reply).await, reply) };
        let chunk;
        (chunk, reply) = network.run(next, control)?;
        match chunk {
            Ok(Some(chunk)) => spool.append(&chunk)?,
            Ok(None) => return spool.finish().map(Ok),
            Err(failure) => return Ok(Err(failure)),
        }
    }
}
