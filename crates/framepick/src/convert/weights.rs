//! Which input samples make each output sample along one axis, and with what weights.

use std::iter::successors;
use std::ops::Range;

use super::axis::Axis;
use crate::request::Interpolation;

/// Beyond this reduction, 256ths are too coarse to share out among the inputs.
const MAX_SCALE_FOR_BYTES: f64 = 16.0;

/// One input's share in an output.
#[derive(Clone, Copy)]
pub(super) struct Tap {
    pub(super) input: usize,
    pub(super) weight: f32,
}

/// Two inputs' shares in 256ths: what one vector multiply-add takes.
#[derive(Clone, Copy)]
pub(super) struct TapPair {
    pub(super) inputs: [usize; 2],
    pub(super) weights: [u8; 2],
}

/// A list for each output.
pub(super) struct Table<T> {
    items: Vec<T>,
    starts: Vec<usize>,
}

impl<T> Table<T> {
    fn build(outputs: usize, mut add: impl FnMut(usize, &mut Vec<T>)) -> Self {
        let (mut items, mut starts) = (Vec::new(), vec![0]);
        for output in 0..outputs {
            add(output, &mut items);
            starts.push(items.len());
        }
        Self { items, starts }
    }

    #[inline(always)]
    pub(super) fn of(&self, output: usize) -> &[T] {
        &self.items[self.starts[output]..self.starts[output + 1]]
    }
}

/// Everything that the weights of one axis of one plane depend on.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stretch {
    pub(super) axis: Axis,
    /// The picture's length in pixels, which differs from the stream's after a change of size.
    pub(super) length: usize,
    /// The plane has one sample for every 2^`shift` pixels.
    pub(super) shift: u8,
    pub(super) interpolation: Interpolation,
    /// The unused top bits of words that may be mixed with weights in 256ths, or 0.
    pub(super) spare_bits: u8,
}

pub(super) struct Weights {
    /// The samples that are read. Taps count from the first of them.
    pub(super) inputs: Range<usize>,
    pub(super) outputs: usize,
    pub(super) taps: Table<Tap>,
    /// The same taps for 8-bit arithmetic, where that is precise enough.
    pub(super) pairs: Option<Table<TapPair>>,
    pub(super) spare_bits: u8,
}

impl Weights {
    pub(super) fn new(stretch: Stretch) -> Self {
        let outputs = stretch.axis.output;
        let mut taps = match kernel(stretch.interpolation) {
            Some((radius, filter)) => stretch.filtered(radius, filter),
            None => stretch.nearest(),
        };
        let read = taps.items.iter().map(|tap| tap.input);
        let inputs = read.clone().min().unwrap_or(0)..read.max().unwrap_or(0) + 1;
        for tap in &mut taps.items {
            tap.input -= inputs.start;
        }
        let fits_bytes = stretch.interpolation != Interpolation::Bicubic
            && stretch.scale() <= MAX_SCALE_FOR_BYTES;
        let pairs = fits_bytes
            .then(|| Table::build(outputs, |output, pairs| add_pairs(taps.of(output), pairs)));
        Self {
            inputs,
            outputs,
            taps,
            pairs,
            spare_bits: stretch.spare_bits,
        }
    }
}

impl Stretch {
    /// Picture pixels for each output pixel.
    fn scale(&self) -> f64 {
        self.axis.kept as f64 / self.axis.resized as f64 * self.density()
    }

    /// Picture pixels for each pixel of the stream's own size.
    fn density(&self) -> f64 {
        self.length as f64 / self.axis.whole as f64
    }

    /// Where the first output begins, the outputs from there that the crop leaves out,
    /// and the pixels that may be read. A resize sees only the crop, while a bare crop must equal
    /// a slice of the whole frame.
    fn view(&self) -> (f64, usize, Range<usize>) {
        let Axis {
            start,
            kept,
            resized,
            skipped,
            ..
        } = self.axis;
        if kept == resized {
            return (0.0, start, 0..self.length);
        }
        let [first, end] = [start, start + kept].map(|edge| edge as f64 * self.density());
        (
            first,
            skipped,
            first as usize..self.length.min(end.ceil() as usize),
        )
    }

