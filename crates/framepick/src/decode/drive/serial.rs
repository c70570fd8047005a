//! The serial decode, which every other way of reading must equal.

use crate::control::Control;
use crate::decode::approximate::Seeker;
use crate::decode::{Engine, Ladder, Shown, Stop};
use crate::error::Result;

/// Gives `accept` those of the ascending frames that have a picture, and then stops for the others.
/// An estimated frame is the picture on screen at its time, here as in any other read.
pub(crate) fn decode_serially(
    engine: &Engine,
    wanted: &[usize],
    control: &Control,
    accept: &dyn Fn(Shown) -> Result<()>,
) -> Result<(), Stop> {
    let Some(stream) = engine.packets() else {
        let mut seeker = Seeker::serial(engine, control)?;
        let get = |&frame: &usize| Ok(accept(seeker.get(frame, control)?)?);
        return wanted.iter().try_for_each(get);
    };
    let (mut ladder, mut lost) = (Ladder::serial(stream)?, Vec::new());
    for &frame in wanted {
        match ladder.get(frame, control) {
            Err(Stop::Lost(frames)) => lost.extend(frames),
            shown => accept(shown?)?,
        }
    }
    if lost.is_empty() {
        Ok(())
    } else {
        Err(Stop::Lost(lost))
    }
}
