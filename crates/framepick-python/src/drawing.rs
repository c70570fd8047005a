//! Pictures for notebooks.

use framepick_draw::Sheet;
use numpy::{PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::errors;
use crate::lazy::from_attributes;

/// RGB pixels, the frame's number, its time and whether it is damaged.
type Tile<'py> = (PyReadonlyArray3<'py, u8>, usize, f64, bool);

/// A PNG file of frames that all have one size.
#[pyfunction]
pub fn contact_sheet(py: Python<'_>, title: &str, tiles: Vec<Tile<'_>>) -> PyResult<Vec<u8>> {
    let raise = |error| errors::to_python(py, &error);
    let shape = tiles.first().map_or(&[1, 1][..], |tile| tile.0.shape());
    let mut sheet = Sheet::thumbnails(title, tiles.len(), shape[0], shape[1]).map_err(raise)?;
    for (rgb, number, seconds, damaged) in &tiles {
        let rgb = rgb.as_slice()?;
        py.detach(|| sheet.add(rgb, *number, *seconds, *damaged))
            .map_err(raise)?;
    }
    py.detach(|| sheet.png()).map_err(raise)
}

from_attributes! {
    pub struct Plan {
        num_frames: usize,
        wanted: Vec<usize>,
        keyframes: Vec<usize>,
        runs: Vec<Run>,
        pictures: u64,
        bytes: u64,
        serial_pictures: u64,
        fallbacks: Vec<String>,
    }
}

from_attributes! {
    struct Run {
        packets: Range,
        wanted: Vec<usize>,
        decoded: Vec<usize>,
        skipped: Vec<usize>,
        pictures: u64,
        bytes: u64,
        threads: usize,
    }
}

from_attributes! {
    struct Range {
        start: usize,
        stop: usize,
    }
}

/// Takes Python's `Plan`, which is plain data so that it pickles.
#[pyfunction]
pub fn plan_svg(title: &str, plan: Plan) -> String {
    let runs = plan.runs.into_iter().map(|run| framepick::Run {
        packets: run.packets.start..run.packets.stop,
        wanted: run.wanted,
        decoded: run.decoded,
        skipped: run.skipped,
        pictures: run.pictures,
        bytes: run.bytes,
        threads: run.threads,
    });
    let drawn = framepick::Plan {
        num_frames: plan.num_frames,
        wanted: plan.wanted,
        keyframes: plan.keyframes,
        runs: runs.collect(),
        pictures: plan.pictures,
        bytes: plan.bytes,
        serial_pictures: plan.serial_pictures,
        fallbacks: Vec::new(),
    };
    framepick_draw::plan_svg_with_reasons(&drawn, title, &plan.fallbacks)
}
