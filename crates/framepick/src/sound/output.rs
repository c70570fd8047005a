//! Where finished samples go: into a clip in memory, or piece by piece to a caller.

use crate::error::Result;

/// Takes runs of samples, numbered from the start of a window that begins as silence.
pub(crate) trait Output {
    /// `sound` has a row for each channel. Runs ascend, and are added up where they overlap, as the
    /// resampler's tails do where the format changes.
    fn add(&mut self, at: usize, sound: &[&[f32]]) -> Result<()>;
}

/// A window in memory, whose channels follow each other.
pub(super) struct Clip<'a> {
    data: &'a mut [f32],
    /// Later samples are untouched, so a long silence takes no memory.
    written: usize,
}

impl<'a> Clip<'a> {
    pub(super) fn new(data: &'a mut [f32]) -> Self {
        Self { data, written: 0 }
    }
}

impl Output for Clip<'_> {
    fn add(&mut self, at: usize, sound: &[&[f32]]) -> Result<()> {
        let (samples, count) = (self.data.len() / sound.len(), sound[0].len());
        let overlap = self.written.saturating_sub(at).min(count);
        for (row, sound) in self.data.chunks_exact_mut(samples).zip(sound) {
            add_to(&mut row[at..at + overlap], sound);
            row[at + overlap..at + count].copy_from_slice(&sound[overlap..]);
        }
        self.written = self.written.max(at + count);
        Ok(())
    }
}

/// Takes the number of a piece's first sample, and a row for each channel.
pub(crate) type Sink<'a> = dyn FnMut(usize, &[&[f32]]) -> Result<()> + 'a;

/// Hands on a window in ascending pieces, and leaves out long silences.
pub(super) struct Pieces<'a, 'b> {
    sink: &'a mut Sink<'b>,
    rows: Vec<Vec<f32>>,
    /// The number of the first sample in the rows.
    first: usize,
    /// How many samples are held back, since a run may still overlap them.
    held: usize,
}

impl<'a, 'b> Pieces<'a, 'b> {
    pub(super) fn new(sink: &'a mut Sink<'b>, channels: usize, rate: u32) -> Self {
        Self {
            sink,
            rows: vec![Vec::new(); channels],
            first: 0,
            held: rate as usize,
        }
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        self.hand_on(self.rows[0].len())
    }

    fn hand_on(&mut self, count: usize) -> Result<()> {
        if count > 0 {
            let piece: Vec<_> = self.rows.iter().map(|row| &row[..count]).collect();
            (self.sink)(self.first, &piece)?;
            self.rows
                .iter_mut()
                .for_each(|row| drop(row.drain(..count)));
            self.first += count;
        }
        Ok(())
    }
}

impl Output for Pieces<'_, '_> {
    fn add(&mut self, at: usize, sound: &[&[f32]]) -> Result<()> {
        let len = self.rows[0].len();
        if at > self.first + len + self.held {
            self.finish()?;
            self.first = at;
        } else if len > 3 * self.held {
            self.hand_on(len - self.held)?;
        }
        // What begins earlier than all that is held is the silence before a resampler's first input.
        let (into, from) = (at.saturating_sub(self.first), self.first.saturating_sub(at));
        for (row, sound) in self.rows.iter_mut().zip(sound) {
            let sound = sound.get(from..).unwrap_or_default();
            let overlap = row.len().saturating_sub(into).min(sound.len());
            row.resize(row.len().max(into), 0.0);
            add_to(&mut row[into..into + overlap], sound);
            row.extend_from_slice(&sound[overlap..]);
        }
        Ok(())
    }
}

fn add_to(sums: &mut [f32], sound: &[f32]) {
    (sums.iter_mut().zip(sound)).for_each(|(sum, new)| *sum += new);
}
