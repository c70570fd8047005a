//! Motion JPEG: every picture is intra coded, but may use the tables of earlier ones.

use memchr::{memchr, memmem};

use crate::bits::require;
use crate::graph::Graph;
use crate::reader::{NO_CONFIG, Reader, UNREADABLE};
use crate::{Entry, Facts};

const START_OF_IMAGE: [u8; 2] = [0xff, 0xd8];
const HUFFMAN_TABLES: u8 = 0xc4;
const START_OF_SCAN: u8 = 0xda;
const QUANTISER_TABLES: u8 = 0xdb;
const APP0: u8 = 0xe0;

/// A bit for each table: four quantisers, then four DC and four AC Huffman tables.
type Tables = u16;

#[derive(Clone, Default)]
pub(crate) struct Mjpeg {
    defined: Tables,
}

/// What the segments before the first scan say.
#[derive(Default)]
struct Header {
    defines: Tables,
    /// The quantisers used. Huffman tables have defaults.
    needs: Option<Tables>,
    is_field: bool,
}

impl Reader for Mjpeg {
    fn inspect(&mut self, packet: &[u8], _: &mut Graph) -> Facts {
        let mut header = Header::default();
        let scan = header.parse(packet);
        self.defined |= header.defines;
        let (Some(scan), Some(needs)) = (scan, header.needs) else {
            return Facts::unknown(UNREADABLE);
        };
        if needs & !self.defined != 0 {
            return Facts::unknown(NO_CONFIG);
        }
        if header.is_field && memmem::find(scan, &START_OF_IMAGE).is_none() {
            return Facts::unknown("a packet holds one field of an interlaced frame");
        }
        // Later pictures may use any table defined so far, so an entry must replace them all.
        let self_contained = header.defines == self.defined;
        let entry = if self_contained {
            Entry::Closed
        } else {
            Entry::No
        };
        Facts {
            entry,
            self_contained,
            ..Facts::FRAME
        }
    }

    fn restart(&mut self) {}
}

impl Header {
    /// Reads up to the first scan, and returns the rest of the packet.
    fn parse<'a>(&mut self, packet: &'a [u8]) -> Option<&'a [u8]> {
        let mut rest = &packet[memmem::find(packet, &START_OF_IMAGE)? + 2..];
        loop {
            rest = &rest[memchr(0xff, rest)? + 1..];
            let &[marker, high, low] = rest.first_chunk()?;
            if matches!(marker, ..0xc0 | 0xff) {
                continue; // Padding between segments.
            }
            require(!matches!(marker, 0xd0..=0xd9))?;
            let segment = rest.split_off(..1 + usize::from(u16::from_be_bytes([high, low])))?;
            let body = segment.get(3..)?;
            match marker {
                START_OF_SCAN => return Some(rest),
                QUANTISER_TABLES => self.read_quantisers(body)?,
                HUFFMAN_TABLES => self.read_huffman_tables(body)?,
                0xc0..=0xc2 => {
                    let mut components = body.get(6..)?.chunks_exact(3);
                    let add = |set, part: &[u8]| (part[2] < 4).then(|| set | 1 << part[2]);
                    self.needs = Some(components.try_fold(0, add)?);
                }
                0xc3 | 0xf7 => self.needs = Some(0), // Lossless pictures have no quantisers.
                APP0 => self.is_field |= matches!(body, [b'A', b'V', b'I', b'1', 1 | 2, ..]),
                _ => {}
            }
        }
    }

    fn read_quantisers(&mut self, mut body: &[u8]) -> Option<()> {
        while let Some(&kind) = body.first().filter(|_| body.len() > 64) {
            require(kind & !0x13 == 0)?;
            body = body.get(1 + (64 << (kind >> 4))..)?;
            self.defines |= 1 << (kind & 3);
        }
        Some(())
    }

    fn read_huffman_tables(&mut self, mut body: &[u8]) -> Option<()> {
        while let Some(&kind) = body.first() {
            require(kind & !0x13 == 0)?;
            let codes: usize = body
                .get(1..17)?
                .iter()
                .map(|&count| usize::from(count))
                .sum();
            body = body.get(17 + codes..)?;
            self.defines |= 1 << (4 + 4 * (kind >> 4) + (kind & 3));
        }
        Some(())
    }
}
