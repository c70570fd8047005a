//! A colour matrix in the integers that libswscale works with.

use framepick_ffmpeg::SampleModel;

/// YUV to RGB, in 8192ths. All is rounded as libswscale rounds it, so that its bytes can be matched.
#[derive(Clone, Copy)]
pub(super) struct Matrix {
    pub(super) black: i16,
    pub(super) luma: i16,
    pub(super) v_in_red: i16,
    pub(super) u_in_green: i16,
    pub(super) v_in_green: i16,
    pub(super) u_in_blue: i16,
}

impl Matrix {
    pub(super) fn new(model: &SampleModel) -> Self {
        let shorten = |fixed: i32| ((fixed + 4) >> 3) as i16;
        let [v_in_red, u_in_blue, u_in_green, v_in_green] = chroma_gains(model).map(shorten);
        let (black, span) = if model.full_range {
            (0, 255)
        } else {
            (16, 219)
        };
        Self {
            black,
            luma: shorten((255 << 16) / span),
            v_in_red,
            u_in_green,
            v_in_green,
            u_in_blue,
        }
    }
}

/// V in red, U in blue, U in green and V in green, in 65536ths, for the picture's range.
pub(super) fn chroma_gains(model: &SampleModel) -> [i32; 4] {
    let [v_in_red, u_in_blue, u_in_green, v_in_green] = model.matrix;
    let gains = [v_in_red, u_in_blue, -u_in_green, -v_in_green];
    gains.map(|gain| {
        if model.full_range {
            gain * 224 / 255
        } else {
            gain
        }
    })
}

/// `(x * slope >> 16) - zero`, in steps of 16 bits.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) whole: i16,
    pub(super) fraction: i16,
    pub(super) zero: i16,
}

impl Line {
    fn new(slope: i64, zero: i64) -> Self {
        Self {
            whole: ((slope + 0x8000) >> 16) as i16,
            fraction: slope as i16,
            zero: zero as i16,
        }
    }

    #[inline(always)]
    pub(super) fn of(self, x: i16) -> i16 {
        x.wrapping_mul(self.whole)
            .wrapping_add(high_half(x, self.fraction))
            .wrapping_sub(self.zero)
    }
}

#[inline(always)]
fn high_half(a: i16, b: i16) -> i16 {
    ((i32::from(a) * i32::from(b)) >> 16) as i16
}

/// libswscale's table from luma to a byte, in which chroma moves the place that is read.
#[derive(Clone, Copy)]
pub(super) struct ByteTable {
    /// V in red, U in blue, U in green and V in green.
    pub(super) chroma: [Line; 4],
    /// The table's slope, less 1, in 65536ths.
    pub(super) gain: i16,
    /// Added before and after the gain. Between them they make a constant that has a fraction.
    pub(super) before: i16,
    pub(super) after: i16,
}

impl ByteTable {
    pub(super) fn new(model: &SampleModel) -> Self {
        let slope = if model.full_range {
            1 << 16
        } else {
            (255 << 16) / 219
        };
        let line = |gain: i32| {
            let slope = ((i64::from(gain) << 16) + 0x8000) / slope;
            Line::new(slope, slope >> 9)
        };
        // In limited range, entry n is (76309 n - 1304898) >> 16.
        let (before, after) = if model.full_range {
            (0, 0)
        } else {
            (-32442, 5313_i16.wrapping_add(32442))
        };
        Self {
            chroma: chroma_gains(model).map(line),
            gain: slope as i16,
            before,
            after,
        }
    }

    /// Takes a place that has `before` added.
    #[inline(always)]
    pub(super) fn at(self, place: i16) -> u8 {
        let entry = place
            .wrapping_add(high_half(place, self.gain))
            .wrapping_add(self.after);
        entry.clamp(0, 255) as u8
    }
}
