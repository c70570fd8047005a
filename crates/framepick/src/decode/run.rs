//! Decodes one run with as little work as can be, and stops at the first sign of trouble.

use std::collections::VecDeque;

use framepick_bitstream::{Shows, Verdict};

use super::prune::{Vetting, doubt};
use super::{Packets, Shown, Stop};
use crate::codec::Feeder;
use crate::container::{Fetcher, PacketNo};
use crate::control::Control;
use crate::plan::Run;

pub(super) const DAMAGE: &str = "the decoder met damage";
const MISMATCH: &str = "the decoder's output differs from the plan";

pub(super) struct FastRun {
    pub run: Run,
    pub feeder: Feeder,
    /// Absent for a run with nothing to skip, whose headers are vetted as it goes.
    verdicts: Option<Vec<Verdict>>,
    vetting: Vetting,
    next_packet: PacketNo,
    leading: Vec<PacketNo>,
    /// The frames that the packets sent so far must still give, ascending.
    due: VecDeque<usize>,
    /// The frame after the latest one seen.
    passed: usize,
    ready: VecDeque<Shown>,
}

impl FastRun {
    pub(super) fn new(
        stream: &Packets,
        run: Run,
        verdicts: Option<Vec<Verdict>>,
        feeder: Feeder,
    ) -> Result<Self, Stop> {
        Ok(Self {
            feeder,
            verdicts,
            vetting: Vetting::new(stream, &run)?,
            next_packet: run.packets.start,
            leading: Vec::new(),
            due: VecDeque::new(),
            passed: stream.map.entries[run.entry].frame as usize,
            ready: VecDeque::new(),
            run,
        })
    }

    /// The next wanted frame, which must be `frame`. All that it depends on has been checked.
    pub(super) fn next(
        &mut self,
        stream: &Packets,
        frame: usize,
        fetcher: &mut Fetcher,
        control: &Control,
    ) -> Result<Shown, Stop> {
        while self.advance(stream, fetcher, control)? {}
        let shown = self.ready.pop_front().filter(|shown| shown.frame == frame);
        shown.ok_or(doubt(MISMATCH))
    }

    /// Decodes one packet. False if a wanted frame is ready instead, or the run is over.
    pub(super) fn advance(
        &mut self,
        stream: &Packets,
        fetcher: &mut Fetcher,
        control: &Control,
    ) -> Result<bool, Stop> {
        if !self.ready.is_empty() || self.next_packet >= self.run.packets.end {
            return Ok(false);
        }
        self.send(stream, fetcher, control)?;
        let is_last = self.next_packet == self.run.packets.end;
        if is_last && self.feeder.drain()? {
            return Err(doubt(DAMAGE));
        }
        self.collect(stream, control)?;
        if is_last && !self.due.is_empty() {
            return Err(doubt(MISMATCH));
        }
        Ok(true)
    }

    /// The share of its packets that it has still to decode.
    pub(super) fn share_left(&self) -> f64 {
        (self.run.packets.end.at() - self.next_packet.at()) as f64 / self.run.len() as f64
    }

    fn send(
        &mut self,
        stream: &Packets,
        fetcher: &mut Fetcher,
        control: &Control,
    ) -> Result<(), Stop> {
        let (packet, run) = (self.next_packet, &self.run);
        self.next_packet = packet.next();
        let at = packet.at() - run.packets.start.at();
        let verdict = self.verdicts.as_ref().map(|verdicts| &verdicts[at]);
        let fed = self.feeder.send(
            &fetcher.input(packet, run.packets.end, control)?,
            verdict,
            control,
        )?;
        if verdict.is_none() {
            self.vetting
                .check(stream, run, packet, &fed.facts, self.feeder.inspector())?;
        }
        if fed.is_faulty {
            return Err(doubt(DAMAGE));
        }
        self.leading.extend(fed.leads.then_some(packet));
        if verdict.map_or(fed.facts.shows == Shows::Frame, |verdict| {
            verdict.shows_frame
        }) {
            let first_exact = stream.map.entries[run.entry].frame as usize;
            for frame in stream
                .map
                .frames_of(packet)
                .filter(|&frame| frame >= first_exact)
            {
                self.due
                    .insert(self.due.partition_point(|&earlier| earlier < frame), frame);
            }
        }
        Ok(())
    }

    fn collect(&mut self, stream: &Packets, control: &Control) -> Result<(), Stop> {
        while let Some((packet, picture)) = self.feeder.receive()? {
            if self.leading.binary_search(&packet).is_ok() {
                continue;
            }
            let frame = stream
                .map
                .frames_of(packet)
                .find(|&frame| frame >= self.passed);
            if picture.is_damaged() {
                return Err(doubt(DAMAGE));
            }
            if frame.is_none() && stream.map.packets.records[packet.at()].hidden {
                continue;
            }
            let frame = self
                .due
                .pop_front()
                .filter(|&due| Some(due) == frame)
                .ok_or(doubt(MISMATCH))?;
            self.passed = frame + 1;
            if self.run.wanted.binary_search(&frame).is_ok() {
                self.ready.push_back(Shown {
                    frame,
                    damaged: stream.is_unsettled(frame, &picture, control)?,
                    picture,
                    ticks: None,
                });
            }
        }
        Ok(())
    }
}
