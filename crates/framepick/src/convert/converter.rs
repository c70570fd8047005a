//! Chooses each picture's route.

use framepick_ffmpeg::{Components, Packing, Picture, SampleModel};

use super::direct::Direct;
use super::failure::Failure;
use super::job::Job;
use super::places::Place;
use super::plane::Scratch;
use super::proof::Proofs;
use super::recipe::{Recipe, Route};
use super::render::Renderer;
use super::sample::Sample;
use super::swscale::Swscale;
use super::tone::{Grade, ToneMap};
use super::{raw, to_rgb};
use crate::error::{Error, Result};
use crate::request::{Dtype, Format};
use crate::threads::Pool;

/// Shared by all videos, since setting a conversion up costs as much as doing one.
static IDLE: Pool<Converter> = Pool::new();
const MOST_IDLE: usize = 64;

/// Fills `into`, which must have the recipe's size and be aligned for its type.
pub(crate) fn convert(recipe: &Recipe, picture: &Picture, into: &mut Place) -> Result<()> {
    let mut converter = IDLE.take(|_| true).unwrap_or_default();
    converter.convert(recipe, picture, into)?;
    IDLE.put(converter, MOST_IDLE);
    Ok(())
}

/// Converts pictures on one thread. It keeps set-up and working memory, which never affect results.
#[derive(Default)]
pub(super) struct Converter {
    routes: Routes,
    tone_map: Option<ToneMap>,
}

#[derive(Default)]
struct Routes {
    proofs: Proofs,
    direct: Direct,
    swscale: Swscale,
    renderer: Renderer,
    full_size: Scratch,
}

impl Converter {
    pub(super) fn convert(
        &mut self,
        recipe: &Recipe,
        picture: &Picture,
        into: &mut Place,
    ) -> Result<()> {
        if !into.suits(recipe) {
            return Err(Error::invalid(
                "the output array has the wrong size, or is not aligned for its type",
            ));
        }
        let grade = Grade::of(picture.color(), recipe.peak_light).filter(|_| recipe.tone_maps);
        self.tone_map.take_if(|map| Some(map.grade) != grade);
        let tone_map =
            grade.map(|grade| &*self.tone_map.get_or_insert_with(|| ToneMap::new(grade)));
        Job::new(recipe, picture, tone_map)
            .and_then(|job| match recipe.dtype() {
                Dtype::U8 => self.routes.render::<u8>(&job, into),
                _ => self.routes.render::<u16>(&job, into),
            })
            .map_err(|failure| failure.about(picture))
    }
}

impl Routes {
    /// `T` is a byte just if the result's values are.
    fn render<T: Sample>(&mut self, job: &Job, into: &mut Place) -> Result<(), Failure> {
        if matches!(job.recipe.route, Route::Raw) {
            return raw::render::<T>(job, &mut self.full_size, &mut self.renderer, into);
        }
        let rgb = to_rgb::if_needed(job)?;
        let job = &match &rgb {
            Some(rgb) => Job::new(job.recipe, rgb, job.tone_map)?,
            None => *job,
        };
        match &job.recipe.route {
            Route::Twice(first, bt709) => self.twice::<T>(first, *bt709, job, into),
            _ => self.usual(job, into),
        }
    }

    fn usual(&mut self, job: &Job, into: &mut Place) -> Result<(), Failure> {
        let direct =
            (self.may_go_direct(job)).then(|| self.direct.render(job, &mut self.renderer, into));
        direct.flatten().unwrap_or_else(|| match job.needs_words() {
            true => self.swscale.render::<u16>(job, &mut self.renderer, into),
            false => self.swscale.render::<u8>(job, &mut self.renderer, into),
        })
    }

    fn may_go_direct(&mut self, job: &Job) -> bool {
        let is_yuv = job.model.components == Components::Yuv;
        match job.model.components {
            Components::Other => false,
            _ if job.tone_map.is_some() => {
                is_yuv && matches!(job.model.chroma_shift, (0 | 1, 0 | 1))
            }
            _ if job.recipe.format == Format::Gray || job.stays_gray() => true,
            Components::Yuv if job.blends() => true,
            _ => self.proofs.matches_swscale(job),
        }
    }

    /// As TorchCodec works: libswscale makes the frame of the first recipe, and resizes its RGB.
    /// The job's own recipe does the rest.
    fn twice<T: Sample>(
        &mut self,
        first: &Recipe,
        bt709: bool,
        job: &Job,
        into: &mut Place,
    ) -> Result<(), Failure> {
        let mut scratch = std::mem::take(&mut self.full_size);
        let full_size = scratch.try_take::<u8>(first.frame_bytes())?;
        let (mut first_job, place) = (
            Job {
                recipe: first,
                ..*job
            },
            &mut (&mut *full_size).into(),
        );
        if job.tone_map.is_some() {
            self.usual(&first_job, place)?;
        } else {
            first_job.model = SampleModel {
                components: Components::Other,
                ..job.model
            };
            self.swscale
                .render::<T>(&first_job, &mut self.renderer, place)?;
        }
        let packing = if T::IS_BYTE {
            Packing::Rgb8
        } else {
            Packing::Rgb16
        };
        let size = (job.recipe.y.whole, job.recipe.x.whole);
        let picture = &Picture::resized(full_size, packing, first.size, size, bt709)?;
        self.full_size = scratch;
        let job = Job::new(job.recipe, picture, None)?;
        self.swscale.render::<T>(&job, &mut self.renderer, into)
    }
}
