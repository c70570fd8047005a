//! The parts of a track's sample tables that FFmpeg does not hand out.

use super::boxes::{after_dates, find, rows, word};

pub(crate) struct Track<'a>(pub &'a [u8]);

/// A sample's place in the file, and how long after its decoding it is shown.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub position: u64,
    pub delay: i32,
}

impl<'a> Track<'a> {
    pub(crate) fn id(&self) -> Option<u32> {
        after_dates(find(self.0, &[b"tkhd"])?)
    }

    pub(crate) fn handles(&self, media: &[u8; 4]) -> bool {
        find(self.0, &[b"mdia", b"hdlr"]).and_then(|handler| handler.get(8..12)) == Some(media)
    }

    pub(super) fn table(&self, kind: &[u8; 4]) -> Option<&'a [u8]> {
        find(self.0, &[b"mdia", b"minf", b"stbl", kind])
    }

    /// Whether one configuration serves all samples.
    pub(crate) fn has_one_description(&self) -> bool {
        self.table(b"stsd")
            .and_then(|descriptions| word(descriptions, 4))
            == Some(1)
    }

    pub(super) fn last_duration(&self) -> Option<i64> {
        let duration = word(rows::<8>(self.table(b"stts")?)?.last()?, 4)? as i32;
        (duration > 0).then_some(duration.into())
    }

    /// Every sample in storage order, or `None` if the tables are unusual or disagree.
    pub(crate) fn samples(&self, most: usize) -> Option<Vec<Sample>> {
        let compact = self.table(b"stz2");
        let sizes = compact.or(self.table(b"stsz"))?;
        let count = Some(word(sizes, 8)? as usize).filter(|&count| count <= most)?;
        let size_of = |sample: usize| match (compact.is_some(), word(sizes, 4)?) {
            (false, 0) => word(sizes, 12 + 4 * sample),
            (false, common) => Some(common),
            (true, 8) => Some((*sizes.get(12 + sample)?).into()),
            (true, 16) => Some(word(sizes, 10 + 2 * sample)? & 0xffff),
            (true, _) => None,
        };
        let mut delays = expand(self.table(b"ctts").map_or(Some(&[][..]), rows)?);
        let has_delays = self.table(b"ctts").is_some();
        let mut layouts = rows::<12>(self.table(b"stsc")?)?.iter().peekable();
        let mut samples = Vec::with_capacity(count);
        let mut in_chunk = 0;
        for (chunk, mut position) in (1..).zip(self.chunk_positions()?) {
            while let Some(layout) = layouts.next_if(|layout| word(*layout, 0) <= Some(chunk)) {
                in_chunk = word(layout, 4)? as usize;
            }
            for _ in 0..in_chunk.min(count - samples.len()) {
                let size = size_of(samples.len())?;
                let delay = if has_delays { delays.next()? as i32 } else { 0 };
                samples.push(Sample { position, delay });
                position = position.checked_add(size.into())?;
            }
        }
        (samples.len() == count).then_some(samples)
    }

    /// The position, the size and the decode time of each sample, for the plainest of tables. That
    /// takes a small part of the time that FFmpeg needs to list them.
    pub(crate) fn plain_samples(&self) -> Option<impl Iterator<Item = (u64, u32, i64)> + use<'a>> {
        let sizes = self
            .table(b"stsz")
            .filter(|sizes| word(sizes, 4) == Some(0))?;
        let sizes = rows::<4>(sizes.get(4..)?)?;
        let (layouts, times) = (
            rows::<12>(self.table(b"stsc")?)?,
            rows(self.table(b"stts")?)?,
        );
        let timed: u64 = times.iter().map(|row| u64::from_be_bytes(*row) >> 32).sum();
        let is_plain = self.table(b"ctts").is_none()
            && timed == sizes.len() as u64
            && times.iter().all(|row| row[4] < 0x80)
            && word(layouts.first()?, 0) == Some(1)
            && layouts.is_sorted_by(|a, b| word(a, 0) < word(b, 0));
        let (mut chunks, mut layouts) = (
            (1..).zip(self.chunk_positions()?),
            layouts.iter().peekable(),
        );
        let (mut position, mut time, mut in_chunk, mut left) = (0_u64, 0, 0, 0);
        let samples = sizes.iter().zip(expand(times));
        is_plain.then_some(samples.map_while(move |(size, duration)| {
            while left == 0 {
                let chunk;
                (chunk, position) = chunks.next()?;
                if let Some(layout) = layouts.next_if(|layout| word(*layout, 0) == Some(chunk)) {
                    in_chunk = word(layout, 4)?;
                }
                left = in_chunk;
            }
            let sample = (position, u32::from_be_bytes(*size), time);
            position = position.saturating_add(sample.1.into());
            (time, left) = (time + i64::from(duration), left - 1);
            Some(sample)
        }))
    }

    fn chunk_positions(&self) -> Option<Box<dyn Iterator<Item = u64> + 'a>> {
        Some(match self.table(b"co64") {
            Some(wide) => Box::new(rows(wide)?.iter().map(|row| u64::from_be_bytes(*row))),
            None => Box::new(
                rows(self.table(b"stco")?)?
                    .iter()
                    .map(|row| u32::from_be_bytes(*row).into()),
            ),
        })
    }
}

/// Unpacks rows of a count and a value.
pub(crate) fn expand(rows: &[[u8; 8]]) -> impl Iterator<Item = u32> {
    rows.iter().flat_map(|row| {
        let both = u64::from_be_bytes(*row);
        std::iter::repeat_n(both as u32, (both >> 32) as usize)
    })
}
