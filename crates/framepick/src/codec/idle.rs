//! Idle decoders, kept for the whole process within one budget, since opening one and faulting its
//! pictures in costs as much as several pictures. They have no threads, so they survive a fork.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use framepick_ffmpeg::Decoder;

use crate::container::Container;
use crate::threads::Pool;

const BUDGET: usize = 256 << 20;
/// About as many as a decoder holds, with its tables.
const PICTURES_HELD: usize = 10;
const LEAST_BYTES: usize = 4 << 20;

static IDLE: Pool<IdleDecoder> = Pool::new();

/// A decoder that has been reset, and all that it still remembers.
pub(crate) struct IdleDecoder {
    pub setup: Arc<str>,
    pub preamble: Vec<u8>,
    pub picture_bytes: usize,
    pub decoder: Decoder,
}

/// Equal for streams that can use one another's decoders.
pub(crate) fn setup_of(container: &Container) -> Arc<str> {
    static STREAMS: AtomicU64 = AtomicU64::new(0);
    let stream = &container.stream;
    let owner = (!container.codec.traits().forgets).then(|| STREAMS.fetch_add(1, Relaxed));
    let picture = (
        stream.width,
        stream.height,
        stream.color,
        container.limits.max_pixels,
    );
    format!("{:?}", (owner, stream.codec, stream.extradata(), picture)).into()
}

pub(crate) fn take(fits: impl Fn(&IdleDecoder) -> bool) -> Option<IdleDecoder> {
    IDLE.take(fits)
}

pub(crate) fn put(idle: IdleDecoder) {
    IDLE.put_within(idle, BUDGET, |idle| {
        LEAST_BYTES + PICTURES_HELD * idle.picture_bytes
    });
}
