//! Tells damage from a false entry point.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::feed::{DecoderMode, Feeder};
use super::start::Start;
use crate::container::{Container, Fetcher, PacketNo};
use crate::control::Control;
use crate::error::Result;

/// Whether a decoder that begins at an earlier entry point has trouble with these packets too. They
/// reach from a later entry point to a fault. If so it is damage, and otherwise that point is false.
pub(crate) fn recurs(
    container: &Arc<Container>,
    earlier: Start,
    suspects: RangeInclusive<PacketNo>,
    fetcher: &mut Fetcher,
    control: &Control,
) -> Result<bool> {
    let fault = *suspects.end();
    let packets = earlier.packet.until(fault.next());
    let (mut feeder, mut has_trouble) = (
        Feeder::new(container, earlier, DecoderMode::Tolerant)?,
        false,
    );
    for packet in packets {
        let fed = feeder.send(
            &fetcher.input(packet, fault.next(), control)?,
            None,
            control,
        )?;
        has_trouble |= fed.is_faulty && suspects.contains(&packet);
        if packet == fault {
            has_trouble |= feeder.drain()?;
        }
        while let Some((source, picture)) = feeder.receive()? {
            has_trouble |= suspects.contains(&source) && picture.is_damaged();
        }
    }
    Ok(has_trouble)
}
