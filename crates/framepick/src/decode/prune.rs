//! Reads a run's headers, to check them and to learn which packets its frames depend on.

use framepick_bitstream::{Codec, Facts, Inspector, Pruner, Verdict};

use super::{Engine, Stop};
use crate::container::{Fetcher, PacketNo};
use crate::control::Control;
use crate::index::{Audit, EntryPoint, IndexKind};
use crate::plan::Run;

/// The reorder depth of the usual encoders.
const HELD_FRAMES: usize = 2;

pub(crate) struct Pruned {
    /// One for each packet of the run.
    pub verdicts: Vec<Verdict>,
    pub(super) audit: Audit,
    /// As it is after the run.
    pub(super) inspector: Inspector,
}

impl Pruned {
    pub(crate) fn new(
        engine: &Engine,
        run: &Run,
        inspector: Inspector,
        fetcher: &mut Fetcher,
        control: &Control,
    ) -> Result<Self, Stop> {
        let (mut pruner, mut audit) = (Pruner::new(inspector), Audit::new(run.entry));
        for packet in run.each_packet() {
            control.check()?;
            let facts = pruner.push(fetcher.get(packet, run.packets.end, control)?);
            vet(engine, run, &mut audit, packet, &facts, pruner.inspector())?;
        }
        let mut wanted = vec![run.is_dense(); run.len()];
        for &frame in &run.wanted {
            wanted[engine.table.frames[frame].at() - run.packets.start.at()] = true;
        }
        let inspector = pruner.inspector().clone();
        Ok(Self {
            verdicts: pruner.finish(&wanted),
            audit,
            inspector,
        })
    }
}

/// A group's last frames are still in the decoder when the next keyframe arrives. If that one is
/// damaged, a serial decode shows them out of turn, which tables cannot tell.
pub(super) fn vet_next_entry(
    engine: &Engine,
    run: &Run,
    fetcher: &mut Fetcher,
    control: &Control,
) -> Result<(), Stop> {
    let (table, last) = (&engine.table, run.wanted[run.wanted.len() - 1]);
    let number = table.entry_for(last) + 1;
    let is_at_stake = |next: &&EntryPoint| {
        table.kind == IndexKind::Tables
            && matches!(engine.container.codec, Some(Codec::H264 | Codec::Hevc))
            && next.packet >= run.packets.end
            && last + HELD_FRAMES >= next.frame as usize
            && table
                .frames
                .get(last.saturating_sub(HELD_FRAMES * 4)..next.frame as usize)
                .is_some_and(|packets| !packets.is_sorted())
    };
    let Some(next) = table.entries.get(number).filter(is_at_stake) else {
        return Ok(());
    };
    let mut inspector = engine.fast_start(number).map_err(Stop::Doubt)?;
    let facts = inspector.inspect(fetcher.get(next.packet, next.packet, control)?);
    Audit::new(number)
        .check(table, next.packet, &facts, &inspector)
        .map_err(|cause| Stop::WrongIndex(cause, next.packet))
}

/// Whether a fast run may go on past this packet.
pub(super) fn vet(
    engine: &Engine,
    run: &Run,
    audit: &mut Audit,
    packet: PacketNo,
    facts: &Facts,
    inspector: &Inspector,
) -> Result<(), Stop> {
    audit
        .check(&engine.table, packet, facts, inspector)
        .map_err(|cause| Stop::WrongIndex(cause, packet))?;
    // Pruning could step around it, but a serial decode does not.
    if engine
        .table
        .frames_of(packet)
        .any(|frame| engine.table.is_lost(frame))
    {
        return Err(Stop::Doubt(
            "an earlier frame of the group has no picture".into(),
        ));
    }
    let side_data = &engine.table.packets.side_data;
    if packet != run.packets.start
        && side_data
            .binary_search_by_key(&packet, |(at, _)| *at)
            .is_ok()
    {
        return Err(Stop::Doubt(
            "the container changes the configuration".into(),
        ));
    }
    facts
        .irregular
        .map_or(Ok(()), |cause| Err(Stop::Doubt(cause.into())))
}
