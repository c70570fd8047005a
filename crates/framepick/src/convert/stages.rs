//! A conversion in two stages, so that the frame cache can keep what lies between them.
//!
//! The first stage gives the resized frame's samples, plane by plane. The second gives them their
//! flip, their values and their layout, so one entry serves all of those.

use framepick_ffmpeg::bit_depth_of;

use super::pack::Packer;
use super::places::Place;
use super::plane::Scratch;
use super::recipe::{Recipe, Route};
use super::sample::Sample;
use super::values::Values;
use crate::request::{Dtype, Layout};

impl Recipe {
    /// The first stage for pictures of this format, unless there is none apart.
    pub(crate) fn first_stage(&self, pixel_format: &str) -> Option<Self> {
        let is_deep = self.keeps_depth && bit_depth_of(pixel_format) > 8;
        let dtype = if is_deep { Dtype::U16 } else { Dtype::U8 };
        matches!(self.route, Route::Usual).then(|| Self {
            values: vec![Values::Scaled(dtype); self.values.len()],
            layout: Layout::Nchw,
            flips: false,
            // YUV of 8 bits takes the same route to every type.
            keeps_depth: is_deep || (self.keeps_depth && !pixel_format.starts_with("yuv")),
            dtype,
            ..self.clone()
        })
    }

    /// The second stage. `None` unless `samples` are what `first` gives, and `place` suits.
    pub(crate) fn second_stage(
        &self,
        first: &Self,
        samples: &[u8],
        place: &mut Place,
    ) -> Option<()> {
        match first.dtype {
            _ if samples.len() != first.frame_bytes() || !place.suits(self) => return None,
            Dtype::U8 => self.pack(samples, place),
            _ => self.pack::<u16>(bytemuck::try_cast_slice(samples).ok()?, place),
        }
        Some(())
    }

    fn pack<T: Sample>(&self, samples: &[T], place: &mut Place) {
        let ((height, width), mut scratch) = (self.size, Scratch::default());
        let (mut packer, mut rows) = (Packer::new(self, place, &mut scratch), Vec::new());
        for y in 0..height {
            let planes = samples.chunks_exact(height * width);
            rows.clear();
            rows.extend(planes.map(|plane| &plane[y * width..][..width]));
            packer.push(&rows);
        }
    }
}
