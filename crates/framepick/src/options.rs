//! How a video is opened.

use std::path::PathBuf;
use std::sync::Arc;

use crate::control::Observer;
use crate::convert::GeometryMode;
use crate::index::Index;
use crate::request::Limits;
use crate::request::Seek;
use crate::spelling::spelled;

/// What to do about a wanted frame that has no picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnDamage {
    /// Fail with [`ErrorKind::DamagedFrame`](crate::ErrorKind::DamagedFrame).
    #[default]
    Raise,
    /// Give the nearest frame that has one, under that frame's own number.
    Nearest,
}

/// An index made earlier.
#[derive(Clone, Debug)]
pub enum IndexSource {
    /// One in memory.
    Loaded(Index),
    /// The path of a saved one, which is written if it is missing.
    File(PathBuf),
}

/// The settings of [`Video::open_with`](crate::Video::open_with). Start from the default.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The stream's number; by default the best video stream that is not cover art.
    pub stream: Option<usize>,
    /// The most threads that a call uses. By default a call takes the cores that this process may
    /// use, less those that other calls are using.
    pub threads: Option<usize>,
    /// How the index is made.
    pub seek: Seek,
    /// An index to use instead of making one.
    pub index: Option<IndexSource>,
    /// What to do about a frame with no picture.
    pub on_damage: OnDamage,
    /// Whether the container's crop and the pixel aspect are applied.
    pub geometry: GeometryMode,
    /// What to refuse.
    pub limits: Limits,
    /// The memory for pictures that [`Video::frame`](crate::Video::frame) keeps; 512 MiB by default.
    pub cache_bytes: usize,
    /// Is told of progress, and may interrupt.
    pub observer: Option<Arc<dyn Observer>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            stream: None,
            threads: None,
            seek: Seek::default(),
            index: None,
            on_damage: OnDamage::default(),
            geometry: GeometryMode::default(),
            limits: Limits::default(),
            cache_bytes: 512 << 20,
            observer: None,
        }
    }
}

spelled!(Seek, "seek", "exact" => Exact, "verified" => Verified, "approximate" => Approximate);
spelled!(OnDamage, "on_damage", "raise" => Raise, "nearest" => Nearest);
