//! Notices damage in a fragment's header. FFmpeg would refuse the whole file for it, or end there.

use super::boxes::{children, header, word};

/// FFmpeg takes larger sizes for negative ones.
const LARGEST_SAMPLE: u32 = (1 << 29) - 1;

/// The bytes of the samples whose sizes a `moof` lists. `None` if it is garbled.
pub(super) fn listed_bytes(moof: &[u8]) -> Option<u64> {
    let mut total = 0;
    is_filled(moof).then_some(())?;
    for (_, traf) in children(moof).filter(|(kind, _)| kind == b"traf") {
        is_filled(traf).then_some(())?;
        for (kind, body) in children(traf) {
            match &kind {
                b"tfhd" if word(body, 4)? == 0 => return None,
                b"trun" => total += run_bytes(body)?,
                _ => {}
            }
        }
    }
    Some(total)
}

/// Whether no box within reaches past the end.
fn is_filled(mut body: &[u8]) -> bool {
    while let Some(child) = header(body, body.len() as u64).filter(|child| !child.is_cut) {
        body = &body[child.len as usize..];
    }
    body.len() < 8
}

/// Each flag adds a word: two flags before the rows, and four to each row. The second is the size.
fn run_bytes(trun: &[u8]) -> Option<u64> {
    let (flags, count) = (word(trun, 0)?, word(trun, 4)? as usize);
    let bytes_for = |mask: u32| 4 * (flags & mask).count_ones() as usize;
    let row_len = bytes_for(0xf00);
    let rows = trun.get(8 + bytes_for(0x5)..)?;
    let rows = rows.get(..count.checked_mul(row_len)?)?;
    if flags & 0x200 == 0 {
        return Some(0);
    }
    let size = |row| word(row, bytes_for(0x100)).filter(|size| (1..=LARGEST_SAMPLE).contains(size));
    let sizes = rows.chunks_exact(row_len).map(size);
    sizes.map(|size| size.map(u64::from)).sum()
}
