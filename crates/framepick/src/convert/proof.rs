//! Finding out whether the direct route gives the bytes of the linked libswscale.

use framepick_ffmpeg::{Packing, Picture, SampleModel, Scaler};

use super::direct::{Direct, takes_shortcut};
use super::render::Renderer;
use super::{Geometry, Output, Recipe, kernels};

/// libswscale chooses its code by these.
#[derive(PartialEq)]
struct Kind {
    model: SampleModel,
    odd_width: bool,
    odd_height: bool,
}

/// The kinds of picture that have been tried on both routes.
#[derive(Default)]
pub(super) struct Proofs(Vec<(Kind, bool)>);

impl Proofs {
    /// Whether the direct route gives libswscale's RGB for such pictures. That depends on the
    /// version, the build and the processor, so it is tried on noise at first sight.
    pub(super) fn matches_swscale(&mut self, picture: &Picture, model: &SampleModel) -> bool {
        // Without AVX2, libswscale's shortcut is the faster of the two.
        let beats_shortcut = takes_shortcut(picture, model) && kernels::has_avx2();
        if model.depth != 8 || !(model.chroma_shift == (0, 0) || beats_shortcut) {
            return false;
        }
        let kind = Kind {
            model: *model,
            odd_width: picture.width() % 2 == 1,
            odd_height: picture.height() % 2 == 1,
        };
        if let Some(&(_, matches)) = self.0.iter().find(|(known, _)| *known == kind) {
            return matches;
        }
        let matches = compare_routes(picture, &kind).unwrap_or(false);
        self.0.push((kind, matches));
        matches
    }
}

fn compare_routes(picture: &Picture, kind: &Kind) -> Option<bool> {
    let mut state = 1_u32;
    let noise = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8
    };
    let probe = picture
        .imitation(
            250 + u16::from(kind.odd_width),
            16 + u16::from(kind.odd_height),
            noise,
        )
        .ok()?;
    let (width, height) = (probe.width(), probe.height());
    let recipe = Recipe::new(
        &Output::default(),
        Geometry {
            width,
            height,
            ..Geometry::default()
        },
    )
    .ok()?;
    let mut ours = vec![0; recipe.frame_bytes()];
    Direct::default().render(
        &recipe,
        &probe,
        &kind.model,
        &mut Renderer::default(),
        &mut ours.as_mut_slice().into(),
    )?;
    let mut scaler = Scaler::default();
    let theirs = scaler.convert(&probe, Packing::Rgb8).ok()?;
    let mut rows = ours
        .chunks(3 * width)
        .zip(theirs.bytes.chunks(theirs.stride));
    Some(rows.all(|(ours, theirs)| theirs.starts_with(ours)))
}
