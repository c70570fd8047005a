//! The first request, which tells the size and whether the server has ranges.

use std::ops::Range;
use std::sync::Arc;

use reqwest::{Response, StatusCode};

use super::failure::{Failure, Outcome};
use super::network::Network;
use super::reply::Extent;
use super::session::Session;
use crate::control::Control;
use crate::error::Result;
use crate::source::bytes::Bytes;
use crate::source::part;
use crate::source::spool::Spool;

/// Holds most containers' headers and first pictures.
const HEAD_BYTES: u64 = 256 << 10;
const NO_RANGES: &str = "the server sends no ranges, so an archive cannot be read in place; \
                         download it first";

pub(super) enum Opened {
    /// The object's size, how many bytes were asked for, and the reply that is still bringing them.
    Ranged {
        len: u64,
        head: u64,
        reply: Box<Response>,
    },
    Spooled(Arc<dyn Bytes>),
}

/// Asks for the start of `wanted`, or else of the object.
pub(super) fn open(
    session: &Arc<Session>,
    wanted: Option<&Range<u64>>,
    max_spool_bytes: u64,
    control: &Control,
) -> Result<Opened> {
    let network = Network::get()?;
    let Range { start, end } = wanted.cloned().unwrap_or(0..u64::MAX);
    let head = (end - start).clamp(1, HEAD_BYTES);
    let mut range = Some(start..start.checked_add(head).ok_or_else(part::beyond_end)?);
    let mut attempts = 0_u32;
    loop {
        let (asked, asking, through) = (range.clone(), Arc::clone(session), Arc::clone(&network));
        let request = async move { asking.get(&through, asked).await };
        let failure = match network.run(request, control)? {
            Ok(reply) => match Extent::of(&reply) {
                Extent::Part(_, len) => {
                    let reply = Box::new(reply);
                    return Ok(Opened::Ranged { len, head, reply });
                }
                // Each member would be a download of the whole archive.
                Extent::Whole(len)
                    if wanted.is_some() && len.is_none_or(|len| len > HEAD_BYTES) =>
                {
                    Failure::lasting(NO_RANGES)
                }
                Extent::Whole(len) => {
                    match spool(reply, len, session, &network, max_spool_bytes, control)? {
                        // A body of just the size that was asked for may be a range in disguise.
                        Ok(bytes) if bytes.len() == head && range.take().is_some() => continue,
                        Ok(bytes) => return Ok(Opened::Spooled(bytes)),
                        Err(failure) => failure,
                    }
                }
                _ if start > 0 && reply.status() == StatusCode::RANGE_NOT_SATISFIABLE => {
                    return Err(part::beyond_end());
                }
                // The object is empty, or the server does not know its size: ask for all of it.
                Extent::Unknown if range.take().is_some() => continue,
                Extent::Unknown => Failure::refusal(&reply, None).with_hint(
                    "it sends a part of the object, and does not say how large the whole is",
                ),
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
    len: Option<u64>,
    session: &Session,
    network: &Network,
    limit: u64,
    control: &Control,
) -> Result<Outcome<Arc<dyn Bytes>>> {
    let (mut spool, mut pace) = (Spool::new(len, limit, control)?, session.pace());
    loop {
        let next = async move { (pace.next_chunk(&mut reply).await, reply, pace) };
        let chunk;
        (chunk, reply, pace) = network.run(next, control)?;
        match chunk {
            Ok(Some(chunk)) => spool.append(&chunk)?,
            Ok(None) => {
                let bytes = spool.finish()?;
                return Ok(match len.is_none_or(|len| len == bytes.len()) {
                    true => Ok(bytes),
                    false => Err(Failure::passing("the reply is not as long as the object")),
                });
            }
            Err(failure) => return Ok(Err(failure)),
        }
    }
}