    fn pick(&self, pixel: usize) -> Tap {
        Tap {
            input: pixel.min(self.length - 1) >> self.shift,
            weight: 1.0,
        }
    }

    fn nearest(&self) -> Table<Tap> {
        let (origin, left_out, _) = self.view();
        // Adding step by step settles a centre that lies between two pixels as Pillow does.
        let step = |centre: &f64| Some(centre + self.scale());
        let mut centres =
            successors(Some(origin.fract() + self.scale() / 2.0), step).skip(left_out);
        Table::build(self.axis.output, |_, taps| {
            taps.extend(
                centres
                    .next()
                    .map(|centre| self.pick(origin as usize + centre as usize)),
            );
        })
    }

    /// Weighs pixels, and gives each weight to the sample that covers the pixel. Resizing chroma
    /// this way equals resizing the full-size RGB, in which a chroma sample is simply repeated.
    fn filtered(&self, radius: f64, filter: impl Fn(f64) -> f64) -> Table<Tap> {
        let (origin, left_out, visible) = self.view();
        let (scale, spread) = (self.scale(), self.scale().max(1.0));
        Table::build(self.axis.output, |output, taps: &mut Vec<Tap>| {
            let centre = origin + ((left_out + output) as f64 + 0.5) * scale;
            let [first, end] =
                [-radius, radius].map(|reach| (centre + reach * spread + 0.5) as usize);
            let (own, mut total) = (taps.len(), 0.0);
            for pixel in first.max(visible.start)..end.min(visible.end) {
                let weight = filter((pixel as f64 + 0.5 - centre) / spread) as f32;
                let input = pixel >> self.shift;
                total += weight;
                match taps[own..].last_mut() {
                    Some(tap) if tap.input == input => tap.weight += weight,
                    _ if weight != 0.0 => taps.push(Tap { input, weight }),
                    _ => {}
                }
            }
            if total > 0.0 {
                taps[own..].iter_mut().for_each(|tap| tap.weight /= total);
            } else {
                taps.truncate(own);
                taps.push(self.pick(centre as usize));
            }
        })
    }
}

/// The weight of a pixel at some distance from the centre.
pub(super) type Kernel = fn(f64) -> f64;

/// A filter's radius and its kernel.
pub(super) fn kernel(interpolation: Interpolation) -> Option<(f64, Kernel)> {
    match interpolation {
        Interpolation::Bilinear => Some((1.0, |x| (1.0 - x.abs()).max(0.0))),
        Interpolation::Bicubic => Some((2.0, catmull_rom)),
        Interpolation::Area => Some((0.5, |x| f64::from(x > -0.5 && x <= 0.5))),
        Interpolation::Nearest => None,
    }
}

fn catmull_rom(x: f64) -> f64 {
    match x.abs() {
        x if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        x if x < 2.0 => ((-0.5 * x + 2.5) * x - 4.0) * x + 2.0,
        _ => 0.0,
    }
}

/// Rounds the running total, so that the shares always add up to 256.
fn add_pairs(taps: &[Tap], pairs: &mut Vec<TapPair>) {
    let (mut exact, mut given) = (0.0, 0);
    let mut is_half_full = false;
    for &Tap { input, weight } in taps {
        exact += weight;
        let share = (exact * 256.0 + 0.5) as u16 - given;
        given += share;
        match (u8::try_from(share), pairs.last_mut()) {
            (Ok(0), _) => continue,
            (Err(_), _) => pairs.push(TapPair {
                inputs: [input; 2],
                weights: [128; 2],
            }),
            (Ok(share), Some(pair)) if is_half_full => {
                (pair.inputs[1], pair.weights[1]) = (input, share)
            }
            (Ok(share), _) => pairs.push(TapPair {
                inputs: [input; 2],
                weights: [share, 0],
            }),
        }
        is_half_full = !is_half_full;
    }
}
