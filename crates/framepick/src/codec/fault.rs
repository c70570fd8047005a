//! Tells damage from a false entry point.

use std::sync::Arc;

use super::feed::{DecoderMode, Feeder};
use super::start::Start;
use crate::container::{Container, Fetcher, PacketNo};
use crate::control::Control;
use crate::error::Result;

/// Whether a decoder that begins at an earlier entry point has trouble with the packet `fault` too.
/// Then it is damage; otherwise the later entry point is false.
pub(crate) fn recurs(
    container: &Arc<Container>,
    earlier: Start,
    fault: PacketNo,
    fetcher: &mut Fetcher,
    control: &Control,
) -> Result<bool> {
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
        if packet == fault {
            has_trouble = fed.is_faulty | feeder.drain()?;
        }
        while let Some((source, picture)) = feeder.receive()? {
            has_trouble |= source == fault && picture.is_damaged();
        }
    }
    Ok(has_trouble)
}
