//! Transfer curves as tables, for the matrices that mix light.

use super::tone::curves::{PQ_PEAK, hlg_scene, hlg_signal, pq_light, pq_signal};

const STEPS: usize = 4096;
/// The constants of ITU-R BT.709's curve, as BT.2020 gives them more exactly.
const ALPHA: f64 = 1.099_296_826_809_44;
const BETA: f64 = 0.018_053_968_510_807;

/// Light and signal both run from 0 to 1.
pub(super) struct Transfer {
    lights: Vec<f32>,
    /// By the fourth root of light, since the curves are steep near black.
    signals: Vec<f32>,
}

impl Transfer {
    /// For an ITU-T H.273 code. Video that names none has BT.709's.
    pub(super) fn new(code: Option<u8>) -> Option<Self> {
        Some(match code {
            None | Some(1 | 6 | 14 | 15) => Self::of(bt709_light, bt709_signal),
            Some(16) => Self::of(
                |signal| pq_light(signal) / PQ_PEAK,
                |light| pq_signal(light * PQ_PEAK),
            ),
            Some(18) => Self::of(hlg_scene, hlg_signal),
            Some(_) => return None,
        })
    }

    fn of(light: fn(f64) -> f64, signal: fn(f64) -> f64) -> Self {
        let steps = (0..=STEPS).map(|step| step as f64 / STEPS as f64);
        Self {
            lights: steps.clone().map(|x| light(x) as f32).collect(),
            signals: steps.map(|x| signal(x.powi(4)) as f32).collect(),
        }
    }

    pub(super) fn light(&self, signal: f32) -> f32 {
        look_up(&self.lights, signal)
    }

    pub(super) fn signal(&self, light: f32) -> f32 {
        look_up(&self.signals, light.max(0.0).sqrt().sqrt())
    }
}

fn look_up(table: &[f32], x: f32) -> f32 {
    let place = x.clamp(0.0, 1.0) * STEPS as f32;
    let below = (place as usize).min(STEPS - 1);
    table[below] + (table[below + 1] - table[below]) * (place - below as f32)
}

fn bt709_signal(light: f64) -> f64 {
    match light < BETA {
        true => 4.5 * light,
        false => ALPHA * light.powf(0.45) - (ALPHA - 1.0),
    }
}

fn bt709_light(signal: f64) -> f64 {
    match signal < 4.5 * BETA {
        true => signal / 4.5,
        false => ((signal + ALPHA - 1.0) / ALPHA).powf(1.0 / 0.45),
    }
}
