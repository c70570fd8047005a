//! The route that reads a picture's own planes, and the proof that it matches libswscale.

use framepick_ffmpeg::{Components, Packing, Picture, SampleModel, Scaler};

use super::color::{Color, Matrix};
use super::plane::Plane;
use super::render::{Image, Renderer};
use super::sample::Sample;
use super::{Format, Geometry, Output, Recipe, kernels};

/// The planes that `format` needs, if they are stored plainly. `T` must suit the depth.
pub(super) fn image<'a, T: Sample>(
    picture: &'a Picture,
    model: &SampleModel,
    format: Format,
) -> Option<Image<'a, T>> {
    let is_yuv = model.components == Components::Yuv;
    let (colors, color) = if is_yuv && format != Format::Gray {
        (3, yuv_color(picture, model))
    } else if is_yuv && !model.full_range {
        (1, Color::LimitedLuma(model.depth))
    } else if T::IS_BYTE {
        (1, Color::Ready)
    } else {
        (1, Color::DeepGray(model.depth))
    };
    let wants_alpha = format == Format::Rgba && model.has_alpha;
    // Alpha passes through untouched, so it must fill its type already.
    if wants_alpha && !T::IS_BYTE {
        return None;
    }
    let plane = |component| {
        let is_chroma = is_yuv && matches!(component, 1 | 2);
        let shift = if is_chroma {
            model.chroma_shift
        } else {
            (0, 0)
        };
        Some(Plane::from_rows(picture.rows(component)?, shift))
    };
    Some(Image {
        planes: (0..colors + usize::from(wants_alpha))
            .map(plane)
            .collect::<Option<_>>()?,
        width: picture.width(),
        height: picture.height(),
        color,
    })
}

fn yuv_color(picture: &Picture, model: &SampleModel) -> Color {
    let matrix = Matrix::new(model);
    if model.depth > 8 {
        Color::DeepYuv(matrix, model.depth)
    } else if takes_shortcut(picture, model) {
        Color::TruncatedYuv(matrix)
    } else {
        Color::RoundedYuv(matrix)
    }
}

/// Whether libswscale would repeat chroma samples. Elsewhere it interpolates them.
fn takes_shortcut(picture: &Picture, model: &SampleModel) -> bool {
    matches!(model.chroma_shift, (1, 0 | 1)) && picture.height().is_multiple_of(2)
}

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
    Renderer::default().render(
        &recipe,
        image::<u8>(&probe, &kind.model, Format::Rgb)?,
        &mut ours,
    );
    let mut scaler = Scaler::default();
    let theirs = scaler.convert(&probe, Packing::Rgb8).ok()?;
    let mut rows = ours
        .chunks(3 * width)
        .zip(theirs.bytes.chunks(theirs.stride));
    Some(rows.all(|(ours, theirs)| theirs.starts_with(ours)))
}
