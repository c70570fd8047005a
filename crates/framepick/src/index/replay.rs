//! Decodes a stretch of groups to see what a serial decode shows there.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use framepick_bitstream::Shows;

use super::description::Description;
use super::survey::Survey;
use crate::container::{Container, Fetcher, PacketNo, is_damage};
use crate::control::Control;
use crate::error::Result;

#[derive(Default)]
pub(super) struct Replay {
    /// The packet of each picture, in the order shown.
    pub shown: Vec<PacketNo>,
    /// Packets that the decoder complained of.
    pub faulty: Vec<PacketNo>,
    /// The entry point at either end, if it did not behave as one. The rest is then of no use.
    pub false_entry: Option<PacketNo>,
    /// The first picture.
    pub description: Option<Description>,
}

/// Decoding goes on past the stretch until the next entry point's picture appears, as it would in a
/// serial decode. Draining instead could show pictures that this entry point discards.
pub(super) fn replay(
    container: &Arc<Container>,
    survey: &Survey,
    groups: Range<usize>,
    control: &Control,
    advanced: impl Fn(),
) -> Result<Replay> {
    let (start, stop, end) = (
        survey.start_of(groups.start),
        survey.start_of(groups.end),
        survey.packets.end(),
    );
    let mut fetcher = Fetcher::new(container, &survey.packets);
    let mut decoder = container.tolerant_decoder(groups.start > 0)?;
    let mut pictures = VecDeque::new();
    let mut replay = Replay::default();
    let mut has_begun = groups.start == 0;
    for packet in start.until(end.next()) {
        control.check()?;
        let met_damage = if packet == end {
            is_damage(decoder.drain(&mut pictures))?
        } else {
            let mut data = fetcher.get(packet, stop.max(PacketNo(packet.0 + 8)), control)?;
            let joined;
            if let Some(inspector) = container
                .inspector()
                .filter(|_| packet == start && !has_begun)
            {
                joined = inspector.join(
                    &survey.preambles[survey.starts[groups.start].1 as usize],
                    data,
                );
                data = &joined;
            }
            control.count_pictures(u64::from(
                survey.seen[packet.at()].shows != Shows::SecondField,
            ));
            survey
                .packets
                .send(&mut decoder, packet, data, packet == start, &mut pictures)?
        };
        let latest = packet.min(PacketNo(end.0 - 1));
        if met_damage {
            if packet == start && !has_begun {
                return Ok(Replay {
                    false_entry: Some(start),
                    ..replay
                });
            }
            // Leading pictures fail here only because the previous group is missing.
            if groups.start == 0
                || latest >= survey.start_of(groups.start + 1)
                || !survey.leads(latest, start)
            {
                replay.faulty.push(latest);
            }
        }
        for picture in pictures.drain(..) {
            container
                .limits
                .check_picture(picture.width(), picture.height())?;
            let source = PacketNo::of(&picture, latest);
            let leads_next =
                || source < survey.start_of(groups.end + 1) && survey.leads(source, stop);
            if source >= stop && !leads_next() {
                let false_entry = if has_begun {
                    (source != stop).then_some(stop)
                } else {
                    Some(start)
                };
                return Ok(Replay {
                    false_entry,
                    ..replay
                });
            }
            has_begun |= source == start;
            if has_begun {
                replay.shown.push(source);
                if replay.description.is_none() {
                    replay.description = Some(Description::from_picture(&picture, &decoder));
                }
            }
        }
        container.limits.check_packets(replay.shown.len() as u64)?;
        if packet < stop {
            advanced();
        }
    }
    replay.false_entry = if has_begun {
        (stop < end).then_some(stop)
    } else {
        Some(start)
    };
    Ok(replay)
}
