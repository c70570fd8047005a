//! How a video is opened.

use super::limits::Limits;
use super::setters::setters;
use super::spelling::spelled;

/// The settings with which a video is opened.
///
/// ```
/// use framepick::{OnDamage, Options};
///
/// let options = Options::new().threads(4).on_damage(OnDamage::Nearest);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    pub(crate) stream: Option<usize>,
    pub(crate) threads: Option<usize>,
    pub(crate) seek: Seek,
    pub(crate) frame_rate: Option<f64>,
    pub(crate) on_damage: OnDamage,
    pub(crate) geometry: GeometryMode,
    pub(crate) limits: Limits,
    pub(crate) cache_bytes: Option<usize>,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }
}

setters!(Options {
    /// The stream's number; by default the best video stream that is not cover art.
    stream: impl Into<Option<usize>>,
    /// The most threads that a call uses. By default a call takes the cores that this process may
    /// use, less those that other calls are using.
    threads: impl Into<Option<usize>>,
    /// How the index is made.
    seek: Seek,
    /// The frames a second of a stream that records no rate. Without it, such a stream refuses
    /// requests by time.
    frame_rate: impl Into<Option<f64>>,
    /// What to do about a frame with no picture.
    on_damage: OnDamage,
    /// Whether the container's crop and the pixel aspect are applied.
    geometry: GeometryMode,
    /// What to refuse.
    limits: Limits,
    /// The memory for pictures that [`Video::frame`](crate::Video::frame) keeps; 512 MiB by
    /// default. All the videos of one [`Opener`](crate::Opener) share it.
    cache_bytes: impl Into<Option<usize>>,
});

/// How much work opening does to learn where the frames are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Seek {
    /// The cheapest index that can be trusted for this file.
    #[default]
    Exact,
    /// An index made by decoding everything.
    Verified,
    /// No scan. The count and the frame numbers may be estimates; the times returned are true.
    Approximate,
}

/// What to do about a wanted frame that has no picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnDamage {
    /// Fail with [`ErrorKind::DamagedFrame`](crate::ErrorKind::DamagedFrame).
    #[default]
    Raise,
    /// Give the nearest frame that has one, under that frame's own number.
    Nearest,
}

/// Which part of the stored picture a frame is, and in what proportions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GeometryMode {
    /// Every stored pixel. A resize keeps the stored proportions.
    Stored,
    /// The container's crop is applied, and pixels are not resampled. A resize that chooses its
    /// own shape keeps the displayed proportions.
    #[default]
    Cropped,
    /// The container's crop is applied, and the stored width is scaled to make pixels square.
    Display,
}

spelled!(Seek, "seek", "exact" => Exact, "verified" => Verified, "approximate" => Approximate);
spelled!(OnDamage, "on_damage", "raise" => Raise, "nearest" => Nearest);
spelled!(GeometryMode, "geometry", "cropped" => Cropped, "stored" => Stored, "display" => Display);
