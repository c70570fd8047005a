//! Reads a run's headers, to check them and to learn which packets its frames depend on.

use framepick_bitstream::{Codec, Facts, Inspector, Keep, Pruner, Verdict};

use super::{Packets, Stop};
use crate::container::{Fetcher, PacketNo};
use crate::control::Control;
use crate::fallback::Fallback;
use crate::index::Audit;
use crate::plan::Run;

/// Decides whether a fast run may go on past each of its packets.
pub(super) struct Vetting(Audit);

impl Vetting {
    pub(super) fn new(stream: &Packets, run: &Run) -> Result<Self, Stop> {
        if stream.container.codec == Codec::Unproved {
            Err(Stop::Doubt(Fallback::Unproved(
                stream.container.stream.codec,
            )))
        } else if run.entry == 0 && !stream.map.starts_cleanly {
            Err(doubt("the stream does not start at an entry point"))
        } else {
            Ok(Self(Audit::new(run.entry)))
        }
    }

    /// `inspector` has just given `facts`.
    pub(super) fn check(
        &mut self,
        stream: &Packets,
        run: &Run,
        packet: PacketNo,
        facts: &Facts,
        inspector: &Inspector,
    ) -> Result<(), Stop> {
        let map = &stream.map;
        // Only decoding tells damage from wrong tables.
        let checked = self.0.check(map, packet, facts, inspector);
        checked.map_err(|objection| doubt(objection.cause))?;
        // Pruning could step around it, but a serial decode does not.
        if stream.is_known_damaged(packet..packet.next()) {
            return Err(doubt("a packet of the group gives no picture"));
        }
        if packet != run.packets.start && !map.packets.side_data_for(packet, false).is_empty() {
            return Err(doubt("the container changes the configuration"));
        }
        facts.irregular.map_or(Ok(()), |cause| Err(doubt(cause)))
    }
}

pub(super) fn doubt(cause: &'static str) -> Stop {
    Stop::Doubt(Fallback::Walked(cause))
}

/// One verdict for each packet of the run.
pub(super) fn prune(
    stream: &Packets,
    run: &Run,
    fetcher: &mut Fetcher,
    control: &Control,
) -> Result<Vec<Verdict>, Stop> {
    let mut vetting = Vetting::new(stream, run)?;
    let mut pruner = Pruner::new(stream.map.start(run.entry).inspector(&stream.container));
    for packet in run.each_packet() {
        control.check()?;
        let facts = pruner.push(fetcher.get(packet, run.packets.end, control)?);
        vetting.check(stream, run, packet, &facts, pruner.inspector())?;
    }
    let mut wanted = vec![run.is_dense(); run.len()];
    for &frame in &run.wanted {
        wanted[stream.map.frames[frame].at() - run.packets.start.at()] = true;
    }
    Ok(pruner.finish(&wanted))
}

/// What becomes of each packet from the run's first on, as far as headers tell. A walk skips
/// nothing, and goes on past the run until the decoder lets go of its last frame.
pub(crate) fn forecast(
    stream: &Packets,
    run: &Run,
    fetcher: &mut Fetcher,
    control: &Control,
) -> Result<Vec<Verdict>, Stop> {
    match prune(stream, run, fetcher, control) {
        Err(Stop::Doubt(reason)) => control.note_fallback(reason),
        verdicts => return verdicts,
    }
    let map = &stream.map;
    let mut inspector = map.start(run.entry).inspector(&stream.container);
    let (mut verdicts, mut shown) = (Vec::new(), map.entries[run.entry].frame as usize);
    for packet in run.packets.start.until(map.packets.end()) {
        control.check()?;
        let is_out = run.wanted.last() < Some(&shown.saturating_sub(inspector.delay() as usize));
        if packet >= run.packets.end && is_out {
            break;
        }
        let facts = inspector.inspect(fetcher.get(packet, run.packets.end, control)?);
        shown += map
            .frames_of(packet)
            .filter(|&frame| map.entry_for(frame) >= run.entry)
            .count();
        verdicts.push(Verdict {
            keep: Keep::All,
            pictures: facts.pictures,
            shows_frame: true,
        });
    }
    Ok(verdicts)
}
