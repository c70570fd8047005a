//! Decodes a stretch of groups to see what a serial decode shows there.

use std::ops::Range;
use std::sync::Arc;

use super::description::Description;
use super::survey::Survey;
use crate::codec::{DecoderMode, Feeder, recurs};
use crate::container::{Container, Fetcher, PacketNo};
use crate::control::Control;
use crate::error::Result;

#[derive(Default)]
pub(super) struct Replay {
    /// The packet of each picture, in the order shown.
    pub shown: Vec<PacketNo>,
    /// Packets that are broken, or that the decoder complained of.
    pub faulty: Vec<PacketNo>,
    /// Entry points that did not behave as such. The rest is then of no use.
    pub false_entries: Vec<PacketNo>,
    /// The first picture.
    pub description: Option<Description>,
}

/// As in a read, a damaged group and the one after it each get a fresh decoder.
pub(super) fn replay(
    container: &Arc<Container>,
    survey: &Survey,
    groups: Range<usize>,
    control: &Control,
    advanced: impl Fn(),
) -> Result<Replay> {
    let (mut replay, mut fetcher) = (Replay::default(), Fetcher::new(container, &survey.packets));
    replay.add(
        container,
        survey,
        groups.clone(),
        &mut fetcher,
        control,
        advanced,
    )?;
    if !replay.faulty.is_empty() && groups.len() > 1 {
        replay = Replay::default();
        for group in groups {
            replay.add(
                container,
                survey,
                group..group + 1,
                &mut fetcher,
                control,
                || (),
            )?;
        }
    }
    Ok(replay)
}

impl Replay {
    /// Decoding goes on past the stretch until the next entry point's picture appears, as it would
    /// in a serial decode. Draining instead could show pictures that this entry point discards.
    fn add(
        &mut self,
        container: &Arc<Container>,
        survey: &Survey,
        groups: Range<usize>,
        fetcher: &mut Fetcher,
        control: &Control,
        advanced: impl Fn(),
    ) -> Result<()> {
        let [start, stop, after] =
            [groups.start, groups.end, groups.end + 1].map(|group| survey.start_of(group));
        let mut feeder = Feeder::new(container, survey.start(groups.start), DecoderMode::Tolerant)?;
        let (end, faults_before) = (survey.packets.end(), self.faulty.len());
        let mut shown_intact = self.shown.len();
        let (mut has_begun, mut first_beyond) = (groups.start == 0, None);
        'packets: for packet in start.until(end.next()) {
            let is_faulty = if packet == end {
                feeder.drain()?
            } else {
                let input = fetcher.input(packet, stop.max(PacketNo(packet.0 + 8)), control)?;
                feeder.send(&input, None, control)?.is_faulty
            };
            self.faulty
                .extend(is_faulty.then_some(packet.min(PacketNo(end.0 - 1))));
            if is_faulty && groups.len() > 1 {
                return Ok(());
            }
            if is_faulty
                && packet == start
                && !has_begun
                && !recurs(
                    container,
                    survey.start(groups.start - 1),
                    start..=start,
                    fetcher,
                    control,
                )?
            {
                break;
            }
            while let Some((source, picture)) = feeder.receive()? {
                if source >= stop && !(source < after && survey.leads(source, stop)) {
                    first_beyond = Some(source);
                    break 'packets;
                }
                has_begun |= source == start;
                if has_begun {
                    self.shown.push(source);
                    shown_intact += usize::from(self.faulty.len() == faults_before);
                    self.description.get_or_insert_with(|| {
                        Description::from_picture(&picture, &feeder.decoder)
                    });
                }
            }
            container.limits.check_packets(self.shown.len() as u64)?;
            if packet < stop {
                advanced();
            }
        }
        let time = |packet: &PacketNo| survey.seen[packet.at()].time.presentation();
        if container.format == "mov" && survey.has_reordered_times(start..stop) {
            // After damage a decoder shows frames out of turn, which the tables would not follow.
            self.shown[shown_intact..].sort_by_key(time);
        }
        if !has_begun {
            self.false_entries.push(start);
        } else if stop < end && first_beyond != Some(stop) && self.faulty.len() == faults_before {
            self.false_entries.push(stop);
        }
        Ok(())
    }
}
