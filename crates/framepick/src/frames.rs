//! What a read returns.

use half::{bf16, f16};

use crate::control::Stats;
use crate::convert::{Batch, Recipe};
use crate::error::{Error, Result};
use crate::pixels::Pixels;
use crate::request::{Dtype, Format, Layout};

/// Frames in the order asked for, with their pixels.
#[derive(Debug)]
#[non_exhaustive]
pub struct Frames {
    /// The bytes of the values, in the machine's byte order and without padding.
    pub data: Pixels,
    /// How the values are arranged.
    pub array: ArrayType,
    /// Which frames these are.
    pub info: FrameInfo,
}

/// The shape and the type of a result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArrayType {
    /// The length of each axis of the [`Layout`]. Clips add an axis in front.
    pub shape: Vec<usize>,
    /// The type of a value.
    pub dtype: Dtype,
    /// The channels.
    pub format: Format,
    /// The order of the axes.
    pub layout: Layout,
    /// With patches: how many each clip has along time, height and width.
    pub grid: Option<[usize; 3]>,
    /// Width over height of a pixel. A size that the caller chose counts as square.
    pub pixel_aspect: (u32, u32),
}

/// Which frames a read gave, one item for each, and what it took.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameInfo {
    /// The frame numbers.
    pub indices: Vec<usize>,
    /// Seconds from frame 0.
    pub timestamps: Vec<f64>,
    /// Seconds on screen.
    pub durations: Vec<f64>,
    /// Whether the decoder concealed damage in the frame, as it also does in a serial decode, or
    /// the frame stands in for one that has no picture, or it is among the last of an unfinished
    /// file and could change if that grew.
    pub damaged: Vec<bool>,
    /// Whether any of them comes from a file that is [truncated](crate::Metadata::truncated).
    pub truncated: bool,
    /// The work done.
    pub stats: Stats,
}

/// The Rust type of the values of a [`Dtype`].
pub trait Element: bytemuck::Pod {
    /// The type that this holds.
    const DTYPE: Dtype;
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),+) => {
        $(impl Element for $type {
            const DTYPE: Dtype = Dtype::$dtype;
        })+
    };
}

elements!(u8 => U8, u16 => U16, f32 => F32, f16 => F16, bf16 => Bf16);

impl ArrayType {
    pub(crate) fn new(recipe: &Recipe, batch: Batch) -> Self {
        let ([a, b, c], frames) = (recipe.shape(), batch.length);
        let steps = frames.div_ceil(recipe.group());
        let (axes, grid) = match recipe.layout {
            Layout::Nhwc | Layout::Nchw => (vec![frames, a, b, c], None),
            Layout::Cnhw => (vec![a, frames, b, c], None),
            Layout::Patches(_) => (vec![steps.saturating_mul(a * b), c], Some([steps, a, b])),
        };
        Self {
            shape: batch.clips.into_iter().chain(axes).collect(),
            dtype: recipe.dtype(),
            format: recipe.returned_format(),
            layout: recipe.layout,
            grid,
            pixel_aspect: recipe.pixel_aspect,
        }
    }

    /// The bytes of the whole result.
    pub fn bytes(&self) -> usize {
        let lengths = self.shape.iter().copied();
        lengths.fold(self.dtype.bytes(), usize::saturating_mul)
    }
}

impl Frames {
    /// All the values, if `T` is their type.
    ///
    /// ```
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/clip.mp4");
    /// use framepick::{Dtype, Output, Video};
    ///
    /// let frames = Video::open(path)?.read([0, 5], &Output::new().dtype(Dtype::F32))?;
    /// assert!(frames.values::<f32>()?.iter().all(|value| (0.0..=1.0).contains(value)));
    /// assert!(frames.values::<u8>().is_err());
    /// # Ok::<(), framepick::Error>(())
    /// ```
    pub fn values<T: Element>(&self) -> Result<&[T]> {
        if T::DTYPE != self.array.dtype {
            let message = format!("the values are {:?}, not {:?}", self.array.dtype, T::DTYPE);
            return Err(Error::invalid(message));
        }
        Ok(bytemuck::cast_slice(&self.data))
    }

    /// The values in their shape, if `T` is their type.
    #[cfg(feature = "ndarray")]
    pub fn view<T: Element>(&self) -> Result<ndarray::ArrayViewD<'_, T>> {
        ndarray::ArrayViewD::from_shape(&self.array.shape[..], self.values()?)
            .map_err(|error| Error::invalid(error.to_string()))
    }

    /// The bytes of the `at`-th frame here.
    ///
    /// # Panics
    /// If there are not that many, or if the layout joins frames.
    pub fn frame(&self, at: usize) -> &[u8] {
        let count = self.info.indices.len();
        assert!(
            self.array.layout.keeps_frames_apart(),
            "this layout joins frames"
        );
        assert!(at < count, "frame {at} of {count}");
        let frame_bytes = self.data.len() / count;
        &self.data[at * frame_bytes..][..frame_bytes]
    }
}
