//! Ties one clock to another, piece by piece.
//!
//! ```text
//! frames' clock --(cuts)--> container's clock --(the track's edits)--> track's clock
//! ```

use std::ops::Range;

/// In seconds. It keeps samples' numbers exact in a float.
pub(super) const LARGEST_TIME: f64 = 1e9;
const ALWAYS: Range<f64> = f64::NEG_INFINITY..f64::INFINITY;

/// A span in which two clocks run in step.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Piece {
    /// In seconds on the first clock.
    pub span: Range<f64>,
    /// What to add for the time on the second.
    pub shift: f64,
}

impl Piece {
    pub(super) fn new(span: Range<f64>, shift: f64) -> Self {
        Self { span, shift }
    }
}

/// Ascending pieces that do not overlap. A time outside them has no counterpart.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Clock(pub Vec<Piece>);

impl Clock {
    /// One piece for all time.
    pub(super) fn shifted(shift: f64) -> Self {
        Self(vec![Piece::new(ALWAYS, shift)])
    }

    /// Ends the last piece at `time`, and goes on with another shift.
    pub(super) fn change_at(&mut self, time: f64, shift: f64) {
        let next = Piece::new(time..ALWAYS.end, shift);
        if let Some(last) = self.0.last_mut() {
            last.span.end = time;
        }
        self.0.push(next);
    }

    /// The pieces that meet `span`.
    pub(super) fn within(&self, span: Range<f64>) -> impl Iterator<Item = &Piece> {
        let first = self.0.partition_point(|piece| piece.span.end <= span.start);
        let pieces = self.0[first..].iter();
        pieces.take_while(move |piece| piece.span.start < span.end)
    }

    /// The pieces in `span` that lead through this clock and then through `next`.
    pub(super) fn then(&self, next: &Self, span: Range<f64>) -> impl Iterator<Item = Piece> {
        self.within(span.clone()).flat_map(move |first| {
            let (from, until) = (
                first.span.start.max(span.start),
                first.span.end.min(span.end),
            );
            let seconds = next.within(from + first.shift..until + first.shift);
            seconds.map(move |second| Piece {
                span: first.span.start.max(second.span.start - first.shift)
                    ..first.span.end.min(second.span.end - first.shift),
                shift: first.shift + second.shift,
            })
        })
    }
}

#[test]
fn clocks_compose_and_leave_out_what_has_no_counterpart() {
    let mut frames = Clock::shifted(1.0);
    frames.change_at(4.0, 2.0);
    let edits = Clock(vec![Piece::new(2.0..7.0, 10.0), Piece::new(8.0..9.0, -8.0)]);
    let pieces: Vec<_> = frames.then(&edits, 0.0..6.5).collect();
    let expected = [(1.0..4.0, 11.0), (4.0..5.0, 12.0), (6.0..7.0, -6.0)];
    assert_eq!(pieces, expected.map(|(span, by)| Piece::new(span, by)));
    assert_eq!(frames.then(&edits, 5.0..6.0).count(), 0);
}
