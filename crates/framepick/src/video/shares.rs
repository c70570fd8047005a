//! Dividing a request among workers.

use super::Video;
use super::read::distinct;
use crate::decode::Route;
use crate::error::{Error, Result};
use crate::plan::runs_for;
use crate::select::Selection;

impl Video {
    /// The places where a request can be cut without decoding a picture twice: the first wanted
    /// frame of each run, ascending, with the run's cost in rough nanoseconds. It reads nothing.
    pub fn run_costs(&self, selection: &Selection) -> Result<Vec<(usize, f64)>> {
        let (frames, engine) = (distinct(&self.select(selection)?), self.engine());
        let Route::ByPacket(stream) = &engine.route else {
            let message = "an estimated index has no runs; use exact seeking";
            return Err(Error::invalid(message).about(self.name()));
        };
        let runs = runs_for(&stream.map, &frames).into_iter();
        Ok(runs
            .map(|run| (run.wanted[0], stream.load(&run, None).cost))
            .collect())
    }
}
