//! What the fuzz targets share.

#[path = "../../crates/framepick-bitstream/tests/streams/invariants.rs"]
mod invariants;

use framepick_bitstream::{Codec, Inspector};

/// Unlike a length, a separator survives the fuzzer's insertions and deletions.
const SEPARATOR: &[u8] = b"<packet>";

/// Reads `data` as eight bytes that choose the wanted frames, the extradata, and the packets.
pub fn stream(codec: Codec, data: &[u8]) {
    let Some((wanted, data)) = data.split_first_chunk() else {
        return;
    };
    let (mut parts, mut start) = (Vec::new(), 0);
    for end in memchr::memmem::find_iter(data, SEPARATOR).chain([data.len()]) {
        parts.push(&data[start..end]);
        start = end + SEPARATOR.len();
    }
    invariants::exercise(codec, parts[0], &parts[1..], u64::from_le_bytes(*wanted));
    // Some headers can be read only with the container's picture size.
    let [width, height] = [0, 4].map(|at| u32::from(wanted[at]) << (wanted[at + 1] % 32));
    let mut sized = Inspector::new(codec, parts[0]).with_size(width, height);
    for packet in &parts[1..] {
        sized.inspect(packet);
    }
}
