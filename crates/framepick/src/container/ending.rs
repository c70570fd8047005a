//! Whether a file's writer has finished it, as far as its format tells.

use super::Container;
use super::demux::Demux;
use crate::control::Control;
use crate::error::Result;

const EBML_ID: [u8; 4] = [0x1a, 0x45, 0xdf, 0xa3];
const SEGMENT_ID: [u8; 4] = [0x18, 0x53, 0x80, 0x67];
/// Some writers count a header or two too many.
const SPARE_BYTES: u64 = 32;
/// No intact sample starts with this many equal bytes, unless its picture is stored as it is.
pub(crate) const BLANK_BYTES: u32 = 64;
/// The size of ASF's data object with no packet in it, which writers state until they finish.
const EMPTY_ASF_DATA: u64 = 50;
const TRANSPORT_PACKET: usize = 188;
/// The end of a transport stream that is searched for its last picture's last piece.
const TAIL_BYTES: u64 = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Finished,
    /// The header describes more than the file holds.
    Truncated,
    /// More may be appended.
    Open,
}

impl Container {
    pub(crate) fn ending(&self, demux: &Demux, control: &Control) -> Result<Ending> {
        let len = self.bytes.len();
        let stated = match self.format {
            // The list of fragments is written last.
            "mov" if self.is_fragmented => {
                let tail = self.read_up_to(len.saturating_sub(12), 4, control)?;
                (tail == b"mfro").then_some(len)
            }
            "mov" => {
                let samples = demux.demuxer.table(self.stream.number);
                let spans = samples.map(|sample| (sample.position as u64, sample.size));
                if let Some((position, size)) = spans.max()
                    && (position.saturating_add(size.into()) > len
                        || self.is_blank(position, size, control)?)
                {
                    return Ok(Ending::Truncated);
                }
                Some(len)
            }
            "matroska" => match self.element_end(0, EBML_ID, control)? {
                Some(header_end) => self.element_end(header_end, SEGMENT_ID, control)?,
                None => None,
            },
            "avi" => self.riff_end(control)?,
            "asf" => self.asf_end(control)?,
            "vc1test" => self.rcv_end(control)?,
            _ => None,
        };
        Ok(match stated {
            None => Ending::Open,
            Some(end) if end > len + SPARE_BYTES => Ending::Truncated,
            Some(_) => Ending::Finished,
        })
    }

    /// Whether a sample has yet to be written, in a download that was given its full size first.
    pub(crate) fn is_blank(&self, position: u64, size: u32, control: &Control) -> Result<bool> {
        let start = self.read_up_to(position, size.min(BLANK_BYTES).into(), control)?;
        let is_even = start.len() > 1 && start.iter().all(|&byte| byte == start[0]);
        Ok(is_even && self.stream.codec != "rawvideo")
    }

    /// Whether a transport stream's last picture, which begins at `position`, surely is whole. A
    /// picture's last piece is padded, unless it happens to fill its transport packet.
    pub(crate) fn ends_padded(&self, position: u64, control: &Control) -> Result<bool> {
        let start = position.max(self.bytes.len().saturating_sub(TAIL_BYTES));
        let tail = self.read_up_to(start, TAIL_BYTES, control)?;
        let id = self.stream.id as u16;
        let is_own = |piece: &&[u8]| {
            piece[0] == 0x47 && u16::from_be_bytes([piece[1], piece[2]]) & 0x1fff == id
        };
        // Padding ends the adaptation field, unless the field is too short to hold any.
        let pads = |piece: &[u8]| {
            let last = piece.get(4 + usize::from(piece[4]));
            piece[3] & 0x20 != 0 && (piece[4] < 2 || last == Some(&0xff))
        };
        let mut pieces = tail.windows(TRANSPORT_PACKET).rev().filter(is_own);
        Ok(pieces.next().map_or(start > position, pads))
    }

    /// Where the Matroska element at `start` ends. It reads no more than the element's header, since
    /// a recorder rewrites what follows, which must not pass for overwriting the file.
    fn element_end(&self, start: u64, id: [u8; 4], control: &Control) -> Result<Option<u64>> {
        let head = self.read_up_to(start, 12, control)?;
        Ok(head
            .strip_prefix(&id)
            .and_then(element_len)
            .map(|len| start + 4 + len))
    }

    /// A long AVI is a chain of RIFF chunks, each of which gets its size when it is finished.
    fn riff_end(&self, control: &Control) -> Result<Option<u64>> {
        let mut end = 0;
        while let [b'R', b'I', b'F', b'F', a, b, c, d] = self.read_up_to(end, 8, control)?[..] {
            match u32::from_le_bytes([a, b, c, d]) {
                0..4 | u32::MAX => return Ok(None),
                size => end += 8 + u64::from(size).next_multiple_of(2),
            }
        }
        Ok(Some(end))
    }

    /// Where the data object ends, which follows the header. Both have their size after a GUID.
    fn asf_end(&self, control: &Control) -> Result<Option<u64>> {
        let Some(start) = self.number_at::<8>(16, control)? else {
            return Ok(None);
        };
        let size = self.number_at::<8>(start.saturating_add(16), control)?;
        let size = size.filter(|&size| size > EMPTY_ASF_DATA);
        Ok(size.and_then(|size| start.checked_add(size)))
    }

    /// An RCV file counts its pictures, and each of them has its size in a header of 8 bytes.
    fn rcv_end(&self, control: &Control) -> Result<Option<u64>> {
        let count = self.number_at::<3>(0, control)?.unwrap_or(0);
        let mut end = 32 + self.number_at::<4>(4, control)?.unwrap_or(0);
        for _ in 0..count {
            let Some(size) = self.number_at::<3>(end, control)? else {
                return Ok(None);
            };
            end += 8 + size;
        }
        Ok((count > 0).then_some(end))
    }

    /// A little-endian number of `N` bytes. `None` past the end of the file.
    fn number_at<const N: u64>(&self, offset: u64, control: &Control) -> Result<Option<u64>> {
        let bytes = self.read_up_to(offset, N, control)?;
        let number = (bytes.iter().rev()).fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        Ok((bytes.len() as u64 == N).then_some(number))
    }

    pub(crate) fn read_up_to(&self, offset: u64, len: u64, control: &Control) -> Result<Vec<u8>> {
        control.check()?;
        let mut data = vec![0; len.min(self.bytes.len().saturating_sub(offset)) as usize];
        if !data.is_empty() {
            self.bytes.read_at(offset, &mut data, control)?;
        }
        Ok(data)
    }
}

/// The length of a Matroska size field and of the body that it announces. `None` while that is
/// unknown, which is written as all ones.
fn element_len(field: &[u8]) -> Option<u64> {
    let len = Some(field.first()?.leading_zeros() as usize + 1).filter(|&len| len <= 8)?;
    let (bytes, unknown) = (field.get(..len)?.iter(), (1 << (7 * len)) - 1);
    let size = bytes.fold(0, |sum, &byte| sum << 8 | u64::from(byte)) & unknown;
    (size != unknown && size > 0).then_some(len as u64 + size)
}
