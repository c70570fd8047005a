//! Decodes one run with as little work as can be, and stops at the first sign of trouble.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use framepick_bitstream::{Codec, Inspector, Keep, Shows, Verdict};
use framepick_ffmpeg::{Decoder, Picture};

use super::prune::{Pruned, vet, vet_next_entry};
use super::{Engine, Shown, Stop};
use crate::container::{Fetcher, PacketNo, is_damage};
use crate::control::Control;
use crate::error::ErrorKind;
use crate::index::Audit;
use crate::plan::{Run, most_useful_threads};

pub(super) struct FastRun {
    engine: Arc<Engine>,
    run: Run,
    /// Gone once drained.
    decoder: Option<Decoder>,
    threads: usize,
    /// Absent for a dense run, whose headers are read as it goes.
    verdicts: Option<Vec<Verdict>>,
    inspector: Inspector,
    audit: Audit,
    next_packet: PacketNo,
    /// The frames that the packets sent so far must still give, ascending.
    due: VecDeque<usize>,
    /// The frame after the latest one seen.
    passed: usize,
    pictures: VecDeque<Picture>,
    ready: VecDeque<Shown>,
}

impl FastRun {
    pub(super) fn start(
        engine: &Arc<Engine>,
        run: Run,
        threads: usize,
        fetcher: &mut Fetcher,
        control: &Control,
    ) -> Result<Self, Stop> {
        let inspector = engine.fast_start(run.entry).map_err(Stop::Doubt)?;
        let is_pruned = engine.container.codec.is_some_and(Codec::can_prune) && !run.is_dense();
        vet_next_entry(engine, &run, fetcher, control)?;
        fetcher.forget();
        fetcher.keep = is_pruned;
        let (verdicts, inspector, audit) = if is_pruned {
            let pruned = Pruned::new(engine, &run, inspector, fetcher, control)?;
            (Some(pruned.verdicts), pruned.inspector, pruned.audit)
        } else {
            (None, inspector, Audit::new(run.entry))
        };
        let threads = threads.min(most_useful_threads(run.len()));
        // A tolerant decoder may accept a damaged header that this one refuses.
        let decoder =
            engine
                .fast_decoder(run.entry, threads)
                .map_err(|error| match error.kind() {
                    ErrorKind::Format => damage(),
                    _ => error.into(),
                })?;
        Ok(Self {
            engine: engine.clone(),
            decoder: Some(decoder),
            threads,
            verdicts,
            inspector,
            audit,
            next_packet: run.packets.start,
            due: VecDeque::new(),
            passed: engine.table.entries[run.entry].frame as usize,
            pictures: VecDeque::new(),
            ready: VecDeque::new(),
            run,
        })
    }

    /// The next wanted frame. Every picture that it depends on has been checked by then.
    pub(super) fn next(
        &mut self,
        fetcher: &mut Fetcher,
        control: &Control,
    ) -> Result<Option<Shown>, Stop> {
        while self.ready.is_empty() {
            let Some(mut decoder) = self.decoder.take() else {
                return Ok(None);
            };
            control.check()?;
            let packet = self.next_packet;
            self.next_packet = packet.next();
            self.send(&mut decoder, packet, fetcher, control)?;
            if self.next_packet < self.run.packets.end {
                self.collect(packet)?;
                self.decoder = Some(decoder);
            } else {
                self.finish(decoder, packet)?;
            }
        }
        Ok(self.ready.pop_front())
    }

