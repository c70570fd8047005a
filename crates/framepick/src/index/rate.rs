//! Times for a stream that records neither times nor a rate.

use std::sync::Arc;

use super::table::Table;
use super::timeline::{DEFAULT_RATE, Timeline};
use crate::container::{Container, is_raw_stream};

impl Table {
    /// Gives such a stream's frames `rate`, in frames a second. Any other keeps its own times.
    /// This is done at every opening, so a saved index does not fix the rate.
    pub(crate) fn at_rate(
        mut self: Arc<Self>,
        container: &Container,
        rate: Option<f64>,
    ) -> Arc<Self> {
        if self.lacks_rate(container) {
            let (frames, seconds) = rate.map_or(DEFAULT_RATE, fraction_of);
            Arc::make_mut(&mut self).timeline = Timeline {
                is_guessed: rate.is_none(),
                ..Timeline::evenly(self.len(), (seconds, frames))
            };
        }
        self
    }

    pub(super) fn lacks_rate(&self, container: &Container) -> bool {
        let stream = &container.stream;
        let has_times = stream.time_base == Some(self.timeline.time_base);
        self.description.frame_rate.is_none()
            && (is_raw_stream(container.format) || !has_times && stream.frame_rate.is_none())
    }
}

/// The nearest fraction whose terms fit, by continued fractions. So 30000 / 1001 comes back whole.
fn fraction_of(rate: f64) -> (u32, u32) {
    let most = f64::from(i32::MAX);
    let rate = rate.clamp(1.0 / (most - 1.0), most);
    let (mut before, mut best, mut rest) = ([0.0, 1.0], [1.0, 0.0], rate);
    while (best[0] / best[1] - rate).abs() > rate * 1e-12 {
        let next = [0, 1].map(|at| rest.floor() * best[at] + before[at]);
        if !next.iter().all(|&term| term <= most) {
            break;
        }
        (before, best, rest) = (best, next, rest.fract().recip());
    }
    (best[0] as u32, best[1] as u32)
}

#[cfg(test)]
mod tests {
    use super::fraction_of;

    #[test]
    fn rates_come_back_as_their_fractions() {
        for (frames, seconds) in [
            (60, 1),
            (30000, 1001),
            (2997, 100),
            (1, 3600),
            (1_000_000, 1),
        ] {
            assert_eq!(
                fraction_of(f64::from(frames) / f64::from(seconds)),
                (frames, seconds)
            );
        }
        for extreme in [1e-300, 1e300, std::f64::consts::PI] {
            let (frames, seconds) = fraction_of(extreme);
            assert!(frames > 0 && seconds > 0);
        }
    }
}
