//! The published curves of HDR, exactly, and polynomials that stand in for them.

use std::f64::consts::PI;

/// ITU-R BT.2100's constants for PQ.
const M1: f64 = 2610.0 / 16384.0;
const M2: f64 = 2523.0 / 4096.0 * 128.0;
const C1: f64 = 3424.0 / 4096.0;
const C2: f64 = 2413.0 / 4096.0 * 32.0;
const C3: f64 = 2392.0 / 4096.0 * 32.0;
pub(in crate::convert) const PQ_PEAK: f64 = 10_000.0;
/// And those for HLG.
const HLG_A: f64 = 0.178_832_77;
const HLG_B: f64 = 0.284_668_92;
const HLG_C: f64 = 0.559_910_73;

/// The cd/m² that a PQ signal stands for.
pub(in crate::convert) fn pq_light(signal: f64) -> f64 {
    let root = signal.powf(1.0 / M2);
    PQ_PEAK * ((root - C1).max(0.0) / (C2 - C3 * root)).powf(1.0 / M1)
}

pub(in crate::convert) fn pq_signal(light: f64) -> f64 {
    let power = (light / PQ_PEAK).powf(M1);
    ((C1 + C2 * power) / (1.0 + C3 * power)).powf(M2)
}

/// The scene's light, from 0 to 1, that an HLG signal stands for.
pub(in crate::convert) fn hlg_scene(signal: f64) -> f64 {
    match signal <= 0.5 {
        true => signal * signal / 3.0,
        false => (((signal - HLG_C) / HLG_A).exp() + HLG_B) / 12.0,
    }
}

pub(in crate::convert) fn hlg_signal(scene: f64) -> f64 {
    match scene <= 1.0 / 12.0 {
        true => (3.0 * scene).sqrt(),
        false => HLG_A * (12.0 * scene - HLG_B).ln() + HLG_C,
    }
}

/// The EETF of ITU-R BT.2390, which rolls light from a knee up to `peak` off into `target`.
#[derive(Clone, Copy)]
pub(super) struct RollOff {
    /// The peak as a PQ signal, and the target and the knee as parts of that.
    peak: f64,
    target: f64,
    knee: f64,
}

impl RollOff {
    pub(super) fn new(peak: f64, target: f64) -> Self {
        let peak = pq_signal(peak);
        let target = pq_signal(target) / peak;
        Self {
            peak,
            target,
            knee: 1.5 * target - 0.5,
        }
    }

    /// The light from which it acts.
    pub(super) fn knee(self) -> f64 {
        pq_light(self.knee * self.peak)
    }

    /// What light above the knee is multiplied by.
    pub(super) fn gain(self, light: f64) -> f64 {
        let t = (pq_signal(light) / self.peak - self.knee) / (1.0 - self.knee);
        let rolled = (2.0 * t.powi(3) - 3.0 * t * t + 1.0) * self.knee
            + (t.powi(3) - 2.0 * t * t + t) * (1.0 - self.knee)
            + (3.0 * t * t - 2.0 * t.powi(3)) * self.target;
        pq_light(rolled * self.peak) / light
    }
}

/// `N` coefficients, the constant first.
#[derive(Clone, Copy)]
pub(super) struct Polynomial<const N: usize>(pub(super) [f32; N]);

impl<const N: usize> Polynomial<N> {
    /// The one that meets `curve` at Chebyshev's points between `from` and `to`.
    pub(super) fn through(from: f64, to: f64, curve: impl Fn(f64) -> f64) -> Self {
        let point =
            |n: usize| from + (to - from) * (0.5 - 0.5 * (PI * (n as f64 + 0.5) / N as f64).cos());
        let mut sum = [0.0; N];
        for own in 0..N {
            // Lagrange's: the product of lines that are 1 at this point and 0 at another.
            let mut term = [0.0; N];
            term[0] = curve(point(own));
            for other in (0..N).filter(|&other| other != own) {
                let lower = |power: usize| power.checked_sub(1).map_or(0.0, |power| term[power]);
                term = std::array::from_fn(|power| {
                    (lower(power) - point(other) * term[power]) / (point(own) - point(other))
                });
            }
            sum = std::array::from_fn(|power| sum[power] + term[power]);
        }
        Self(sum.map(|coefficient| coefficient as f32))
    }

    #[inline(always)]
    pub(super) fn at(&self, x: f32) -> f32 {
        let mut sum = self.0[N - 1];
        for power in (0..N - 1).rev() {
            sum = sum.mul_add(x, self.0[power]);
        }
        sum
    }
}