    fn send(
        &mut self,
        decoder: &mut Decoder,
        packet: PacketNo,
        fetcher: &mut Fetcher,
        control: &Control,
    ) -> Result<(), Stop> {
        let table = &self.engine.table;
        let verdict = self
            .verdicts
            .as_ref()
            .map(|verdicts| &verdicts[packet.at() - self.run.packets.start.at()]);
        if verdict.is_some_and(|verdict| verdict.keep == Keep::Nothing) {
            return Ok(());
        }
        let whole = fetcher.get(packet, self.run.packets.end, control)?;
        let (mut data, pictures, shows_frame) = match verdict {
            Some(Verdict {
                keep: Keep::Parts(parts),
                pictures,
                shows_frame,
            }) => {
                let parts: Vec<_> = parts
                    .iter()
                    .filter_map(|part| whole.get(part.clone()))
                    .collect();
                (Cow::Owned(parts.concat()), *pictures, *shows_frame)
            }
            Some(verdict) => (Cow::Borrowed(whole), verdict.pictures, verdict.shows_frame),
            None => {
                let facts = self.inspector.inspect(whole);
                vet(
                    &self.engine,
                    &self.run,
                    &mut self.audit,
                    packet,
                    &facts,
                    &self.inspector,
                )?;
                (
                    Cow::Borrowed(whole),
                    facts.pictures,
                    facts.shows == Shows::Frame,
                )
            }
        };
        let is_first = packet == self.run.packets.start;
        if is_first && packet.0 > 0 {
            data = Cow::Owned(self.inspector.join(table.preamble(self.run.entry), &data));
        }
        let first_exact = table.entries[self.run.entry].frame as usize;
        for frame in table
            .frames_of(packet)
            .filter(|&frame| shows_frame && frame >= first_exact)
        {
            self.due
                .insert(self.due.partition_point(|&earlier| earlier < frame), frame);
        }
        control.count_pictures(pictures.into());
        let met_damage =
            table
                .packets
                .send(decoder, packet, &data, is_first, &mut self.pictures)?;
        // With threads there is no telling which packet a complaint is about.
        let is_excused = self.threads == 1 && self.audit.leads(packet);
        if met_damage && !is_excused {
            return Err(damage());
        }
        Ok(())
    }

    fn collect(&mut self, latest: PacketNo) -> Result<(), Stop> {
        while let Some(picture) = self.pictures.pop_front() {
            let packet = PacketNo::of(&picture, latest);
            if self.audit.leads(packet) {
                continue;
            }
            let frame = self
                .engine
                .identify(packet, self.run.entry, self.passed)
                .map_err(|_| mismatch())?;
            if picture.is_damaged() {
                return Err(damage());
            }
            let Some(frame) = frame else { continue };
            if self.due.pop_front() != Some(frame) {
                return Err(mismatch());
            }
            self.passed = frame + 1;
            if self.run.wanted.binary_search(&frame).is_ok() {
                self.ready.push_back(Shown {
                    frame,
                    picture,
                    damaged: false,
                    ticks: None,
                });
            }
        }
        Ok(())
    }

    fn finish(&mut self, mut decoder: Decoder, latest: PacketNo) -> Result<(), Stop> {
        if is_damage(decoder.drain(&mut self.pictures))? | decoder.take_concealed() {
            return Err(damage());
        }
        self.collect(latest)?;
        if !self.due.is_empty() {
            return Err(mismatch());
        }
        if self.threads == 1 {
            self.engine
                .retire(decoder, self.run.entry, &self.inspector.preamble());
        }
        Ok(())
    }

    /// Feeds the wanted frames to `accept`. On doubt, says so and returns those still missing.
    pub(super) fn deliver(
        engine: &Arc<Engine>,
        run: &Run,
        threads: usize,
        fetcher: &mut Fetcher,
        control: &Control,
        mut accept: impl FnMut(Shown) -> Result<(), Stop>,
    ) -> Result<Vec<usize>, Stop> {
        let mut delivered = 0;
        let outcome =
            Self::start(engine, run.clone(), threads, fetcher, control).and_then(|mut fast| {
                while let Some(shown) =
                    fast.next_is(run.wanted.get(delivered).copied(), fetcher, control)?
                {
                    accept(shown)?;
                    delivered += 1;
                }
                Ok(())
            });
        match outcome {
            Err(Stop::Doubt(reason)) => note_doubt(&reason, control),
            other => other?,
        }
        Ok(run.wanted[delivered..].to_vec())
    }

    /// [`next`](Self::next), which must be `frame`.
    pub(super) fn next_is(
        &mut self,
        frame: Option<usize>,
        fetcher: &mut Fetcher,
        control: &Control,
    ) -> Result<Option<Shown>, Stop> {
        let shown = self.next(fetcher, control)?;
        if shown.as_ref().map(|shown| shown.frame) == frame {
            Ok(shown)
        } else {
            Err(mismatch())
        }
    }
}

pub(crate) fn note_doubt(reason: &str, control: &Control) {
    control.note_fallback(format!(
        "decoded on one thread with nothing skipped: {reason}"
    ));
}

fn damage() -> Stop {
    Stop::Doubt("the decoder met damage".into())
}

fn mismatch() -> Stop {
    Stop::Doubt("the decoder's output differs from the plan".into())
}
