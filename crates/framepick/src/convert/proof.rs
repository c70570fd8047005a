//! Finding out whether the direct route gives the bytes of the linked libswscale.

use framepick_ffmpeg::{Packing, SampleModel, Scaler};

use super::deep::DeepYuv;
use super::direct::{Direct, takes_shortcut};
use super::geometry::Geometry;
use super::job::Job;
use super::kernels;
use super::recipe::Recipe;
use super::render::Renderer;
use crate::request::{Dtype, Output};

/// libswscale chooses its code by these.
#[derive(PartialEq)]
struct Kind {
    model: SampleModel,
    odd_width: bool,
    odd_height: bool,
    words: bool,
}

/// The kinds of picture that have been tried on both routes.
#[derive(Default)]
pub(super) struct Proofs(Vec<(Kind, bool)>);

impl Proofs {
    /// Whether the direct route gives libswscale's RGB for such pictures. That depends on the
    /// version, the build and the processor, so it is tried on noise at first sight.
    pub(super) fn matches_swscale(&mut self, job: &Job) -> bool {
        let (picture, model) = (job.picture, &job.model);
        // Without vector code, libswscale is the faster of the two for subsampled chroma.
        let is_subsampled =
            model.depth == 8 && takes_shortcut(picture, model) || DeepYuv::takes(picture, model);
        if !(model.depth == 8 && model.chroma_shift == (0, 0)
            || is_subsampled && kernels::has_vectors())
        {
            return false;
        }
        let kind = Kind {
            model: *model,
            odd_width: picture.width() % 2 == 1,
            odd_height: picture.height() % 2 == 1,
            words: job.needs_words(),
        };
        if let Some(&(_, matches)) = self.0.iter().find(|(known, _)| *known == kind) {
            return matches;
        }
        let matches = compare_routes(job, &kind).unwrap_or(false);
        self.0.push((kind, matches));
        matches
    }
}

fn compare_routes(job: &Job, kind: &Kind) -> Option<bool> {
    let mut state = 1_u32;
    // Deep samples stay within their depth.
    let mut masks = match kind.model.depth {
        8 => [255; 2],
        depth => (u16::MAX >> (16 - depth)).to_ne_bytes(),
    };
    let noise = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        masks.reverse();
        (state >> 24) as u8 & masks[1]
    };
    let (width, height) = (
        250 + u16::from(kind.odd_width),
        16 + u16::from(kind.odd_height),
    );
    let probe = job.picture.imitation(width, height, noise).ok()?;
    let (width, height) = (probe.width(), probe.height());
    let (dtype, packing) = if kind.words {
        (Dtype::U16, Packing::Rgb16)
    } else {
        (Dtype::U8, Packing::Rgb8)
    };
    let output = Output::new().dtype(dtype);
    let recipe = Recipe::new(
        &output,
        Geometry {
            width,
            height,
            ..Geometry::default()
        },
    )
    .ok()?;
    let mut words = vec![0_u16; recipe.frame_bytes().div_ceil(2)];
    let ours = &mut bytemuck::cast_slice_mut(&mut words)[..recipe.frame_bytes()];
    let job = Job::new(&recipe, &probe, None).ok()?;
    Direct::default()
        .render(&job, &mut Renderer::default(), &mut (&mut *ours).into())?
        .ok()?;
    let mut scaler = Scaler::default();
    let theirs = scaler.convert(&probe, packing).ok()?;
    let mut rows = ours
        .chunks(3 * width * dtype.bytes())
        .zip(theirs.bytes.chunks(theirs.stride));
    Some(rows.all(|(ours, theirs)| theirs.starts_with(ours)))
}
