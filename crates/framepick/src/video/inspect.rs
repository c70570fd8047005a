//! Plans and checks, file by file.

use super::handle::Video;
use crate::error::Result;
use crate::file::{Plan, Verification};
use crate::request::Selection;
use crate::select::Footage;

impl Video {
    /// Plans a read. It reads the headers of the groups concerned, and decodes nothing.
    pub fn plan(&self, selection: impl Into<Selection>) -> Result<Plan> {
        let (joined, selection) = (self.joined(), selection.into());
        let mut whole = Plan {
            num_frames: joined.len(),
            keyframes: joined.keyframes(),
            ..Plan::default()
        };
        let ((), stats) = self.call(|call| {
            for share in joined.split(&selection.resolve(&*joined, self.limits())?) {
                let (frames, packets) = joined.start_of(share.part);
                let runs = (self.shared.parts)
                    .with(share.part, call, |file| file.plan(&share.frames, call))?;
                let serial = runs.iter().map(|run| run.packets.end as u64).max();
                whole.serial_pictures += serial.unwrap_or(0);
                for mut run in runs {
                    let numbers = [&mut run.wanted, &mut run.decoded, &mut run.skipped];
                    (numbers.into_iter().flatten()).for_each(|frame| *frame += frames);
                    run.packets = packets + run.packets.start..packets + run.packets.end;
                    whole.wanted.extend(&run.wanted);
                    whole.pictures += run.pictures;
                    whole.bytes += run.bytes;
                    whole.runs.push(run);
                }
            }
            Ok(())
        })?;
        whole.wanted.sort_unstable();
        whole.fallbacks = stats.fallbacks;
        Ok(whole)
    }

    /// Decodes the video serially, then by many planned requests, and compares both the planes and
    /// the RGB made from them. It does the same with windows of the main sound track.
    pub fn verify(&self) -> Result<Verification> {
        let (joined, mut whole) = (self.joined(), Verification::default());
        let ((), stats) = self.call(|call| {
            for part in 0..joined.parts.len() {
                let own = self
                    .shared
                    .parts
                    .with(part, call, |file| file.verify(call))?;
                let moved = |frame| whole.frames + frame;
                whole
                    .mismatches
                    .extend(own.mismatches.into_iter().map(moved));
                whole.damaged.extend(own.damaged.into_iter().map(moved));
                let (start, (windows, mismatches)) = (
                    joined.timeline().time(whole.frames),
                    (self.shared.parts).with(part, call, |file| file.verify_sound(call))?,
                );
                whole.sound_windows += windows;
                (whole.sound_mismatches).extend(mismatches.iter().map(|time| start + time));
                whole.frames += own.frames;
                whole.requests += own.requests;
            }
            Ok(())
        })?;
        whole.fallbacks = stats.fallbacks;
        Ok(whole)
    }

    pub(crate) fn run_costs(&self, selection: &Selection) -> Result<Vec<(usize, f64)>> {
        let (joined, mut runs) = (self.joined(), Vec::new());
        self.call(|call| {
            for share in joined.split(&selection.resolve(&*joined, self.limits())?) {
                let own = (self.shared.parts)
                    .with(share.part, call, |file| file.run_costs(&share.frames))?;
                let (start, _) = joined.start_of(share.part);
                runs.extend(own.into_iter().map(|(frame, cost)| (start + frame, cost)));
            }
            Ok(())
        })?;
        Ok(runs)
    }
}
