//! WebM's transparency: a second packet, in the elements that follow each block.

use crate::control::Control;
use crate::error::Result;
use crate::source::Bytes;

/// The alpha packet of the block that ends at `position`. Empty if it has none.
pub(super) fn read_after(
    bytes: &dyn Bytes,
    mut position: u64,
    control: &Control,
) -> Result<Vec<u8>> {
    let read = |position: u64, len: u64| {
        let mut data = vec![0; len.min(bytes.len().saturating_sub(position)) as usize];
        bytes
            .read_at(position.min(bytes.len()), &mut data, control)
            .map(|()| data)
    };
    // A block has few siblings.
    for _ in 0..8 {
        let head = read(position, 12)?;
        let (id_len, is_parent) = match head[..] {
            [0x75, 0xa1, ..] => (2, true), // BlockAdditions
            [0xa6, ..] => (1, true),       // BlockMore
            // BlockAdditional, BlockAddID 1, ReferenceBlock and BlockDuration
            [0xa5 | 0xfb | 0x9b, ..] | [0xee, 0x81, 1, ..] => (1, false),
            _ => break,
        };
        let size_len = head
            .get(id_len)
            .map_or(9, |first| first.leading_zeros() as usize + 1);
        let Some(size) = head
            .get(id_len..id_len + size_len)
            .filter(|_| size_len <= 8)
        else {
            break;
        };
        let size =
            size.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)) ^ 1 << (7 * size_len);
        position += (id_len + size_len) as u64;
        if head[0] == 0xa5 {
            return read(position, size);
        }
        position += if is_parent { 0 } else { size };
    }
    Ok(Vec::new())
}
